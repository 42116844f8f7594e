//! Sign-in through OpenID Connect: the provider's keys, the checks on its tokens, and the web page's flow.

mod flow;
mod provider;
mod token;

use std::sync::{Arc, Mutex, PoisonError};

pub(crate) use flow::{Attempt, Return};
use provider::Provider;
use terret_core::people::Oidc;

/// Keeps the provider, with its keys, for as long as reloads leave its settings as they are.
#[derive(Default)]
pub(crate) struct Providers(Mutex<Option<Arc<Provider>>>);

impl Providers {
    pub(crate) fn of(&self, settings: &Oidc) -> Arc<Provider> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        kept.take_if(|provider| provider.settings != *settings);
        kept.get_or_insert_with(|| Arc::new(Provider::new(settings.clone()))).clone()
    }
}
