//! What a thread carries from one run to the next.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use terret_core::json::is_default;
use terret_core::model::{Message, split_date};
use terret_core::remote::RemoteTask;

use crate::citations::Passages;
use crate::prompts;
use crate::tools::names::is_named_in;
use crate::untrusted::Provenance;
use crate::values::StoredValue;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Conversation {
    pub(crate) messages: Vec<Arc<Message>>,
    pub(crate) variables: BTreeMap<String, StoredValue>,
    /// For the names that blocks have bound and that are not JSON, the Python that binds each again.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) definitions: BTreeMap<String, String>,
    /// What the first message says of the history that compaction removed.
    pub(crate) summary: String,
    /// What each specialist remembers, which is so for this thread and no other.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) specialists: BTreeMap<String, Conversation>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) remotes: BTreeMap<String, RemoteTask>,
    /// By remote specialist, a task whose end was never heard. It may still hold its context.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) abandoned: BTreeMap<String, String>,
    /// Of a specialist's: how many tasks it has ended.
    pub(crate) turns: u64,
    /// The ids of the calls that loaded skills, and what they gave, the oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) skills: Vec<(String, Arc<Value>)>,
    /// Those that searches have returned, which an answer may cite. They outlast compaction.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) passages: Passages,
    /// How often the model has called each tool, by the tool's name in scripts.
    pub(crate) call_counts: BTreeMap<String, u64>,
    /// A specialist has none of its own.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) provenance: Provenance,
}

impl Conversation {
    pub(crate) fn push(&mut self, message: Message) {
        self.messages.push(Arc::new(message));
    }

    /// The variable for the model's next call of a tool.
    pub(crate) fn next_variable(&mut self, tool: &str) -> String {
        let count = self.call_counts.entry(tool.to_owned()).or_default();
        *count += 1;
        // Such as a result of its caller's that a specialist was given.
        while self.variables.contains_key(&format!("{tool}_{count}")) {
            *count += 1;
        }
        format!("{tool}_{count}")
    }

    /// The definitions that some code names, and those that they name in turn.
    pub(crate) fn definitions_used_by<'a>(&'a self, code: &'a str) -> Vec<&'a str> {
        let mut unused: Vec<_> = self.definitions.iter().collect();
        let mut sources = vec![code];
        let mut read = 0;
        while let Some(&source) = sources.get(read) {
            sources.extend(unused.extract_if(.., |(name, _)| is_named_in(source, name)).map(|(_, used)| used.as_str()));
            read += 1;
        }
        sources.split_off(1)
    }

    /// What the user and the agent have said in this many of the oldest messages, without the calls.
    pub(crate) fn spoken(&self, messages: usize) -> String {
        let texts = self.messages.iter().take(messages).filter_map(|message| match &**message {
            // The date is nobody's words, and so must fire no policy.
            Message::User { text, .. } => Some(split_date(text).map_or(text.as_str(), |(request, _)| request)),
            Message::Assistant { text, .. } => Some(text.as_str()),
            Message::Tool { .. } => None,
        });
        texts.collect::<Vec<_>>().join("\n")
    }

    /// How many messages come before the last `count` requests. Zero if it has no more than those.
    pub(crate) fn before_last_requests(&self, count: usize) -> usize {
        let is_request = |&place: &usize| match (&*self.messages[place - 1], &*self.messages[place]) {
            (Message::Assistant { calls, .. }, Message::User { .. }) => calls.is_empty(),
            // The one before it ended with no answer.
            (_, Message::User { text, .. }) => split_date(text).is_some(),
            _ => false,
        };
        (1..self.messages.len()).rev().filter(is_request).nth(count - 1).unwrap_or(0)
    }

    pub(crate) fn forget_oldest(&mut self, messages: usize) {
        if messages > 0 {
            self.messages.drain(..messages.min(self.messages.len()));
            self.summary.clear();
        }
    }

    /// Takes out the images that the model has not replied to.
    pub(crate) fn drop_unseen_images(&mut self) {
        let unseen =
            self.messages.iter_mut().rev().take_while(|message| !matches!(***message, Message::Assistant { .. }));
        for message in unseen.filter(|message| !message.images().is_empty()) {
            if let Message::User { text, images } = Arc::make_mut(message) {
                *text = format!("{}\n\n{text}", prompts::UNSEEN_IMAGES);
                images.clear();
            }
        }
    }

    pub(crate) fn has_call(&self, id: &str) -> bool {
        self.messages.iter().any(|message| matches!(&**message, Message::Tool { id: known, .. } if known == id))
    }
}
