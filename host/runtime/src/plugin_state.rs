//! A tool's or a policy's way to its plugin's state.

use std::sync::Arc;

use async_trait::async_trait;
use terret_core::state::{StateKey, StateLease, StateScope};
use terret_core::store::{StateLocker, Store, StoreError, ThreadKey};

pub(crate) struct ThreadLocker {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) thread: ThreadKey,
}

#[async_trait]
impl StateLocker for ThreadLocker {
    async fn lock(&self, plugin: &str, scope: StateScope) -> Result<StateLease, StoreError> {
        let owner = (scope != StateScope::App).then(|| self.thread.owner.clone());
        let thread = (scope == StateScope::Thread).then(|| self.thread.id.clone());
        self.store.clone().lock_state(StateKey { plugin: plugin.to_owned(), owner, thread }).await
    }
}
