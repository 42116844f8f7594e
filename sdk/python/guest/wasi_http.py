"""One request and its response over `wasi:http`. The host follows redirects, and sets the limits."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from componentize_py_types import Err
from wit_world.imports import outgoing_handler, streams
from wit_world.imports import wasi_http_types as types

from terret import Failure
from terret._message import Request, Response, join_headers

# The most that WASI lets one blocking write take.
_WRITE_BYTES = 4096
_READ_BYTES = 1 << 16
_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH")


def send(request: Request) -> Response:
    outgoing = _outgoing(request)
    body = outgoing.body()
    try:
        # The body is written after the request starts, or a large one would fill the buffer and wait for ever.
        with outgoing_handler.handle(outgoing, None) as future:
            _write(body, request.body or b"")
            with future.subscribe() as ready:
                ready.block()
            outcome = future.get().value
        if isinstance(outcome, Err):
            raise outcome
        with outcome.value as response:
            with response.headers() as fields:
                headers = join_headers((name, value.decode(errors="replace")) for name, value in fields.entries())
            return Response(response.status(), headers, _read(response))
    except Err as error:
        raise _failure(error.value, urlsplit(request.url).netloc) from None


def _outgoing(request: Request) -> Any:
    url, headers = urlsplit(request.url), dict(request.headers)
    if request.body is not None or request.method in ("POST", "PUT", "PATCH"):
        headers["content-length"] = str(len(request.body or b""))
    entries = [(name, value.encode()) for name, value in headers.items()]
    for entry in entries:
        try:
            with types.Fields.from_list([entry]):
                continue
        except Err:
            raise Failure("bad_input", f"A plugin cannot set the header {entry[0]!r}.") from None
    outgoing = types.OutgoingRequest(types.Fields.from_list(entries))
    try:
        if request.method in _METHODS:
            outgoing.set_method(getattr(types, f"Method_{request.method.title()}")())
        else:
            outgoing.set_method(types.Method_Other(request.method))
        outgoing.set_scheme(types.Scheme_Https() if url.scheme == "https" else types.Scheme_Http())
        outgoing.set_authority(url.netloc)
        outgoing.set_path_with_query(f"{url.path}?{url.query}" if url.query else url.path)
    except Err:
        raise Failure("bad_input", f"{request.url!r} is not a valid URL.") from None
    return outgoing


def _write(body: Any, content: bytes) -> None:
    # A write fails when the exchange has already ended, and then its outcome says why.
    with suppress(Err), body.write() as stream:
        for start in range(0, len(content), _WRITE_BYTES):
            stream.blocking_write_and_flush(content[start : start + _WRITE_BYTES])
    with suppress(Err):
        types.OutgoingBody.finish(body, None)


def _read(response: Any) -> bytes:
    chunks: list[bytes] = []
    with response.consume() as body, body.stream() as stream:
        try:
            while True:
                chunks.append(stream.blocking_read(_READ_BYTES))
        except Err as end:
            if isinstance(end.value, streams.StreamError_Closed):
                return b"".join(chunks)
            cause = end.value.value
    raise Err(types.http_error_code(cause) or types.ErrorCode_InternalError(cause.to_debug_string()))


def _failure(code: Any, authority: str) -> Failure:
    name = type(code).__name__.removeprefix("ErrorCode_")
    if name in ("HttpRequestDenied", "DestinationIpProhibited"):
        return Failure("permission_denied", f"The plugin may not reach {authority}.")
    if name in ("HttpRequestBodySize", "HttpResponseBodySize"):
        return Failure("too_large", f"The exchange with {authority} is larger than the limit.")
    detail = code.value if name == "InternalError" else None
    reason = detail or re.sub(r"(?<=.)(?=[A-Z])", " ", name).lower()
    return Failure("unavailable", f"The request to {authority} failed: {reason.rstrip('.')}.")
