//! Starts a run once, however often its request is sent.
//!
//! The run's id is made from a key, so the store itself remembers the key, for every host and for as long as the run.
//! A request that answers a question begins no run, so the run that asked remembers its key.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};
use terret_agent::{Mode, Request, answered_by};
use terret_core::event::{Event, EventKind};
use terret_core::ids::RunId;
use terret_core::store::ThreadKey;

use crate::attachments;
use crate::error::RunError;
use crate::follower::Follower;
use crate::supervisor::Supervisor;

const TWIN_PATIENCE: Duration = Duration::from_millis(500);
/// How many of a thread's newest runs are searched for an answer's key.
const RUNS_SEARCHED: usize = 3;

/// What a run that has this id must have begun with.
struct Expected {
    run: RunId,
    user: String,
    thread: String,
    text: String,
    mode: Option<Mode>,
    variables: BTreeMap<String, Value>,
    metadata: Map<String, Value>,
    output_schema: Option<Value>,
    attachments: Vec<String>,
}

impl Expected {
    /// Stands for the key and for all that came with it.
    fn message(&self) -> String {
        let content = json!([self.text, self.variables, self.attachments]).to_string();
        format!("{}/{}", self.run, blake3::hash(content.as_bytes()))
    }
}

impl Supervisor {
    pub async fn start_once(&self, mut request: Request, key: &[u8]) -> Result<Follower, RunError> {
        let hash = blake3::hash(json!([request.user.name, key]).to_string().as_bytes()).to_hex();
        let expected = Expected {
            run: request.run.insert(RunId::new(format!("run_{}", &hash[..32]))).clone(),
            thread: request.thread.get_or_insert_with(|| format!("thread_{}", &hash[32..])).clone(),
            user: request.user.name.clone(),
            text: request.task.to_string(),
            mode: request.mode,
            variables: request.variables.clone(),
            metadata: request.metadata.clone(),
            output_schema: request.output_schema.clone(),
            attachments: request.attachments.iter().map(attachments::digest).collect(),
        };
        request.message = self.may_ask().then(|| expected.message());
        if let Some(follower) = self.earlier(&expected).await? {
            return Ok(follower);
        }
        // Its twin may have come first. One that holds the thread may have yet to write its first record.
        let (error, patience) = match self.start(request).await {
            Err(error @ RunError::Busy(_)) => (error, TWIN_PATIENCE),
            Err(error @ (RunError::Full | RunError::UserIsFull(_) | RunError::Unavailable(_) | RunError::Store(_))) => {
                (error, Duration::ZERO)
            }
            started => return started,
        };
        let deadline = Instant::now() + patience;
        loop {
            match self.earlier(&expected).await? {
                Some(follower) => return Ok(follower),
                None if Instant::now() >= deadline => return Err(error),
                None => tokio::time::sleep(TWIN_PATIENCE / 20).await,
            }
        }
    }

    async fn earlier(&self, expected: &Expected) -> Result<Option<Follower>, RunError> {
        let Some(summary) = self.history().store().run(&expected.run).await? else {
            return self.earlier_answer(expected).await;
        };
        let tail = self.history().tail_from_now(&summary).await?;
        let is_same = summary.user == expected.user
            && summary.thread == expected.thread
            && expected.mode.is_none_or(|mode| mode == tail.journal().mode())
            && *tail.journal().metadata() == expected.metadata
            && tail.journal().requested_schema() == expected.output_schema.as_ref()
            && tail.journal().attachment_digests() == expected.attachments
            && tail.began_with(&expected.text, &expected.variables).await?;
        if is_same { Ok(Some(self.follow(&summary, 0))) } else { Err(RunError::KeyReused) }
    }

    /// Follows the stretch of a run that the request began, if it has been taken as an answer.
    async fn earlier_answer(&self, expected: &Expected) -> Result<Option<Follower>, RunError> {
        if !self.may_ask() {
            return Ok(None);
        }
        let store = self.history().store();
        let thread = ThreadKey { owner: expected.user.clone(), id: expected.thread.clone() };
        for run in store.runs_of(&thread).await?.iter().rev().take(RUNS_SEARCHED) {
            let records = store.records(&run.id(), 0).await?;
            let Some((question, message)) = answered_by(expected.run.as_str(), &records)? else { continue };
            if message != expected.message() {
                return Err(RunError::KeyReused);
            }
            let is_the_answer =
                |event: &Event| matches!(&event.kind, EventKind::QuestionAnswered { id } if *id == question);
            let before = self.history().events(&run.id()).await?.iter().position(is_the_answer).unwrap_or(0);
            // The event just before the answer says that the run has resumed.
            return Ok(Some(self.follow(run, before.saturating_sub(1) as u64)));
        }
        Ok(None)
    }
}
