//! Drives one run: obeys its commands, and gives it each result, until it ends or pauses.

use std::collections::VecDeque;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use terret_agent::{Agent, Command, Commit, Input, Journal, Run};
use terret_core::event::Event;
use terret_core::model::ChatModel;
use terret_core::store::{Claim, Store, StoreError};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::clock::Clock;
use crate::effects::World;
use crate::values::resolve;

/// Receives a run's events in order. It must not block.
pub type Observer = Arc<dyn Fn(Event) + Send + Sync>;

/// What whoever drives a run supplies.
pub struct Controls {
    pub model: Arc<dyn ChatModel>,
    pub observer: Observer,
    pub cancel: CancellationToken,
}

impl Controls {
    /// For a run that nobody watches or cancels.
    pub fn unattended(model: Arc<dyn ChatModel>) -> Self {
        Self { model, observer: Arc::new(drop), cancel: CancellationToken::new() }
    }
}

/// After an error nothing more can be recorded, so the run is left as after a crash.
pub(crate) async fn drive(
    agent: &Agent,
    journal: Journal,
    first: Input,
    claim: &Claim,
    store: &Arc<dyn Store>,
    controls: &Controls,
) -> Result<Journal, StoreError> {
    let world = World {
        store,
        model: &*controls.model,
        observer: &*controls.observer,
        run: journal.run().clone(),
        thread: journal.thread().clone(),
    };
    let clock = Clock::new();
    let mut run = Run::new(agent, journal);
    let mut under_way = UnderWay::default();
    under_way.add(cancellation(&world, &controls.cancel));
    let mut input = first;
    loop {
        let mut commands = run.handle(input, clock.now()).into_iter().peekable();
        while let Some(command) = commands.next() {
            match command {
                Command::Commit(commit) => {
                    // Those that follow one another are stored together, which costs little more than one.
                    // A run's first record goes alone, so that whatever fails next leaves a run to resume.
                    let is_first = commit.append.opens.is_some();
                    let joins = |next: &Command<'_>| !is_first && matches!(next, Command::Commit(_));
                    let mut commits = vec![*commit];
                    while let Some(Command::Commit(next)) = commands.next_if(joins) {
                        commits.push(*next);
                    }
                    under_way.beside(commit_all(commits, claim, &**store, world.observer)).await?;
                }
                Command::Perform { id, effect, span } => {
                    let performed = world.perform(effect).instrument(span);
                    under_way.add(performed.map(move |result| Ok(Input::Result(id, result?))));
                }
                Command::StopEffects => under_way = UnderWay::default(),
            }
        }
        if run.is_at_rest() {
            return Ok(run.into_journal());
        }
        // A run whose effects never wait must still let other tasks have their turn.
        tokio::task::consume_budget().await;
        input = under_way.next().await?;
    }
}

/// Stores records, and only then shows their events.
pub(crate) async fn commit_all(
    commits: Vec<Commit>,
    claim: &Claim,
    store: &dyn Store,
    observer: &(dyn Fn(Event) + Send + Sync),
) -> Result<(), StoreError> {
    let (appends, events): (Vec<_>, Vec<_>) = commits.into_iter().map(|commit| (commit.append, commit.events)).unzip();
    store.append(claim, appends).await?;
    for event in events.into_iter().flatten() {
        observer(resolve(event, store).await?);
    }
    Ok(())
}

async fn cancellation(world: &World<'_>, token: &CancellationToken) -> Result<Input, StoreError> {
    tokio::select! {
        () = token.cancelled() => {}
        () = world.store.cancel_requested(&world.run) => {}
    }
    Ok(Input::Cancel)
}

/// The effects that have begun, and whose results the run has not been given.
#[derive(Default)]
struct UnderWay<'a> {
    running: FuturesUnordered<BoxFuture<'a, Result<Input, StoreError>>>,
    arrived: VecDeque<Result<Input, StoreError>>,
}

impl<'a> UnderWay<'a> {
    fn add(&mut self, effect: impl Future<Output = Result<Input, StoreError>> + Send + 'a) {
        self.running.push(effect.boxed());
    }

    async fn next(&mut self) -> Result<Input, StoreError> {
        match self.arrived.pop_front() {
            Some(input) => input,
            None => self.running.next().await.expect("a run that is not at rest waits for some effect"),
        }
    }

    /// Effects go on meanwhile, since one may hold a connection that the work needs.
    async fn beside<T>(&mut self, work: impl Future<Output = T>) -> T {
        tokio::pin!(work);
        loop {
            tokio::select! {
                biased;
                result = &mut work => return result,
                Some(input) = self.running.next() => self.arrived.push_back(input),
            }
        }
    }
}
