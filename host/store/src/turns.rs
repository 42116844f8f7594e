//! Puts this process's users of one plugin state in line, before any lock that other processes can see.

use terret_core::in_use::InUse;
use terret_core::state::StateKey;
use tokio::sync::{Mutex, OwnedMutexGuard};

pub(crate) type Turn = OwnedMutexGuard<()>;

#[derive(Default)]
pub(crate) struct Turns(InUse<StateKey, Mutex<()>>);

impl Turns {
    pub(crate) async fn take(&self, key: &StateKey) -> Turn {
        self.0.get_or_make(key.clone(), Mutex::default).lock_owned().await
    }
}
