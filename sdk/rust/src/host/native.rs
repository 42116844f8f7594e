//! A host in memory, for native tests.

use std::cell::RefCell;
use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::Failure;

thread_local! {
    static STATE: RefCell<BTreeMap<String, String>> = RefCell::default();
    static CONFIG: RefCell<Value> = RefCell::new(json!({}));
}

/// In a native test, sets the `config` that [`context`](crate::context) gives.
pub fn set_test_config(config: Value) {
    CONFIG.set(config);
}

pub(crate) fn context() -> String {
    CONFIG.with_borrow(|config| json!({"config": config}).to_string())
}

pub(crate) fn get(key: &str) -> Option<String> {
    STATE.with_borrow(|state| state.get(key).cloned())
}

pub(crate) fn set(key: &str, json: &str) -> Result<(), Failure> {
    STATE.with_borrow_mut(|state| state.insert(key.into(), json.into()));
    Ok(())
}

pub(crate) fn remove(key: &str) {
    STATE.with_borrow_mut(|state| state.remove(key));
}

pub(crate) fn keys() -> Vec<String> {
    STATE.with_borrow(|state| state.keys().cloned().collect())
}
