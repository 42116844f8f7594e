//! The two kinds of layer that have weights. Each works on rows of numbers, one row for each token, in a flat slice.

use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_simd::SimdOp;
use rten_tensor::Matrix;
use rten_vecmath::{Normalize, NormalizeOptions, Sum, SumSquareSub};

use crate::config::Config;
use crate::outcome::Outcome;
use crate::weights::Weights;

pub(crate) struct Linear {
    weight: PackedBMatrix<f32>,
    bias: Vec<f32>,
    inputs: usize,
}

impl Linear {
    /// Several layers that read the same input become one, with their outputs side by side.
    pub(crate) fn load(weights: &mut Weights, names: &[String], inputs: usize, outputs: usize) -> Outcome<Self> {
        let mut weight = Vec::new();
        let mut bias = Vec::new();
        for name in names {
            weight.extend(weights.read(&format!("{name}.weight"), &[outputs, inputs])?);
            bias.extend(weights.read(&format!("{name}.bias"), &[outputs])?);
        }
        let transposed = Matrix::from_slice_with_strides([inputs, bias.len()], &weight, [1, inputs])?;
        Ok(Self { weight: GemmExecutor::<f32>::new().prepack_b(transposed), bias, inputs })
    }

    pub(crate) fn apply(&self, input: &[f32], output: &mut Vec<f32>) -> Outcome<()> {
        output.resize(input.len() / self.inputs * self.bias.len(), 0.0);
        self.multiply(input, output, 0.0)
    }

    /// Adds the layer's output to what is there: a residual connection.
    pub(crate) fn add_to(&self, input: &[f32], output: &mut [f32]) -> Outcome<()> {
        self.multiply(input, output, 1.0)
    }

    fn multiply(&self, input: &[f32], output: &mut [f32], kept: f32) -> Outcome<()> {
        let rows = Matrix::from_data([input.len() / self.inputs, self.inputs], input);
        let options = GemmOptions { beta: kept, bias: Some(BiasVector::Row(&self.bias)), ..GemmOptions::default() };
        GemmExecutor::<f32>::new().gemm(
            output,
            GemmInputA::Unpacked(rows),
            GemmInputB::Packed(&self.weight),
            options,
        )?;
        Ok(())
    }
}

pub(crate) struct LayerNorm {
    scale: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl LayerNorm {
    pub(crate) fn load(weights: &mut Weights, owner: &str, config: &Config) -> Outcome<Self> {
        Ok(Self {
            scale: weights.read(&format!("{owner}.LayerNorm.weight"), &[config.hidden_size])?,
            bias: weights.read(&format!("{owner}.LayerNorm.bias"), &[config.hidden_size])?,
            epsilon: config.layer_norm_eps,
        })
    }

    pub(crate) fn apply(&self, rows: &mut [f32]) {
        let width = self.scale.len();
        for row in rows.chunks_exact_mut(width) {
            let mean = Sum::new(row).dispatch() / width as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.scale),
                bias: 0.0,
                element_bias: Some(&self.bias),
            };
            Normalize::new_mut(row, options).dispatch();
        }
    }
}
