//! Asks each model in turn until one replies.

use std::sync::Arc;

use async_trait::async_trait;
use terret_core::model::{ChatModel, Delta, ModelError, ModelRequest, OnDelta, Reply};

pub(crate) struct Fallback(pub(crate) Vec<Arc<dyn ChatModel>>);

#[async_trait]
impl ChatModel for Fallback {
    async fn reply(&self, request: &ModelRequest, on_delta: OnDelta<'_>) -> Result<Reply, ModelError> {
        let mut errors = Vec::<String>::new();
        for model in &self.0 {
            if let Some(cause) = errors.last().and_then(|error| error.lines().next()) {
                on_delta(Delta::Retry(&format!("{cause}, so the next model is asked")));
            }
            match model.reply(request, on_delta).await {
                Err(ModelError::Failed(error)) => errors.push(error),
                reply_or_overflow => return reply_or_overflow,
            }
        }
        Err(ModelError::Failed(errors.join("\n")))
    }
}
