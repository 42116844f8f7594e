//! What a run's models were sent, from its records alone.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;
use terret_core::ids::BlobHash;
use terret_core::model::{Message, Prompt, Protocol, Purpose, Reply, SentRequest};
use terret_core::store::StoreError;

use super::log::Journal;
use crate::record::{self, Record};
use crate::values::Deferred;

/// Folds a run's records, and gives the request that each one stands for.
pub struct Requests {
    journal: Journal,
    /// By the agent's path, the prompt that its planner had last.
    prompts: HashMap<String, BlobHash>,
}

impl Requests {
    /// `journal` has no records yet.
    pub fn new(journal: Journal) -> Self {
        Self { journal, prompts: HashMap::new() }
    }

    pub fn read(&mut self, text: &str) -> Result<Option<Deferred<SentRequest>>, StoreError> {
        let request = self.request_of(&Record::decode(text)?);
        self.journal.replay(text)?;
        Ok(request)
    }

    /// The journal has yet to fold the record, so the history is as the model was sent it.
    fn request_of(&mut self, mut record: &Record) -> Option<Deferred<SentRequest>> {
        let mut state = self.journal.state();
        while let Record::Within { id, record: inner } = record {
            state = state.children.get(id)?;
            record = inner;
        }
        let agent = state.agent_path();
        let step = |model: &str, error: Option<&String>| {
            let history: Vec<Arc<Message>> = state.conversation.messages.clone();
            SentRequest {
                model: model.into(),
                error: error.cloned(),
                ..SentRequest::new(&agent, Purpose::Step, history)
            }
        };
        let (request, prompt) = match record {
            Record::Prompted { prompt } => return self.prompts.insert(agent, prompt.clone()).and(None),
            Record::Replied(reply) => (
                SentRequest { reply: Some(as_given(reply)), ..step(&reply.tokens.model, None) },
                self.prompts.get(&agent),
            ),
            Record::Unanswered { error } => (step("", Some(error)), self.prompts.get(&agent)),
            Record::AskedAside { purpose, prompt, model, reply, error } => {
                let reply = reply.clone().map(|text| Reply { text, ..Reply::default() });
                let request = SentRequest::new(&agent, *purpose, Vec::new());
                (SentRequest { model: model.clone(), reply, error: error.clone(), ..request }, Some(prompt))
            }
            _ => return None,
        };
        // The first format kept no prompts.
        let Some(prompt) = prompt else { return Some(Deferred::Ready(request)) };
        let with_prompt =
            move |stored: Value| SentRequest { prompt: serde_json::from_value::<Prompt>(stored).ok(), ..request };
        Some(Deferred::Needs(prompt.clone(), Box::new(with_prompt)))
    }
}

fn as_given(reply: &record::Reply) -> Reply {
    Reply {
        text: reply.text.clone(),
        calls: reply.calls.iter().map(|call| call.written.clone()).collect(),
        cut_off: reply.cut_off,
        tokens: reply.tokens.clone(),
        protocol: Some(if reply.is_code { Protocol::Code } else { Protocol::Calls }),
        ..Reply::default()
    }
}
