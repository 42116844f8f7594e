//! A chat model behind HTTP: sends a request in its wire format, and reads the stream.

use async_trait::async_trait;
use terret_core::model::{ChatModel, ModelError, ModelRequest, OnDelta, Reply};

use crate::endpoint::{Endpoint, unless_stalled};
use crate::errors::{Fault, Kind};
use crate::stream::Payloads;
use crate::wire::Wire;

const RESPONSE_BYTES: usize = 64 << 20;

pub(crate) struct Provider {
    pub(crate) endpoint: Endpoint,
    pub(crate) wire: Box<dyn Wire>,
}

impl Provider {
    async fn attempt(&self, request: &ModelRequest, on_delta: OnDelta<'_>) -> Result<Reply, Fault> {
        let mut body = self.wire.body(&self.endpoint, request);
        for (key, value) in &self.endpoint.settings.extra {
            body[key] = value.clone();
        }
        let mut response = self.endpoint.post(self.wire.url(&self.endpoint), &body).await?;
        let (mut payloads, mut decoder, mut received) = (Payloads::default(), self.wire.decoder(), 0);
        while let Some(chunk) = unless_stalled(response.chunk()).await? {
            received += chunk.len();
            if received > RESPONSE_BYTES {
                return Err(Fault::new(Kind::Rejected, "the reply is larger than 64 MiB"));
            }
            payloads.feed(&chunk).iter().try_for_each(|payload| decoder.feed(payload, on_delta))?;
        }
        payloads.finish().iter().try_for_each(|payload| decoder.feed(payload, on_delta))?;
        decoder.finish()
    }
}

#[async_trait]
impl ChatModel for Provider {
    async fn reply(&self, request: &ModelRequest, on_delta: OnDelta<'_>) -> Result<Reply, ModelError> {
        self.endpoint.with_retries(|| self.attempt(request, on_delta), on_delta).await
    }
}
