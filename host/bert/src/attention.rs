//! Self-attention within one text.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::SimdOp;
use rten_tensor::Matrix;
use rten_vecmath::Softmax;

use crate::outcome::Outcome;

#[derive(Clone, Copy)]
pub(crate) struct Attention {
    pub(crate) heads: usize,
    pub(crate) width: usize,
}

impl Attention {
    /// Each row of `projected` is a token's query, key and value. Each row of `output` gets its heads side by side.
    pub(crate) fn apply(self, projected: &[f32], output: &mut [f32]) -> Outcome<()> {
        let Self { heads, width } = self;
        let tokens = output.len() / width;
        let head_width = width / heads;
        let stride = 3 * width;
        let executor = GemmExecutor::<f32>::new();
        let mut scores = vec![0.0; tokens * tokens];
        let mut mixed = vec![0.0; tokens * head_width];
        for start in (0..width).step_by(head_width) {
            let part = |number: usize| &projected[number * width + start..];
            let queries = Matrix::from_slice_with_strides([tokens, head_width], part(0), [stride, 1])?;
            let keys_transposed = Matrix::from_slice_with_strides([head_width, tokens], part(1), [1, stride])?;
            let values = Matrix::from_slice_with_strides([tokens, head_width], part(2), [stride, 1])?;

            let scaled = GemmOptions { alpha: (head_width as f32).sqrt().recip(), ..GemmOptions::default() };
            executor.gemm(&mut scores, GemmInputA::Unpacked(queries), GemmInputB::Unpacked(keys_transposed), scaled)?;
            for row in scores.chunks_exact_mut(tokens) {
                Softmax::new_mut(row).dispatch();
            }
            let shares = GemmInputA::Unpacked(Matrix::from_data([tokens, tokens], scores.as_slice()));
            executor.gemm(&mut mixed, shares, GemmInputB::Unpacked(values), GemmOptions::default())?;

            for (row, head) in output.chunks_exact_mut(width).zip(mixed.chunks_exact(head_width)) {
                row[start..start + head_width].copy_from_slice(head);
            }
        }
        Ok(())
    }
}
