//! A run as a reader sees it, which can be brought up to date as the run grows.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;
use terret_agent::{Journal, Variable};
use terret_core::event::{Event, Outcome};
use terret_core::store::{Store, StoreError};

use crate::values::resolve;

pub struct Tail {
    store: Arc<dyn Store>,
    journal: Journal,
    /// Records that have been fetched, and not yet folded.
    fetched: Vec<String>,
}

impl Tail {
    pub(crate) fn new(store: Arc<dyn Store>, journal: Journal, fetched: Vec<String>) -> Self {
        Self { store, journal, fetched }
    }

    /// As far as it has been read.
    pub fn journal(&self) -> &Journal {
        &self.journal
    }

    /// The events of the records that have been appended since it last looked.
    pub(crate) async fn advance(&mut self) -> Result<Vec<Event>, StoreError> {
        let mut records = std::mem::take(&mut self.fetched);
        if records.is_empty() {
            records = self.store.records(self.journal.run(), self.journal.records()).await?;
        }
        let mut events = Vec::new();
        for record in records {
            for event in self.journal.replay(&record)? {
                events.push(resolve(event, &*self.store).await?);
            }
        }
        Ok(events)
    }

    /// Completes when there may be more to `advance` by.
    pub(crate) async fn grown(&self) {
        self.store.grown(self.journal.run(), self.journal.records()).await;
    }

    /// Whether it began with exactly this request and these variables.
    pub(crate) async fn began_with(
        &self,
        request: &str,
        variables: &BTreeMap<String, Value>,
    ) -> Result<bool, StoreError> {
        let (own_request, own_variables) = self.journal.request();
        let mut given = BTreeMap::new();
        for (name, value) in own_variables {
            given.insert(name, resolve(value, &*self.store).await?);
        }
        Ok(own_request == request && given == *variables)
    }

    pub async fn outcome(&self) -> Result<Outcome, StoreError> {
        resolve(self.journal.outcome(), &*self.store).await
    }

    /// The thread's variables, as this run has left them so far.
    pub async fn variables(&self) -> Result<BTreeMap<String, Variable>, StoreError> {
        let mut variables = BTreeMap::new();
        for (name, variable) in self.journal.variables() {
            variables.insert(name, resolve(variable, &*self.store).await?);
        }
        Ok(variables)
    }
}
