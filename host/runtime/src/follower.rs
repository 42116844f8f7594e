//! One reader's way through a run, until it ends or pauses. It reads the run's feed while this process drives it,
//! and the store for whatever this process did not see happen.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use terret_core::event::Event;
use terret_core::ids::RunId;

use crate::error::RunError;
use crate::feed::{Feed, Feeds};
use crate::history::History;
use crate::replay::{Replay, Replays};

/// Everywhere that events can be read.
pub(crate) struct EventSources {
    pub(crate) history: History,
    pub(crate) feeds: Feeds,
    pub(crate) replays: Replays,
    /// Whether this process takes up a run that a failure of the store has stopped.
    pub(crate) recovers_runs: AtomicBool,
}

pub struct Follower {
    pub run: RunId,
    pub thread: String,
    user: String,
    sources: Arc<EventSources>,
    /// The `seq` of the newest stored event that the reader has had, or has in its queue.
    seen: u64,
    queue: VecDeque<Arc<Event>>,
    live: Option<Live>,
    replay: Option<Arc<Replay>>,
    is_done: bool,
    /// Given once the queue is empty.
    failure: Option<RunError>,
}

struct Live {
    feed: Arc<Feed>,
    read: usize,
    /// The `seq` of the stored event that the next deltas follow.
    passed: u64,
}

impl Follower {
    /// From the event after `seen`.
    pub(crate) fn new(sources: Arc<EventSources>, user: String, run: RunId, thread: String, seen: u64) -> Self {
        Self {
            run,
            thread,
            user,
            sources,
            seen,
            queue: VecDeque::new(),
            live: None,
            replay: None,
            is_done: false,
            failure: None,
        }
    }

    /// From the start of a stretch, once that has stored this many events.
    pub(crate) async fn of_feed(
        sources: Arc<EventSources>,
        user: String,
        feed: Arc<Feed>,
        stored: usize,
    ) -> Result<Self, RunError> {
        if let (events, Some(Err(error))) = feed.beyond(stored - 1).await
            && events.is_empty()
        {
            return Err(error);
        }
        let (run, thread) = feed.identity().ok_or_else(RunError::interrupted)?;
        let passed = feed.offset();
        Ok(Self { live: Some(Live { feed, read: 0, passed }), ..Self::new(sources, user, run, thread, passed) })
    }

    pub async fn next(&mut self) -> Result<Option<Arc<Event>>, RunError> {
        while self.queue.is_empty() && !self.is_done {
            if self.live.is_some() { self.read_feed().await } else { Box::pin(self.read_store()).await? }
        }
        match self.queue.pop_front() {
            None => self.failure.take().map_or(Ok(None), Err),
            event => Ok(event),
        }
    }

    /// The `run_finished` that it ends with.
    pub async fn last(mut self) -> Result<Arc<Event>, RunError> {
        let mut last = None;
        while let Some(event) = self.next().await? {
            last = Some(event);
        }
        last.ok_or_else(RunError::interrupted)
    }

    async fn read_feed(&mut self) {
        let Some(live) = &mut self.live else { return };
        let (events, end) = live.feed.beyond(live.read).await;
        live.read += events.len();
        for event in events {
            let is_new = live.passed >= self.seen;
            live.passed = event.seq.unwrap_or(live.passed);
            self.queue.extend(is_new.then_some(event));
        }
        self.seen = self.seen.max(live.passed);
        if let Some(result) = end {
            self.live = None;
            // After a failure of the store, whoever takes the run up will write the rest there.
            self.is_done = result.is_ok() || !self.sources.recovers_runs.load(Ordering::Relaxed);
            self.failure = result.err().filter(|_| self.is_done);
        }
    }

    async fn read_store(&mut self) -> Result<(), RunError> {
        let EventSources { history, feeds, replays, .. } = &*self.sources;
        let feed = feeds.get(&self.run);
        let feed_begins = feed.as_ref().map_or(u64::MAX, |feed| feed.offset());
        if self.seen < feed_begins {
            let summary = history.own_summary(&self.user, &self.run).await?;
            let replay = self.replay.insert(replays.of(&summary, history));
            let excerpt = replay.clone().excerpt(self.seen..feed_begins).await?;
            self.seen += excerpt.events.len() as u64;
            self.queue.extend(excerpt.events);
            self.is_done = feed.is_none() && excerpt.is_at_rest;
            if feed.is_none() && !self.is_done && self.queue.is_empty() {
                history.store().grown(&self.run, excerpt.records).await;
            }
        } else if feed.is_none() {
            self.is_done = true;
        }
        self.live = feed.map(|feed| Live { feed, read: 0, passed: feed_begins });
        Ok(())
    }
}
