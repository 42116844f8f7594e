//! The keys of a case's file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::expectations::Expected;
use crate::Mode;

/// A case, or one of its turns. A case with one turn has that turn's keys itself.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct CaseFile {
    version: Option<u32>,
    pub(super) recording: Option<PathBuf>,
    pub(super) stubs: Map<String, Value>,
    turns: Vec<CaseFile>,

    pub(super) request: Option<String>,
    pub(super) schedule: Option<String>,
    pub(super) webhook: Option<String>,
    /// A webhook's body.
    pub(super) event: Option<Value>,
    /// Files, by the variables that they become.
    pub(super) variables: BTreeMap<String, PathBuf>,
    #[serde(alias = "attach")]
    pub(super) attachments: Vec<PathBuf>,
    pub(super) schema: Option<PathBuf>,
    /// To the agent's questions, in order.
    pub(super) answers: Vec<String>,
    pub(super) expect: Option<Expected>,

    // Beside `turns`, these hold for each turn that does not have its own.
    pub(super) mode: Option<Mode>,
    pub(super) approve: Option<Approve>,
    pub(super) user: Option<String>,
    pub(super) thread: Option<String>,
    pub(super) metadata: Option<Map<String, Value>>,
}

/// How approvals are decided. The run stops at one that this does not cover.
#[derive(Deserialize)]
#[serde(untagged, expecting = "true, false, a list of those in order, or a table of those by tool")]
pub(super) enum Approve {
    All(bool),
    InOrder(Vec<bool>),
    ByTool(BTreeMap<String, bool>),
}

impl CaseFile {
    pub(super) fn turns(&self) -> &[Self] {
        if self.turns.is_empty() { std::slice::from_ref(self) } else { &self.turns }
    }

    pub(super) fn check(&self) -> Result<(), String> {
        match self.version {
            Some(1) => {}
            Some(_) => return Err("this Terret reads only `version = 1`; upgrade it".into()),
            None => return Err("it has no `version`; begin it with `version = 1`".into()),
        }
        let Self { variables, attachments, schema, answers, expect, .. } = self;
        let has_lists = !variables.is_empty() || !attachments.is_empty() || !answers.is_empty();
        if !self.turns.is_empty() && (self.beginnings() > 0 || has_lists || schema.is_some() || expect.is_some()) {
            return Err("it has a turn's keys beside [[turns]]; move them into a turn, and write [turns.expect]".into());
        }
        if self.turns.iter().any(Self::has_keys_of_a_case) {
            return Err("`version`, `recording` and [stubs] are for the whole case; move them above [[turns]]".into());
        }
        if self.turns().iter().any(|turn| turn.beginnings() != 1 || turn.event.is_some() != turn.webhook.is_some()) {
            return Err("each turn needs a `request`, a `schedule`, or a `webhook` with an `event`".into());
        }
        Ok(())
    }

    fn beginnings(&self) -> usize {
        [&self.request, &self.schedule, &self.webhook].into_iter().flatten().count()
    }

    fn has_keys_of_a_case(&self) -> bool {
        self.version.is_some() || self.recording.is_some() || !self.stubs.is_empty() || !self.turns.is_empty()
    }
}
