//! A run's journal, open for appending. A record is stored, then folded, then shown.

mod history;
mod projection;
pub(crate) mod record;
mod tail;

use std::sync::Arc;

use futures_util::FutureExt;
use terret_core::event::{EventKind, Outcome};
use terret_core::store::{Append, Claim, Store, StoreError};
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};

pub use history::History;
pub(crate) use projection::Projection;
use record::Record;
pub use tail::{Tail, Variable};

use crate::harness::Observer;
use crate::state::{Post, RunState};

pub(crate) struct Journal {
    pub(crate) store: Arc<dyn Store>,
    observer: Observer,
    /// The delegating calls that lead to the agent which writes through this handle.
    path: Vec<String>,
    post: Option<Post>,
    open: Arc<Mutex<Open>>,
}

struct Open {
    claim: Arc<Claim>,
    projection: Projection,
}

impl Journal {
    pub(crate) fn new(store: Arc<dyn Store>, claim: Arc<Claim>, projection: Projection, observer: Observer) -> Self {
        Self { store, observer, path: Vec::new(), post: None, open: Arc::new(Mutex::new(Open { claim, projection })) }
    }

    /// The fold of all records so far. Appends wait while this is held.
    pub(crate) async fn state(&self) -> MappedMutexGuard<'_, RunState> {
        MutexGuard::map(self.open.lock().await, |open| open.projection.state.at(&self.path))
    }

    /// The state of the run as a whole, which for a specialist is not its own.
    pub(crate) async fn root(&self) -> MappedMutexGuard<'_, RunState> {
        MutexGuard::map(self.open.lock().await, |open| &mut open.projection.state)
    }

    /// The same journal, for the specialist that works for a call.
    pub(crate) async fn within(&self, id: &str) -> Self {
        let post = self.state().await.children.get(id).and_then(|child| child.post.clone());
        let path = [&self.path[..], &[id.to_owned()]].concat();
        Self { store: self.store.clone(), observer: self.observer.clone(), path, post, open: self.open.clone() }
    }

    pub(crate) fn is_specialists(&self) -> bool {
        self.post.is_some()
    }

    pub(crate) async fn append(&self, record: Record) -> Result<(), StoreError> {
        self.append_with(record, Append::default()).await
    }

    /// Appends a record, and commits the rest of `with` in the same transaction.
    pub(crate) async fn append_with(&self, record: Record, with: Append) -> Result<(), StoreError> {
        let record =
            self.path.iter().rfold(record, |record, id| Record::Within { id: id.clone(), record: record.into() });
        let mut open = self.open.clone().lock_owned().await;
        let (store, observer) = (self.store.clone(), self.observer.clone());
        let mut work = Box::pin(async move {
            let Open { claim, projection } = &mut *open;
            let state = &projection.state;
            let append = Append { run: state.run.clone(), seq: state.seq + 1, record: record.encode()?, ..with };
            store.append(claim, append).await?;
            projection.apply(&record, &*store).await?.into_iter().for_each(&*observer);
            Ok(())
        });
        // Cancelling a run drops this future. Work that must wait goes on in a task, so the store and the fold agree.
        match work.as_mut().now_or_never() {
            Some(result) => result,
            None => tokio::spawn(work).await.unwrap_or_else(|error| Err(StoreError::Failed(error.to_string()))),
        }
    }

    /// Shows something that is not stored.
    pub(crate) fn show(&self, kind: EventKind) {
        (self.observer)(Post::mark(self.post.as_ref(), kind));
    }

    pub(crate) async fn outcome(&self) -> Result<Outcome, StoreError> {
        projection::outcome(&*self.state().await, &*self.store).await
    }
}
