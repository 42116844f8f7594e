//! How a conversation differs from an earlier one of the same thread.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use terret_core::json::is_default;
use terret_core::model::Message;
use terret_core::passage::Passage;
use terret_core::remote::RemoteTask;

use crate::conversation::Conversation;
use crate::untrusted::ProvenanceDelta;
use crate::values::StoredValue;

/// By key, each new value. `None` removes one.
type Changes<T> = BTreeMap<String, Option<T>>;

/// Its fields are those of a [`Conversation`]. One that is absent has not changed.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Delta {
    /// How many of the earlier messages come before the new ones.
    kept: usize,
    messages: Vec<Arc<Message>>,
    #[serde(skip_serializing_if = "is_default")]
    variables: Changes<StoredValue>,
    #[serde(skip_serializing_if = "is_default")]
    definitions: Changes<String>,
    #[serde(skip_serializing_if = "is_default")]
    summary: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    specialists: BTreeMap<String, Delta>,
    #[serde(skip_serializing_if = "is_default")]
    remotes: Changes<RemoteTask>,
    #[serde(skip_serializing_if = "is_default")]
    abandoned: Changes<String>,
    #[serde(skip_serializing_if = "is_default")]
    turns: u64,
    #[serde(skip_serializing_if = "is_default")]
    skills: Option<Vec<(String, Arc<Value>)>>,
    #[serde(skip_serializing_if = "is_default")]
    passages: Changes<Arc<Passage>>,
    #[serde(skip_serializing_if = "is_default")]
    call_counts: Changes<u64>,
    #[serde(skip_serializing_if = "is_default")]
    provenance: ProvenanceDelta,
}

impl Delta {
    pub(super) fn between(old: &Conversation, new: &Conversation) -> Self {
        // Every field is named, so that one which is added cannot be left out here.
        let Conversation {
            messages,
            variables,
            definitions,
            summary,
            specialists,
            remotes,
            abandoned,
            turns,
            skills,
            passages,
            call_counts,
            provenance,
        } = new;
        let kept = old.messages.iter().zip(messages).take_while(|(old, new)| Arc::ptr_eq(old, new)).count();
        let blank = Conversation::default();
        let of_specialist = |(name, new): (&String, &Conversation)| {
            let old = old.specialists.get(name);
            let has_worked = old.is_none_or(|old| old.turns != new.turns);
            has_worked.then(|| (name.clone(), Self::between(old.unwrap_or(&blank), new)))
        };
        Self {
            kept,
            messages: messages[kept..].to_vec(),
            variables: changes(&old.variables, variables),
            definitions: changes(&old.definitions, definitions),
            summary: (old.summary != *summary).then(|| summary.clone()),
            specialists: specialists.iter().filter_map(of_specialist).collect(),
            remotes: changes(&old.remotes, remotes),
            abandoned: changes(&old.abandoned, abandoned),
            turns: *turns,
            skills: (old.skills != *skills).then(|| skills.clone()),
            passages: changes(&old.passages, passages),
            call_counts: changes(&old.call_counts, call_counts),
            provenance: ProvenanceDelta::between(&old.provenance, provenance),
        }
    }

    pub(super) fn apply(self, to: &mut Conversation) {
        to.messages.truncate(self.kept);
        to.messages.extend(self.messages);
        change(&mut to.variables, self.variables);
        change(&mut to.definitions, self.definitions);
        change(&mut to.remotes, self.remotes);
        change(&mut to.abandoned, self.abandoned);
        change(&mut to.passages, self.passages);
        change(&mut to.call_counts, self.call_counts);
        self.provenance.apply(&mut to.provenance);
        to.turns = self.turns;
        if let Some(summary) = self.summary {
            to.summary = summary;
        }
        if let Some(skills) = self.skills {
            to.skills = skills;
        }
        for (name, delta) in self.specialists {
            delta.apply(to.specialists.entry(name).or_default());
        }
    }
}

fn changes<T: Clone + Serialize>(old: &BTreeMap<String, T>, new: &BTreeMap<String, T>) -> Changes<T> {
    // As text, since a dict that has only been sorted would count as equal.
    let text = |value: Option<&T>| serde_json::to_string(&value).ok();
    let changed = old.keys().chain(new.keys().filter(|key| !old.contains_key(*key)));
    let changed = changed.filter(|key| text(old.get(*key)) != text(new.get(*key)));
    changed.map(|key| (key.clone(), new.get(key).cloned())).collect()
}

fn change<T>(map: &mut BTreeMap<String, T>, changes: Changes<T>) {
    for (key, value) in changes {
        match value {
            Some(value) => map.insert(key, value),
            None => map.remove(&key),
        };
    }
}
