//! Turns texts into vectors with a sentence model of the BERT family.
//!
//! The arithmetic is RTen's. The layers are put together here so that no text is padded, the weights are packed for
//! the processor once, and each core takes whole texts and never waits for another. This is a crate of its own so that
//! a debug build can optimise it alone.

mod attention;
mod config;
mod layers;
mod model;
mod outcome;
mod weights;

use std::path::Path;

use rayon::prelude::*;
use tokenizers::{Tokenizer, TruncationParams};

use config::Config;
use model::Model;
pub use outcome::Outcome;
use weights::Weights;

/// What a model's folder must hold.
pub const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];
/// The rest of a longer text is ignored.
const MOST_TOKENS: usize = 256;
/// Short texts go through together, up to this many tokens, so that the weights are read once for all of them.
const TOKENS_AT_ONCE: usize = 384;

pub struct Encoder {
    tokenizer: Tokenizer,
    model: Model,
}

impl Encoder {
    pub fn load(folder: &Path) -> Outcome<Self> {
        let [config, tokenizer, weights] = FILES.map(|file| folder.join(file));
        let config = Config::read(&config)?;
        let (tokenizer, model) = rayon::join(
            || read_tokenizer(&tokenizer, &config),
            || Model::load(&mut Weights::open(&weights, config.model_type.as_deref())?, &config),
        );
        Ok(Self { tokenizer: tokenizer?, model: model? })
    }

    /// The mean of each text's token vectors. It is the same whichever texts come with it.
    pub fn encode(&self, texts: &[String]) -> Outcome<Vec<Vec<f32>>> {
        let tokenize = |text: &String| Ok(self.tokenizer.encode_fast(text.as_str(), true)?.get_ids().to_vec());
        let tokens: Vec<Vec<u32>> = texts.par_iter().map(tokenize).collect::<Outcome<_>>()?;
        let batches = batches(&tokens).into_par_iter().with_max_len(1);
        let vectors: Vec<_> = batches.map(|batch| self.model.vectors(batch)).collect::<Outcome<_>>()?;
        Ok(vectors.into_iter().flatten().collect())
    }
}

fn read_tokenizer(file: &Path, config: &Config) -> Outcome<Tokenizer> {
    let mut tokenizer = Tokenizer::from_file(file)?;
    let max_length = MOST_TOKENS.min(config.max_position_embeddings);
    tokenizer.with_padding(None);
    tokenizer.with_truncation(Some(TruncationParams { max_length, ..TruncationParams::default() }))?;
    Ok(tokenizer)
}

fn batches(texts: &[Vec<u32>]) -> Vec<&[Vec<u32>]> {
    let mut batches = Vec::new();
    let mut start = 0;
    let mut tokens = 0;
    for (place, text) in texts.iter().enumerate() {
        if tokens + text.len() > TOKENS_AT_ONCE {
            batches.push(&texts[start..place]);
            start = place;
            tokens = 0;
        }
        tokens += text.len();
    }
    if start < texts.len() {
        batches.push(&texts[start..]);
    }
    batches
}
