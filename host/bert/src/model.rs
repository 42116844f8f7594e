//! BERT's encoder. The tokens of several texts are rows of one matrix, and only attention keeps the texts apart.

use std::ops::Range;

use rten_simd::SimdUnaryOp;
use rten_vecmath::{ApproxGelu, Gelu};

use crate::attention::Attention;
use crate::config::{Activation, Config};
use crate::layers::{LayerNorm, Linear};
use crate::outcome::Outcome;
use crate::weights::Weights;

pub(crate) struct Model {
    width: usize,
    words: Vec<f32>,
    positions: Vec<f32>,
    /// Only the first row is used, since a text is never a pair of sentences.
    token_types: Vec<f32>,
    norm: LayerNorm,
    blocks: Vec<Block>,
}

impl Model {
    pub(crate) fn load(weights: &mut Weights, config: &Config) -> Outcome<Self> {
        let width = config.hidden_size;
        let mut table =
            |name: &str, rows| weights.read(&format!("embeddings.{name}_embeddings.weight"), &[rows, width]);
        Ok(Self {
            width,
            words: table("word", config.vocab_size)?,
            positions: table("position", config.max_position_embeddings)?,
            token_types: table("token_type", config.type_vocab_size)?,
            norm: LayerNorm::load(weights, "embeddings", config)?,
            blocks: (0..config.num_hidden_layers)
                .map(|number| Block::load(weights, number, config))
                .collect::<Outcome<_>>()?,
        })
    }

    pub(crate) fn vectors(&self, texts: &[Vec<u32>]) -> Outcome<Vec<Vec<f32>>> {
        let mut states = Vec::new();
        let mut spans = Vec::new();
        for tokens in texts {
            let start = states.len();
            self.look_up(tokens, &mut states)?;
            spans.push(start..states.len());
        }
        self.norm.apply(&mut states);
        let mut scratch = Scratch::default();
        for block in &self.blocks {
            block.apply(&mut states, &spans, &mut scratch)?;
        }
        Ok(spans.into_iter().map(|span| self.mean(&states[span])).collect())
    }

    fn look_up(&self, tokens: &[u32], states: &mut Vec<f32>) -> Outcome<()> {
        if tokens.is_empty() {
            return Err("its tokenizer made nothing of a text".into());
        }
        for (&token, position) in tokens.iter().zip(self.positions.chunks_exact(self.width)) {
            let word = self.words.chunks_exact(self.width).nth(token as usize);
            let word = word.ok_or("its tokenizer has words that its weights lack")?;
            let parts = word.iter().zip(&self.token_types).zip(position);
            states.extend(parts.map(|((word, token_type), position)| word + token_type + position));
        }
        Ok(())
    }

    fn mean(&self, rows: &[f32]) -> Vec<f32> {
        let count = (rows.len() / self.width) as f32;
        let mut mean = vec![0.0; self.width];
        for row in rows.chunks_exact(self.width) {
            mean.iter_mut().zip(row).for_each(|(total, number)| *total += number / count);
        }
        mean
    }
}

/// Room that each block uses in its turn.
#[derive(Default)]
struct Scratch {
    projected: Vec<f32>,
    attended: Vec<f32>,
    widened: Vec<f32>,
}

struct Block {
    query_key_value: Linear,
    attention: Attention,
    attention_output: Linear,
    attention_norm: LayerNorm,
    widen: Linear,
    activation: Activation,
    narrow: Linear,
    output_norm: LayerNorm,
}

impl Block {
    fn load(weights: &mut Weights, number: usize, config: &Config) -> Outcome<Self> {
        let name = |part: &str| format!("encoder.layer.{number}.{part}");
        let width = config.hidden_size;
        let projections = ["attention.self.query", "attention.self.key", "attention.self.value"].map(name);
        Ok(Self {
            query_key_value: Linear::load(weights, &projections, width, width)?,
            attention: Attention { heads: config.num_attention_heads, width },
            attention_output: Linear::load(weights, &[name("attention.output.dense")], width, width)?,
            attention_norm: LayerNorm::load(weights, &name("attention.output"), config)?,
            widen: Linear::load(weights, &[name("intermediate.dense")], width, config.intermediate_size)?,
            activation: config.hidden_act,
            narrow: Linear::load(weights, &[name("output.dense")], config.intermediate_size, width)?,
            output_norm: LayerNorm::load(weights, &name("output"), config)?,
        })
    }

    /// `spans` say where each text is in `states`.
    fn apply(&self, states: &mut [f32], spans: &[Range<usize>], scratch: &mut Scratch) -> Outcome<()> {
        let Scratch { projected, attended, widened } = scratch;
        self.query_key_value.apply(states, projected)?;
        attended.resize(states.len(), 0.0);
        for span in spans {
            self.attention.apply(&projected[3 * span.start..3 * span.end], &mut attended[span.clone()])?;
        }
        self.attention_output.add_to(attended, states)?;
        self.attention_norm.apply(states);

        self.widen.apply(states, widened)?;
        match self.activation {
            Activation::Gelu => Gelu {}.map_mut(widened),
            Activation::GeluApproximate => ApproxGelu {}.map_mut(widened),
            Activation::Relu => widened.iter_mut().for_each(|number| *number = number.max(0.0)),
        }
        self.narrow.add_to(widened, states)?;
        self.output_norm.apply(states);
        Ok(())
    }
}
