//! The seam to whatever turns text into vectors.

use async_trait::async_trait;

/// Texts that are alike in meaning get vectors that point alike.
#[async_trait]
pub trait Embedder: Send + Sync {
    /// Names the model. Vectors of different identities cannot be compared.
    fn identity(&self) -> String;

    /// One vector for each text. An error gives the cause and the remedy.
    async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, String>;

    /// The same, for a caller that can do without, and so gives up soon on a server that does not answer.
    async fn embed_promptly(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, String> {
        self.embed(texts).await
    }

    /// The same, for an app's own texts, whose vectors are worth keeping. Users' texts are not kept.
    async fn embed_lasting(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, String> {
        self.embed(texts).await
    }
}

/// The cosine of the angle between two vectors, or zero if either has no direction.
pub fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(x, y)| x * y).sum::<f32>();
    Some(dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()).filter(|cosine| cosine.is_finite()).unwrap_or(0.0)
}

/// A vector as it is stored, and as sqlite-vec reads one.
pub fn to_bytes(vector: &[f32]) -> Vec<u8> {
    vector.iter().flat_map(|number| number.to_le_bytes()).collect()
}

pub fn from_bytes(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
}
