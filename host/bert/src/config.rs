//! A model's `config.json`.

use std::path::Path;

use serde::Deserialize;

use crate::outcome::Outcome;

#[derive(Deserialize)]
pub(crate) struct Config {
    pub(crate) model_type: Option<String>,
    pub(crate) vocab_size: usize,
    pub(crate) type_vocab_size: usize,
    pub(crate) max_position_embeddings: usize,
    pub(crate) hidden_size: usize,
    pub(crate) intermediate_size: usize,
    pub(crate) num_hidden_layers: usize,
    pub(crate) num_attention_heads: usize,
    pub(crate) hidden_act: Activation,
    pub(crate) layer_norm_eps: f32,
    position_embedding_type: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Activation {
    Gelu,
    #[serde(alias = "gelu_new")]
    GeluApproximate,
    Relu,
}

impl Config {
    pub(crate) fn read(file: &Path) -> Outcome<Self> {
        let config: Self = serde_json::from_slice(&std::fs::read(file)?)?;
        if config.position_embedding_type.as_ref().is_some_and(|kind| kind != "absolute") {
            return Err("its positions are not absolute".into());
        }
        if config.hidden_size == 0 || !config.hidden_size.is_multiple_of(config.num_attention_heads) {
            return Err("its `hidden_size` cannot be shared among its heads".into());
        }
        Ok(config)
    }
}
