//! A chat model behind HTTP: sends a request in its wire format, and reads the stream.

use std::sync::{Mutex, PoisonError};

use async_trait::async_trait;
use reqwest::Response;
use serde_json::Value;
use serde_json::value::RawValue;
use terret_core::model::{ChatModel, Delta, ModelError, ModelRequest, OnDelta, Protocol, Reply, Tokens};
use terret_core::stream::Payloads;

use crate::endpoint::Endpoint;
use crate::errors::{Kind, ProviderError};
use crate::open_models::{self, Sieve};
use crate::sending::within;
use crate::tidying::tidy;
use crate::wire::{Offers, Prompt, Quirk, Quirks, Wire};
use crate::{spans, vision};

const RESPONSE_BYTES: usize = 64 << 20;
/// How far a reply may run past its end. Most stop by themselves within this, and so get to report their tokens.
const OVERRUN_BYTES: usize = 80;
/// For a request's text. Room that is never written to costs no memory.
const ROOM_BESIDE_IMAGES: usize = 8 << 20;
const BYTES_PER_TOKEN: usize = 4;

pub(crate) struct Chat {
    endpoint: Endpoint,
    wire: Box<dyn Wire>,
    offers: Offers,
    plain_offers: Offers,
    /// What the server has turned out to need.
    quirks: Mutex<Quirks>,
}

impl Chat {
    pub(crate) fn new(wire: Box<dyn Wire>, endpoint: Endpoint) -> Self {
        Self { endpoint, wire, offers: Offers::portable(), plain_offers: Offers::plain(), quirks: Mutex::default() }
    }

    fn write(&self, request: &ModelRequest, prompt: &Prompt<'_>, quirks: &Quirks) -> Vec<u8> {
        let plain = quirks.has(Quirk::PlainSchemas).then(|| self.plain_offers.of(&request.tools, &*self.wire));
        let mut body = self.wire.body(prompt, quirks);
        body.tools = plain.as_ref().map_or(body.tools, Option::as_deref);
        body.remove_refused(quirks);
        body.add(&self.endpoint.settings.extra);
        let images: usize = request.images.values().map(String::len).sum();
        body.into_json(if images > 0 { images + ROOM_BESIDE_IMAGES } else { 0 })
    }

    /// Asks again for as long as a refusal suggests a change. Changes are kept only once the server has taken them.
    async fn post(&self, request: &ModelRequest, prompt: &Prompt<'_>) -> Result<Response, ProviderError> {
        let known = || self.quirks.lock().unwrap_or_else(PoisonError::into_inner);
        let mut quirks = known().clone();
        let mut has_changed = false;
        loop {
            let body = || self.write(request, prompt, &quirks);
            let refusal = match self.endpoint.post(self.wire.url(&self.endpoint), body).await {
                Ok(response) => {
                    if has_changed {
                        *known() = quirks.into_lasting();
                    }
                    return Ok(response);
                }
                Err(refusal) => refusal,
            };
            let refused = body();
            let guess = quirks.guesses(&refusal).find(|guess| self.write(request, prompt, guess) != refused);
            quirks = guess.ok_or(refusal)?;
            has_changed = true;
        }
    }

    /// A reply's tokens, with the model's name and their cost.
    fn bill(&self, request: &ModelRequest, tools: Option<&RawValue>, reply: &Reply) -> Tokens {
        let price = self.endpoint.settings.price;
        let mut tokens = reply.tokens.clone();
        // Otherwise a server that counts nothing would seem free, and no limit would stop the run.
        if price.is_some() && tokens.input == 0 {
            let arguments = String::from_iter(reply.calls.iter().map(|call| &call.arguments[..]));
            tokens = estimate(request, &(arguments + &reply.text));
            tokens.input += (tools.map_or(0, |tools| tools.get().len()) / BYTES_PER_TOKEN) as u64;
        }
        Tokens { cost: price.map(|price| price.of(&tokens)), model: self.endpoint.model.clone(), ..tokens }
    }

    /// Gives the reply, and the reasoning that must go back with it.
    async fn attempt(
        &self,
        request: &ModelRequest,
        prompt: &Prompt<'_>,
        on_delta: OnDelta<'_>,
    ) -> Result<(Reply, Vec<Value>), ProviderError> {
        let mut response = self.post(request, prompt).await?;
        let sieve = Mutex::new(Sieve::default());
        let sifted = |delta: Delta<'_>| sieve.lock().unwrap_or_else(PoisonError::into_inner).pass(delta, on_delta);
        let mut payloads = Payloads::default();
        let mut decoder = self.wire.decoder();
        let mut received = 0;
        while let Some(chunk) = within(self.endpoint.patience(received > 0), response.chunk()).await? {
            received += chunk.len();
            if received > RESPONSE_BYTES {
                return Err(ProviderError::new(Kind::Rejected, "the reply is larger than 64 MiB"));
            }
            payloads.feed(&chunk).iter().try_for_each(|payload| decoder.feed(payload, &sifted))?;
            let sieve = sieve.lock().unwrap_or_else(PoisonError::into_inner);
            let text = sieve.shown();
            let end = request.ends_at.and_then(|find| find(text)).filter(|end| text.len() > end + OVERRUN_BYTES);
            if let Some(end) = end {
                // Dropping the response tells the server to stop.
                let counted = decoder.finish().ok().map(|(reply, _)| reply.tokens).filter(|tokens| tokens.input > 0);
                let tokens = counted.unwrap_or_else(|| estimate(request, text));
                return Ok((Reply { text: text[..end].to_owned(), tokens, ..Reply::default() }, Vec::new()));
            }
        }
        payloads.finish().iter().try_for_each(|payload| decoder.feed(payload, &sifted))?;
        let (mut reply, blocks) = decoder.finish()?;
        reply.calls = tidy(reply.calls, &request.tools);
        open_models::clean(&mut reply, &request.tools)?;
        sieve.into_inner().unwrap_or_else(PoisonError::into_inner).finish(&reply.text, on_delta);
        Ok((reply, blocks))
    }
}

/// For a reply whose provider gave no count, or was left before it did.
fn estimate(request: &ModelRequest, written: &str) -> Tokens {
    let read = request.system.len() + serde_json::to_vec(&request.messages).map_or(0, |json| json.len());
    Tokens {
        input: (read / BYTES_PER_TOKEN) as u64,
        output: (written.len() / BYTES_PER_TOKEN) as u64,
        ..Tokens::default()
    }
}

#[async_trait]
impl ChatModel for Chat {
    async fn reply(&self, request: &ModelRequest, on_delta: OnDelta<'_>) -> Result<Reply, ModelError> {
        let request = &*vision::with_notes(request, self.endpoint.settings.vision != Some(false));
        let tools = self.offers.of(&request.tools, &*self.wire);
        let span = spans::begin(&self.endpoint, request);
        let mut prompt = Prompt::new(request, tools.as_deref(), &self.endpoint);
        let result = self.endpoint.with_retries(|| self.attempt(request, &prompt, on_delta), on_delta).await;
        let result = result.map_err(|error| vision::with_remedy(error, request)).map(|(reply, blocks)| Reply {
            reasoning: prompt.seal(blocks),
            tokens: self.bill(request, prompt.tools, &reply),
            protocol: Some(Protocol::Calls),
            ..reply
        });
        spans::end(&span, &result);
        result
    }
}
