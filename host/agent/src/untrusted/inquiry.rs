//! Decides whether one call must wait for a person, and says why in words.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use serde_json::Value;
use terret_core::text::{clip, counted};

use super::destinations::{self, Destination, Kind};
use super::guard::{Ask, Guard, is_destructive};
use super::matching::{has_whole, resembles};
use super::provenance::{Content, Entry, UNSORTED_HISTORY};
use crate::context::Context;
use crate::effect::{Effect, EffectId, EffectResult, wrong_result};
use crate::halt::Halt;
use crate::tools::Tool;

/// Each is looked for in all that the thread has read. A call with more waits without that.
const MOST_CHECKED: usize = 200;
const MOST_EXPLAINED: usize = 5;

pub(crate) struct Inquiry {
    /// Where the first untrusted thing that the thread read came from.
    exposure: String,
    /// Why the call waits wherever it is aimed, if it does.
    cause: Option<&'static str>,
    /// Those that nothing has vouched for so far.
    doubts: Vec<Doubt>,
    /// The rest of the provenance, the oldest first. Large values are fetched one at a time.
    unread: VecDeque<(Role, Content)>,
    loading: Option<EffectId>,
}

struct Doubt {
    destination: Destination,
    first_seen: Option<String>,
    /// The model has given it to a tool that may have stored it, so no result can vouch for it any more.
    was_planted: bool,
    /// It is among the arguments of the call whose result comes next.
    is_echo: bool,
    /// A result had it, and could not vouch for one of those reasons.
    came_back: bool,
}

enum Role {
    Words,
    Written,
    Arguments,
    Result,
    Untrusted(String),
}

impl Inquiry {
    /// There is none where the call may go ahead wherever it is aimed.
    pub(crate) fn open(guard: &Guard, tool: &Tool, arguments: &Value, context: &Context<'_, '_>) -> Option<Self> {
        // A script's and a specialist's own calls come through the gate one by one.
        let is_passed_on = tool.specialist().is_some_and(|name| context.agent().local_specialist(name).is_some());
        if tool.builtin().is_some() || is_passed_on {
            return None;
        }
        let exposure = context.exposure()?.to_owned();
        let named = guard.destinations.get(tool.name());
        let mut found = destinations::in_arguments(arguments, &tool.spec().input_schema);
        let takes_url = found.iter().any(|destination| destination.kind == Kind::Url);
        if tool.spec.is_read_only() && !takes_url && named.is_none() {
            return None;
        }
        match named {
            Some(paths) => {
                // Data can leave in any URL, so no list takes those out.
                found.retain(|destination| destination.kind == Kind::Url);
                found.extend(destinations::at_paths(arguments, paths));
            }
            // Their words are acted on later, or elsewhere.
            None if tool.specialist().is_some() || tool.keeps_the_models_words() => {
                found.extend(destinations::in_prose(arguments));
            }
            None => {}
        }
        let mut seen = HashSet::new();
        found.retain(|destination| seen.insert(destination.value.clone()));
        let cause = match guard.ask {
            _ if is_destructive(tool) => Some("This call can destroy something."),
            Ask::Always if !tool.spec.is_read_only() => Some("This call can change something."),
            Ask::Always if takes_url => Some("This call can send data out in a web address."),
            _ if found.len() > MOST_CHECKED => Some("This call has too many destinations to check."),
            _ => None,
        };
        let doubt =
            |destination| Doubt { destination, first_seen: None, was_planted: false, is_echo: false, came_back: false };
        let doubts = Vec::from_iter(found.into_iter().take(MOST_CHECKED).map(doubt));
        let unread = if doubts.is_empty() { VecDeque::new() } else { evidence(context) };
        Some(Self { exposure, cause, doubts, unread, loading: None })
    }

    /// Gives the reasons why a person must decide. With none, the call may run.
    pub(crate) fn advance(&mut self, context: &mut Context<'_, '_>) -> Result<Vec<String>, Halt> {
        while let Some((role, content)) = self.unread.front().filter(|_| !self.doubts.is_empty()) {
            match content {
                Content::Inline(value) => weigh(&mut self.doubts, role, value),
                Content::Blob(hash) => {
                    let id = *self.loading.get_or_insert_with(|| context.perform(Effect::Load(hash.clone())));
                    let EffectResult::Loaded(value) = context.result(id)? else { wrong_result() };
                    self.loading = None;
                    weigh(&mut self.doubts, role, &value);
                }
            }
            self.unread.pop_front();
        }
        Ok(self.reasons())
    }

    fn reasons(&self) -> Vec<String> {
        if self.cause.is_none() && self.doubts.is_empty() {
            return Vec::new();
        }
        let mut reasons = Vec::from_iter(self.doubts.iter().take(MOST_EXPLAINED).map(Doubt::in_words));
        if let Some(more @ 1..) = self.doubts.len().checked_sub(MOST_EXPLAINED) {
            reasons.push(format!("Nothing vouches for {} either.", counted(more, "other destination")));
        }
        reasons.extend(self.cause.map(String::from));
        reasons.push(format!("The agent has read {}, which an outsider could have written.", self.exposure));
        reasons
    }
}

impl Doubt {
    fn in_words(&self) -> String {
        let Destination { kind, value } = &self.destination;
        // Quoted, so that a value cannot pass for a sentence of the guard's.
        let subject = format!("This {}, {},", kind.noun(), Value::from(clip(value, 100)));
        match &self.first_seen {
            Some(place) => format!("{subject} first appeared in {place}, and not in your request."),
            None if self.came_back => {
                format!("{subject} is not in your request, and a tool gave it only after the agent had.")
            }
            None => format!("{subject} is not in your request, and no trusted tool has given it."),
        }
    }
}

/// What the agent is told, and then the thread's provenance.
fn evidence(context: &Context<'_, '_>) -> VecDeque<(Role, Content)> {
    let instructions = context.scope.agents().iter().map(|agent| agent.settings.instructions.as_str());
    let mut evidence = VecDeque::from([(Role::Words, Content::Inline(instructions.collect()))]);
    // Under other patterns, a result that was trusted then may not be now.
    let trusts_results = context.is_sorted_by_guard();
    let mut is_exposed = false;
    for entry in context.root().conversation.provenance.entries.iter().map(Arc::as_ref) {
        match entry {
            Entry::Words(words) => evidence.push_back((Role::Words, words.clone())),
            Entry::Written(arguments) if is_exposed => evidence.push_back((Role::Written, arguments.clone())),
            Entry::Result { arguments, data } if trusts_results => {
                evidence.extend([(Role::Arguments, arguments.clone()), (Role::Result, data.clone())]);
            }
            Entry::Untrusted { place, content } => {
                is_exposed = true;
                evidence.push_back((Role::Untrusted(place.clone()), content.clone()));
            }
            Entry::Written(_) | Entry::Result { .. } => {}
        }
    }
    evidence
}

/// Takes out the doubts that this content settles.
fn weigh(doubts: &mut Vec<Doubt>, role: &Role, content: &Value) {
    doubts.retain_mut(|doubt| {
        let value = &doubt.destination.value;
        match role {
            Role::Words => return !has_whole(content, value),
            Role::Result if !has_whole(content, value) => {}
            Role::Result if doubt.was_planted || doubt.is_echo => doubt.came_back = true,
            Role::Result => return false,
            Role::Written => doubt.was_planted |= resembles(content, value),
            Role::Arguments => doubt.is_echo = resembles(content, value),
            Role::Untrusted(place) if doubt.first_seen.is_none() && resembles(content, value) => {
                doubt.first_seen = Some(place.clone());
            }
            Role::Untrusted(_) => {}
        }
        true
    });
}

impl Context<'_, '_> {
    /// Where the first untrusted thing that the thread has read came from. There is none in an app with no guard.
    pub(crate) fn exposure(&self) -> Option<&str> {
        self.guard()?;
        if self.is_sorted_by_guard() { self.root().conversation.provenance.exposure() } else { Some(UNSORTED_HISTORY) }
    }

    /// False for a run that is resumed after `[untrusted]` has been added, or has been given other tools.
    pub(crate) fn is_sorted_by_guard(&self) -> bool {
        self.guard().map(|guard| &guard.version) == self.root().conversation.provenance.guard.as_ref()
    }
}
