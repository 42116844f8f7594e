//! Keeps secrets out of a recording, which is made to be committed.

use std::collections::BTreeSet;

use serde_json::Value;
use terret_core::text::without_secrets;

/// A server gives out new secrets under these keys, as in a sign-in.
const SECRET_KEYS: [&str; 6] = ["access_token", "refresh_token", "id_token", "client_secret", "api_key", "password"];

#[derive(Default)]
pub(super) struct Secrets(BTreeSet<String>);

impl Secrets {
    pub(super) fn add(&mut self, secret: &str) {
        // The forms in which it would stand in a URL, and in JSON that is itself in a text.
        self.0.insert(url::form_urlencoded::byte_serialize(secret.as_bytes()).collect());
        let quoted = Value::from(secret).to_string();
        self.0.insert(quoted[1..quoted.len() - 1].into());
        self.0.insert(secret.into());
    }

    pub(super) fn learn_from(&mut self, reply: &Value) {
        match reply {
            Value::String(text) if text.starts_with('{') => {
                serde_json::from_str(text).iter().for_each(|json| self.learn_from(json))
            }
            Value::Array(items) => items.iter().for_each(|item| self.learn_from(item)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    match field.as_str().filter(|_| SECRET_KEYS.contains(&key.as_str())) {
                        Some(secret) => self.add(secret),
                        None => self.learn_from(field),
                    }
                }
            }
            _ => {}
        }
    }

    pub(super) fn hide_in(&self, value: &mut Value) {
        // The longest of those that begin alike goes first, so that no tail of it is left.
        let hide = |text: &str| without_secrets(text, self.0.iter().rev());
        *value = terret_net::with_texts_scrubbed(value.take(), &hide);
    }
}
