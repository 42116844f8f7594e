//! A sentence-transformers model of the BERT family, run in this process.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::{BertModel, Config};
use terret_core::embed::Embedder;
use tokenizers::{Tokenizer, TruncationParams};
use tokio::sync::OnceCell;

use super::hub::{FILES, HubModel};

const MOST_TOKENS: usize = 256;
const BATCH: usize = 16;

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// Where a model's files are.
pub enum ModelFiles {
    Hub(HubModel),
    Folder(PathBuf),
}

pub struct LocalEmbedder {
    source: ModelFiles,
    loaded: OnceCell<Arc<Encoder>>,
}

impl LocalEmbedder {
    pub fn new(source: ModelFiles) -> Self {
        Self { source, loaded: OnceCell::new() }
    }

    async fn load(&self) -> Result<Arc<Encoder>, String> {
        let folder = match &self.source {
            ModelFiles::Hub(model) => model.fetch().await?,
            ModelFiles::Folder(folder) => folder.clone(),
        };
        let shown = folder.display().to_string();
        blocking(move || Encoder::load(&folder)).await.map(Arc::new).map_err(|cause| {
            format!(
                "cannot load the embedding model in {shown} ({cause})\n  the folder must hold a BERT model's {}",
                FILES.join(", ")
            )
        })
    }
}

#[async_trait]
impl Embedder for LocalEmbedder {
    fn identity(&self) -> String {
        match &self.source {
            ModelFiles::Hub(model) => model.identity(),
            ModelFiles::Folder(folder) => {
                let versions = FILES
                    .map(|file| folder.join(file).metadata().ok().map(|about| (about.len(), about.modified().ok())));
                format!("{} {versions:?}", folder.display())
            }
        }
    }

    async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, String> {
        let encoder = self.loaded.get_or_try_init(|| self.load()).await?.clone();
        let texts = texts.to_vec();
        blocking(move || encoder.encode(&texts)).await.map_err(|cause| format!("the embedding model failed: {cause}"))
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Outcome<T> + Send + 'static) -> Result<T, String> {
    let result = tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| Err(error.into()));
    // Candle's errors can end in a backtrace.
    result.map_err(|error| error.to_string().lines().next().unwrap_or_default().to_owned())
}

struct Encoder {
    tokenizer: Tokenizer,
    model: BertModel,
}

impl Encoder {
    fn load(folder: &Path) -> Outcome<Self> {
        let [config, tokenizer, weights] = FILES.map(|file| folder.join(file));
        let config: Config = serde_json::from_slice(&std::fs::read(config)?)?;
        let mut tokenizer = Tokenizer::from_file(tokenizer)?;
        let max_length = MOST_TOKENS.min(config.max_position_embeddings);
        tokenizer
            .with_padding(None)
            .with_truncation(Some(TruncationParams { max_length, ..TruncationParams::default() }))?;
        let weights = VarBuilder::from_buffered_safetensors(std::fs::read(weights)?, DType::F32, &Device::Cpu)?;
        Ok(Self { tokenizer, model: BertModel::load(weights, &config)? })
    }

    /// Texts of one length go through together. With no padding, a vector is the same in any company.
    fn encode(&self, texts: &[String]) -> Outcome<Vec<Vec<f32>>> {
        let tokens = texts
            .iter()
            .enumerate()
            .map(|(place, text)| Ok((place, self.tokenizer.encode(text.as_str(), true)?.get_ids().to_vec())));
        let mut tokens: Vec<(usize, Vec<u32>)> = tokens.collect::<Outcome<_>>()?;
        tokens.sort_by_key(|(_, ids)| ids.len());
        let mut vectors = vec![Vec::new(); texts.len()];
        for batch in tokens.chunk_by(|a, b| a.1.len() == b.1.len()).flat_map(|alike| alike.chunks(BATCH)) {
            let ids = Tensor::new(batch.iter().map(|(_, ids)| ids.clone()).collect::<Vec<_>>(), &Device::Cpu)?;
            let means = self.model.forward(&ids, &ids.zeros_like()?, None)?.mean(1)?.to_vec2()?;
            batch.iter().zip(means).for_each(|((place, _), vector)| vectors[*place] = vector);
        }
        Ok(vectors)
    }
}
