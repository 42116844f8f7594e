//! Parsers of the values that several groups of commands take.

pub(super) fn user(name: &str) -> Result<String, &'static str> {
    let is_fit = terret_core::text::is_fit_for_id(name);
    is_fit.then(|| name.to_owned()).ok_or("a user's name must be 1 to 200 bytes with no control characters")
}

pub(super) fn named<T: serde::de::DeserializeOwned>(name: String) -> serde_json::Result<T> {
    serde_json::from_value(name.into())
}
