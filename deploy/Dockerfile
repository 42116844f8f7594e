# Build it from the root of the project: docker build -f deploy/Dockerfile -t terret .
FROM rust:1.95-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends python3-venv && rustup target add wasm32-wasip2
COPY . /source
RUN cargo install --locked --path /source/host/terret --root /built

FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home terret && install -d -o terret /cache /app
COPY --from=build /built/bin/terret /usr/local/bin/
USER terret
ENV TERRET_CACHE=/cache TERRET_LOG_FORMAT=json
WORKDIR /app
EXPOSE 7860
ENTRYPOINT ["terret"]
CMD ["serve", "--listen", "0.0.0.0:7860"]
