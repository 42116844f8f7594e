//! `terret:plugin/state`. A call locks its state at first use and works on a private copy.

use std::collections::BTreeMap;
use std::sync::Arc;

use terret_core::envelope::{Failure, code};
use terret_core::json;
use terret_core::limits::STATE_BYTES;
use terret_core::state::{StateChange, StateScope};
use terret_core::store::StateLocker;
use wasmtime::component::{HasSelf, Linker};

use crate::bindings::terret::plugin::{state, types};

/// Counted for each entry, so that many empty ones cannot exhaust the host either.
const ENTRY_OVERHEAD: usize = 32;

pub(super) struct State {
    scope: StateScope,
    /// The name that it is kept under, and the way to it. Absent outside a call.
    access: Option<(String, Arc<dyn StateLocker>)>,
    change: Option<StateChange>,
    bytes: usize,
}

pub(super) fn link<T: Send + 'static>(linker: &mut Linker<T>, own: fn(&mut T) -> &mut State) -> wasmtime::Result<()> {
    state::add_to_linker::<_, HasSelf<_>>(linker, own)
}

fn size(key: &str, value: Option<&String>) -> usize {
    value.map_or(0, |value| key.len() + value.len() + ENTRY_OVERHEAD)
}

impl State {
    pub(super) fn new(scope: StateScope) -> Self {
        Self { scope, access: None, change: None, bytes: 0 }
    }

    pub(super) fn grant(&mut self, plugin: String, locker: Arc<dyn StateLocker>) {
        self.access = Some((plugin, locker));
    }

    pub(super) fn take_change(&mut self) -> Option<StateChange> {
        self.change.take().filter(|change| !change.writes.is_empty())
    }

    fn read(&self, key: &str) -> Option<&String> {
        let change = self.change.as_ref()?;
        change.writes.get(key).map_or_else(|| change.lease.entries.get(key), Option::as_ref)
    }

    fn write(&mut self, key: String, value: Option<String>) -> Result<(), Failure> {
        let bytes = self.bytes - size(&key, self.read(&key)) + size(&key, value.as_ref());
        if bytes > STATE_BYTES {
            return Err(Failure::new(code::TOO_LARGE, "A plugin's state is limited to 4 MiB."));
        }
        let Some(change) = &mut self.change else {
            return Err(Failure::new(code::UNAVAILABLE, "There is no state outside a call."));
        };
        self.bytes = bytes;
        if value.is_none() && !change.lease.entries.contains_key(&key) {
            change.writes.remove(&key);
        } else {
            change.writes.insert(key, value);
        }
        Ok(())
    }

    async fn locked(&mut self) -> wasmtime::Result<&mut Self> {
        if let (None, Some((plugin, locker))) = (&self.change, &self.access) {
            let lease = locker.lock(plugin, self.scope).await;
            let lease = lease.map_err(|error| Failure::new(code::UNAVAILABLE, error.to_string()))?;
            self.bytes = lease.entries.iter().map(|(key, value)| size(key, Some(value))).sum();
            self.change = Some(StateChange { lease, writes: BTreeMap::new() });
        }
        Ok(self)
    }
}

impl state::Host for State {
    async fn get(&mut self, key: String) -> wasmtime::Result<Option<String>> {
        Ok(self.locked().await?.read(&key).cloned())
    }

    async fn set(&mut self, key: String, value: String) -> wasmtime::Result<Result<(), types::Failure>> {
        let written = match json::parse(&value) {
            Ok(_) => self.locked().await?.write(key, Some(value)),
            Err(error) => Err(Failure::new(code::BAD_INPUT, format!("The value to remember {error}."))),
        };
        Ok(written.map_err(|Failure { code, error, .. }| types::Failure { code, error }))
    }

    async fn remove(&mut self, key: String) -> wasmtime::Result<()> {
        Ok(self.locked().await?.write(key, None)?)
    }

    async fn keys(&mut self) -> wasmtime::Result<Vec<String>> {
        let state = &*self.locked().await?;
        let touched = state.change.iter().flat_map(|change| change.lease.entries.keys().chain(change.writes.keys()));
        let present: std::collections::BTreeSet<_> = touched.filter(|key| state.read(key).is_some()).collect();
        Ok(present.into_iter().cloned().collect())
    }
}
