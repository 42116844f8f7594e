//! A specialist that is reached over A2A's JSON-RPC, in version 1.0 or 0.3.

mod card;
mod progress;
mod wire;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use progress::Progress;
use serde_json::{Value, json};
use terret_core::a2a::{DEPTH, Method, Version};
use terret_core::envelope::{Failure, code};
use terret_core::remote::{PendingReply, RemoteAgent, RemoteMessage, RemoteReply, RemoteTask};
use tokio::time::{Instant, timeout, timeout_at};
use wire::{Results, Wire};

const CANCEL_PATIENCE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct A2aAgent {
    wire: Arc<Wire>,
    /// For one message, until the agent answers or asks.
    timeout: Duration,
}

impl A2aAgent {
    /// Nothing is sent yet.
    pub fn new(name: &str, url: &str, headers: Vec<(String, String)>, timeout: Duration) -> Result<Self, String> {
        Ok(Self { wire: Wire::new(name, url, headers)?.into(), timeout })
    }

    /// What its card says that it does.
    pub async fn description(&self) -> Result<String, Failure> {
        Ok(self.wire.card().await?.description.clone())
    }

    fn late(&self) -> Failure {
        let limit = humantime::format_duration(self.timeout);
        Failure::new(
            code::TIMEOUT,
            format!("`{}` did not finish within {limit}. It may have done part of the task.", self.wire.name),
        )
    }

    async fn open(&self, place: &RemoteTask, message: RemoteMessage) -> Result<(Results, Progress), Failure> {
        let is_decision = matches!(message, RemoteMessage::Decisions(_));
        match self.send_message(place, message).await {
            // Somebody may have decided at the agent itself, which has then gone on.
            Err(refusal) if is_decision => {
                let asked = self.first_result(Method::Get, json!({"id": place.task}), place).await;
                asked.ok().filter(|(_, progress)| !progress.is_waiting()).ok_or(refusal)
            }
            opened => opened,
        }
    }

    async fn first_result(
        &self,
        method: Method,
        params: Value,
        place: &RemoteTask,
    ) -> Result<(Results, Progress), Failure> {
        let mut results = self.wire.call(method, params).await?;
        let mut progress = Progress::new(&self.wire.name, place.clone());
        progress.take(results.next().await?.ok_or_else(|| self.wire.broke_off())?)?;
        Ok((results, progress))
    }

    async fn send_message(&self, place: &RemoteTask, message: RemoteMessage) -> Result<(Results, Progress), Failure> {
        let card = self.wire.card().await?;
        let (contents, depth) = match message {
            RemoteMessage::Task { text, variables, depth } => {
                let variables = (!variables.is_empty()).then(|| json!({"variables": variables}));
                ([text.into()].into_iter().chain(variables).collect(), depth)
            }
            RemoteMessage::Decisions(decisions) => (vec![json!({"decisions": decisions})], 0),
        };
        let mut message = card.version.message(&format!("{:032x}", fastrand::u128(..)), "user", contents);
        message["metadata"] = json!({DEPTH: depth});
        for (key, id) in [("contextId", &place.context), ("taskId", &place.task)] {
            id.iter().for_each(|id| message[key] = id.as_str().into());
        }
        let mut params = json!({"message": message});
        if card.version == Version::V03 {
            params["configuration"] = json!({"blocking": true});
        }
        self.first_result(if card.streams { Method::Stream } else { Method::Send }, params, place).await
    }

    async fn follow(&self, mut results: Results, mut progress: Progress) -> Result<RemoteReply, Failure> {
        // A task that is being continued may first be shown as it was, still waiting.
        while !progress.is_settled()
            && let Some(result) = results.next().await?
        {
            progress.take(result)?;
        }
        // An agent may end its response early, and leave the rest to be asked for.
        while !progress.has_stopped() {
            let task = progress.place.task.clone().ok_or_else(|| self.wire.broke_off())?;
            tokio::time::sleep(POLL).await;
            let result = self.wire.call(Method::Get, json!({"id": task})).await?.next().await?;
            progress.take(result.ok_or_else(|| self.wire.broke_off())?)?;
        }
        progress.into_reply()
    }
}

#[async_trait]
impl RemoteAgent for A2aAgent {
    async fn send(&self, place: &RemoteTask, message: RemoteMessage) -> Result<(RemoteTask, PendingReply), Failure> {
        let deadline = Instant::now() + self.timeout;
        let (results, progress) = timeout_at(deadline, self.open(place, message)).await.map_err(|_| self.late())??;
        let agent = self.clone();
        let place = progress.place.clone();
        let task = place.task.clone();
        let reply = async move {
            let followed = timeout_at(deadline, agent.follow(results, progress)).await;
            if let (Err(_), Some(task)) = (&followed, task) {
                agent.cancel(&task).await;
            }
            followed.map_err(|_| agent.late())?
        };
        Ok((place, Box::pin(reply)))
    }

    async fn cancel(&self, task: &str) {
        let _ = timeout(CANCEL_PATIENCE, self.wire.call(Method::Cancel, json!({"id": task}))).await;
    }
}
