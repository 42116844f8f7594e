//! A provider's embeddings endpoint, in OpenAI's format.

use std::time::Duration;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;
use terret_core::embed::Embedder;

use crate::endpoint::Endpoint;
use crate::errors::{Kind, ProviderError};
use crate::providers::{Env, Provider};
use crate::sending::within;
use crate::settings::{ModelSettings, SettingsError};

const BATCH: usize = 128;
/// Time for a local server to load its model, and then for each text.
const PATIENCE: Duration = Duration::from_secs(15);
const PATIENCE_FOR_EACH: Duration = Duration::from_secs(2);

pub struct RemoteEmbedder(Endpoint);

#[derive(Deserialize)]
struct Vectors {
    data: Vec<Vector>,
}

#[derive(Deserialize)]
struct Vector {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl RemoteEmbedder {
    pub fn new(
        provider: Provider,
        model: Option<String>,
        base_url: Option<String>,
        api_key_env: Option<String>,
        env: Env<'_>,
    ) -> Result<Self, SettingsError> {
        if matches!(provider, Provider::Anthropic | Provider::Watsonx) {
            return Err(SettingsError::Invalid("its `provider` must be openai, litellm or ollama".into()));
        }
        let name =
            Some(model.ok_or(SettingsError::Invalid("[embeddings] has a `provider`, so it needs a `model`".into()))?);
        Endpoint::new(
            ModelSettings { provider: Some(provider), name, base_url, api_key_env, ..ModelSettings::default() },
            env,
        )
        .map(Self)
    }

    async fn attempt(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, ProviderError> {
        let response = self
            .0
            .post(self.0.url(if self.0.provider == Provider::Ollama { "v1/embeddings" } else { "embeddings" }), || {
                json!({"model": self.0.model, "input": texts}).to_string().into()
            })
            .await?;
        let body = within(self.0.patience(false), response.bytes()).await?;
        let vectors = serde_json::from_slice::<Vectors>(&body).ok().filter(|vectors| vectors.data.len() == texts.len());
        let mut data =
            vectors.ok_or(ProviderError::new(Kind::Rejected, "it did not give one vector for each text"))?.data;
        data.sort_by_key(|vector| vector.index);
        Ok(data.into_iter().map(|vector| vector.embedding).collect())
    }
}

#[async_trait]
impl Embedder for RemoteEmbedder {
    fn identity(&self) -> String {
        format!("{} {}", self.0.base_url, self.0.model)
    }

    async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, String> {
        let mut vectors = Vec::new();
        for batch in texts.chunks(BATCH) {
            vectors
                .extend(self.0.with_retries(|| self.attempt(batch), &|_| {}).await.map_err(|error| error.to_string())?);
        }
        Ok(vectors)
    }

    async fn embed_promptly(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, String> {
        let patience = PATIENCE + PATIENCE_FOR_EACH * texts.len() as u32;
        let late = || format!("{} gave no answer in {} seconds", self.0.base_url, patience.as_secs());
        tokio::time::timeout(patience, self.embed(texts)).await.unwrap_or_else(|_| Err(late()))
    }
}
