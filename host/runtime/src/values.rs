//! Fetches the large values that records only name.

use serde_json::Value;
use terret_agent::{Deferred, StoredValue, Whole};
use terret_core::ids::BlobHash;
use terret_core::json;
use terret_core::store::{Store, StoreError};

pub(crate) async fn load(hash: &BlobHash, store: &dyn Store) -> Result<Value, StoreError> {
    let parsed = json::parse_stored(&store.blob(hash).await?);
    parsed.map_err(|error| StoreError::Failed(format!("the stored value {hash} is damaged: it {error}")))
}

/// The whole value as JSON text, which is not parsed on the way.
pub(crate) async fn load_json(value: &StoredValue, store: &dyn Store) -> Result<String, StoreError> {
    match value.whole() {
        Whole::Inline(value) => Ok(value.to_string()),
        Whole::Blob(hash) => store.blob(hash).await,
    }
}

pub(crate) async fn resolve<T>(deferred: Deferred<T>, store: &dyn Store) -> Result<T, StoreError> {
    match deferred {
        Deferred::Ready(item) => Ok(item),
        Deferred::Needs(hash, build) => Ok(build(load(&hash, store).await?)),
    }
}
