//! What a plugin remembers. Every call gets a fresh instance, so nothing else carries over.
//!
//! Calls that share state run as if one at a time, and writes are kept only if the call succeeds.
//! In native tests, each test has a state of its own.
//!
//! ```
//! use terret_sdk::state;
//!
//! let visits = state::get::<u32>("visits")?.unwrap_or(0) + 1;
//! state::set("visits", &visits)?;
//! assert_eq!(state::get("visits")?, Some(1));
//! # Ok::<(), terret_sdk::Failure>(())
//! ```

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Failure, host};

/// The value under a key. Fails if it is there but is not a `T`.
pub fn get<T: DeserializeOwned>(key: &str) -> Result<Option<T>, Failure> {
    Ok(host::get(key).map(|json| serde_json::from_str(&json)).transpose()?)
}

/// Remembers a value.
pub fn set<T: Serialize + ?Sized>(key: &str, value: &T) -> Result<(), Failure> {
    host::set(key, &serde_json::to_string(value)?)
}

/// Forgets a value.
pub fn remove(key: &str) {
    host::remove(key);
}

/// Every key, in order.
pub fn keys() -> Vec<String> {
    host::keys()
}
