//! A remote specialist, whose replies are recorded or replayed.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};
use terret_core::envelope::{Failure, code};
use terret_core::outside::Outside;
use terret_core::remote::{PendingReply, RemoteAgent, RemoteMessage, RemoteReply, RemoteTask};

pub(crate) struct RecordedAgent {
    /// There is none in a replay.
    pub(crate) agent: Option<Arc<dyn RemoteAgent>>,
    pub(crate) outside: Arc<dyn Outside>,
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Exchange {
    task: RemoteTask,
    reply: Result<RemoteReply, Failure>,
}

#[async_trait]
impl RemoteAgent for RecordedAgent {
    async fn send(&self, to: &RemoteTask, message: RemoteMessage) -> Result<(RemoteTask, PendingReply), Failure> {
        let request = match &message {
            RemoteMessage::Task { text, variables, .. } => json!({"task": text, "variables": variables}),
            RemoteMessage::Decisions(decisions) => json!({"decisions": decisions}),
        };
        let Some(agent) = &self.agent else {
            let read = |recorded: Value| serde_json::from_value(recorded).map_err(|error| error.to_string());
            let recorded = self.outside.replay(&request).and_then(read);
            let Exchange { task, reply } = recorded.map_err(|why| Failure::new(code::UNAVAILABLE, why))?;
            return Ok((task, Box::pin(std::future::ready(reply))));
        };
        let (task, pending) = match agent.send(to, message).await {
            Ok(sent) => sent,
            Err(failure) => {
                self.outside.record(request, json!(Exchange { task: to.clone(), reply: Err(failure.clone()) }));
                return Err(failure);
            }
        };
        let outside = self.outside.clone();
        let known_task = task.clone();
        let recording = async move {
            let exchange = Exchange { task: known_task, reply: pending.await };
            outside.record(request, json!(exchange));
            exchange.reply
        };
        Ok((task, Box::pin(recording)))
    }

    async fn cancel(&self, task: &str) {
        if let Some(agent) = &self.agent {
            agent.cancel(task).await;
        }
    }
}
