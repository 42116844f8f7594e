//! What a model's tokens cost. There is no built-in table, since prices change and differ by contract.

use schemars::JsonSchema;
use serde::Deserialize;
use terret_core::cost::Cost;
use terret_core::model::Tokens;

/// Each is for a million tokens.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Price {
    /// For what the model reads.
    input: Cost,
    /// For what it writes.
    output: Cost,
    /// For input that is read from the provider's cache. By default, as other input.
    cached: Option<Cost>,
    /// For input that is written to it, where that costs more.
    cache_write: Option<Cost>,
}

impl Price {
    pub(crate) fn of(&self, tokens: &Tokens) -> Cost {
        let fresh = tokens.input.saturating_sub(tokens.cached).saturating_sub(tokens.written_to_cache);
        self.input.of_tokens(fresh)
            + self.cached.unwrap_or(self.input).of_tokens(tokens.cached)
            + self.cache_write.unwrap_or(self.input).of_tokens(tokens.written_to_cache)
            + self.output.of_tokens(tokens.output)
    }
}
