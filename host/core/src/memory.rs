//! What an agent remembers of each user from one thread to the next.

use schemars::JsonSchema;
use serde::Serialize;

/// Something that is remembered of a user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Fact {
    /// This forgets it.
    pub id: String,
    /// In the model's words.
    pub fact: String,
    /// When it was remembered, in milliseconds since 1970.
    pub created_at: i64,
    /// The agent had read something untrusted when it wrote this.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub untrusted: bool,
}

impl Fact {
    #[doc(hidden)]
    pub fn new(id: String, fact: String, created_at: i64, untrusted: bool) -> Self {
        Self { id, fact, created_at, untrusted }
    }
}

/// A fact, with its vector if it has one by the embedder that was asked about.
pub struct StoredFact {
    pub fact: Fact,
    pub vector: Option<Vec<f32>>,
}
