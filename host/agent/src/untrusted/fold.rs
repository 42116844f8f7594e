//! What each record of the journal adds to its thread's provenance.

use std::sync::Arc;

use serde_json::Value;
use terret_core::ids::CallId;
use terret_core::trigger::{EVENT_VARIABLE, TriggerKind};

use super::guard::Trust;
use super::provenance::{Content, Entry, Provenance, UNSORTED_HISTORY};
use crate::attachments::Enclosures;
use crate::record::{Admission, Record, Returned};
use crate::state::RunState;

/// The run's own agent folds these, for its whole tree.
impl RunState {
    /// Comes before the run's first record is folded.
    pub(crate) fn begin_provenance(&mut self, guard: Option<&String>) {
        let conversation = &mut self.conversation;
        if conversation.provenance.guard.as_ref() == guard {
            return;
        }
        let has_history = !conversation.messages.is_empty() || !conversation.specialists.is_empty();
        let unsorted =
            (guard.is_some() && has_history).then(|| untrusted(UNSORTED_HISTORY, Content::Inline(Value::Null)));
        conversation.provenance = Provenance { guard: guard.cloned(), entries: Vec::from_iter(unsorted.map(Arc::new)) };
    }

    /// Comes after a record has been folded.
    pub(crate) fn extend_provenance(&mut self, record: &Record) {
        if self.conversation.provenance.guard.is_some() {
            let entries = self.entries_of(record);
            self.conversation.provenance.entries.extend(entries.into_iter().map(Arc::new));
        }
    }

    fn entries_of(&self, record: &Record) -> Vec<Entry> {
        match record {
            Record::Within { id, record } => self.children.get(id).map_or(Vec::new(), |child| child.entries_of(record)),
            Record::Admitted(admission) => self.of_request(admission),
            Record::Answered { id, answer: Some(answer), .. } => {
                let mut questions = self.tree().into_iter().flat_map(|state| &state.questions).map(|put| &put.question);
                // The model wrote its own choices, and where another agent is the caller, a model has answered.
                let was_offered = questions.any(|asked| asked.id == *id && asked.choices.contains(&answer.text));
                let typed = (self.depth == 0 && !was_offered).then(|| words(&answer.text));
                typed.into_iter().chain(attached(&answer.enclosures)).collect()
            }
            Record::Decided { id, ruling, .. } => {
                let before = self.find_approval(id).and_then(|asked| asked.approval.arguments.as_ref());
                let edited = ruling.new_arguments.as_ref().zip(before).filter(|_| self.depth == 0);
                Vec::from_iter(edited.map(|(after, before)| Entry::Words(Content::Inline(changes(before, after)))))
            }
            Record::CallFinished { id, returned } => self.of_result(id, returned),
            _ => Vec::new(),
        }
    }

    fn of_request(&self, admission: &Admission) -> Vec<Entry> {
        let kind = self.trigger.as_ref().map(|trigger| trigger.kind);
        // A model wrote a reminder, and any delegated task, whether on this host or on another.
        let is_a_persons = self.depth == 0 && kind != Some(TriggerKind::Reminder);
        let mut entries = Vec::from_iter(is_a_persons.then(|| words(&self.request)));
        entries.extend(attached(&self.given));
        let event = self.given.variables.get(EVENT_VARIABLE).filter(|_| kind == Some(TriggerKind::Webhook));
        entries.extend(event.map(|event| untrusted("the webhook's body", event.into())));
        for (id, fact) in &admission.untrusted_facts {
            entries.push(untrusted(format!("the remembered fact {id}"), Content::Inline(fact.as_str().into())));
        }
        entries
    }

    fn of_result(&self, id: &CallId, returned: &Returned) -> Vec<Entry> {
        let Some(call) = self.calls.get(id) else { return Vec::new() };
        // A policy or a person may have changed them, and then the tool ran with those that were shown.
        let arguments = Content::from(call.announced.as_ref().unwrap_or(&call.arguments));
        let place = || format!("the result of `{}`", call.tool);
        let mut entries = Vec::from_iter(call.was_started.then(|| Entry::Written(arguments.clone())));
        entries.extend(match (returned.trust, &returned.result) {
            (Some(Trust::Untrusted), Ok(data)) => Some(untrusted(place(), data.into())),
            // An error can quote an outsider too.
            (Some(Trust::Untrusted), Err(failure)) => {
                Some(untrusted(place(), Content::Inline(failure.error.as_str().into())))
            }
            (Some(_), Ok(data)) => Some(Entry::Result { arguments, data: data.into() }),
            _ => None,
        });
        entries
    }
}

/// The values that a person has put into some arguments. What they left as it was is still the model's.
fn changes(before: &Value, after: &Value) -> Value {
    match (before, after) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().map(|(key, field)| changes(&before[key], field)).collect()
        }
        (Value::Array(old), Value::Array(items)) => items.iter().filter(|item| !old.contains(item)).cloned().collect(),
        _ if before == after => Value::Null,
        _ => after.clone(),
    }
}

fn words(text: &str) -> Entry {
    Entry::Words(Content::Inline(text.into()))
}

/// An image has no text to search, but the model has read it all the same.
fn attached(enclosures: &Enclosures) -> impl Iterator<Item = Entry> {
    enclosures.attachments.iter().map(|file| {
        let content = enclosures.variables.get(&file.stem).map_or(Content::Inline(Value::Null), Content::from);
        untrusted(format!("the attached file {}", file.label()), content)
    })
}

fn untrusted(place: impl Into<String>, content: Content) -> Entry {
    Entry::Untrusted { place: place.into(), content }
}
