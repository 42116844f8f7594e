//! A person's reply to a run that waits.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::Value;
use terret_core::approvals::Ruling;
use terret_core::json;
use terret_core::limits::REQUEST_BYTES;
use terret_core::people::Person;
use terret_core::store::Blob;

use crate::agent::Agent;
use crate::authority::Decider;
use crate::gate::checked::Checked;
use crate::journal::Journal;
use crate::record::{Answer, Record};
use crate::request::{Accepted, Refusal};
use crate::state::{Asked, RunState};

/// A person's reply to what a run is waiting for.
#[derive(Clone, Debug)]
pub struct Decision {
    kind: Kind,
    reason: Option<String>,
    only: Option<String>,
    message: Option<String>,
    arguments: Option<Value>,
    decider: Decider,
    /// Since 1970, where it has had to wait for its run to pause.
    made_at: Option<Duration>,
}

#[derive(Clone, Debug)]
enum Kind {
    Verdict { approves: bool },
    Answer(Option<String>),
}

impl Decision {
    /// Approves all that the run has listed.
    pub fn approve() -> Self {
        Self::new(true, None)
    }

    /// Denies all that the run has listed. The planner is told, and goes on.
    pub fn deny() -> Self {
        Self::new(false, None)
    }

    /// Approves or denies all that the run has listed, with a reason or without.
    pub fn new(approves: bool, reason: Option<String>) -> Self {
        Self { reason: reason.filter(|reason| !reason.trim().is_empty()), ..Self::of(Kind::Verdict { approves }) }
    }

    /// Answers the run's question. Where it has several, say which with [`only`](Self::only).
    pub fn answer(text: impl Into<String>) -> Self {
        Self::of(Kind::Answer(Some(text.into())))
    }

    /// Leaves the run's question unanswered. The planner is told, and goes on.
    pub fn decline() -> Self {
        Self::of(Kind::Answer(None))
    }

    fn of(kind: Kind) -> Self {
        Self {
            kind,
            reason: None,
            only: None,
            message: None,
            arguments: None,
            decider: Decider::Requester,
            made_at: None,
        }
    }

    /// Says why.
    #[must_use]
    pub fn reason(self, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..self }
    }

    /// Covers only the approval or the question with this id.
    #[must_use]
    pub fn only(self, id: impl Into<String>) -> Self {
        Self { only: Some(id.into()), ..self }
    }

    /// Approves one call with these arguments in place of its own. They pass its policies again.
    #[must_use]
    pub fn arguments(self, arguments: Value) -> Self {
        Self { arguments: Some(arguments), ..self }
    }

    /// Says who decides, and holds them to the approval's `approvers`. Otherwise the program may decide anything, and
    /// is recorded as the system's user.
    #[must_use]
    pub fn by(self, user: impl Into<String>, roles: impl IntoIterator<Item: Into<String>>) -> Self {
        self.by_person(Person { roles: roles.into_iter().map(Into::into).collect(), ..Person::named(user) })
    }

    #[doc(hidden)]
    #[must_use]
    pub fn by_person(self, person: Person) -> Self {
        Self { decider: Decider::Person(person), ..self }
    }

    #[doc(hidden)]
    #[must_use]
    pub fn made_at(self, time: Duration) -> Self {
        Self { made_at: Some(time), ..self }
    }

    /// For whoever has the store itself, unless it is said to be someone else's.
    #[doc(hidden)]
    #[must_use]
    pub fn or_by_operator(self, name: String) -> Self {
        match self.decider {
            Decider::Requester => Self { decider: Decider::Operator(name), ..self },
            _ => self,
        }
    }

    #[doc(hidden)]
    #[must_use]
    pub fn in_message(self, id: Option<String>) -> Self {
        Self { message: id, ..self }
    }

    /// Refuses what no run would take.
    #[doc(hidden)]
    pub fn check(&self) -> Result<(), Refusal> {
        match &self.kind {
            Kind::Answer(Some(text)) if text.len() > REQUEST_BYTES => Err(Refusal::TooLarge),
            Kind::Answer(Some(text)) if text.trim().is_empty() => {
                Err(Refusal::Invalid("the answer is empty; say something, or cancel the run".into()))
            }
            _ if self.reason.as_ref().is_some_and(|reason| reason.len() > REQUEST_BYTES) => Err(Refusal::TooLarge),
            Kind::Verdict { approves: true } => self.arguments.iter().try_for_each(check_form),
            _ if self.arguments.is_some() => Err(Refusal::BadEdit("only an approval takes new `arguments`".into())),
            _ => Ok(()),
        }
    }

    fn records(&self, agent: &Agent, state: &RunState, now: Duration) -> Result<Vec<Record>, Refusal> {
        self.check()?;
        let message = self.message.clone();
        let approves = match &self.kind {
            Kind::Verdict { approves } => *approves,
            Kind::Answer(text) => {
                let answer = text.clone().map(|text| Answer { text, ..Answer::default() });
                let via = self.decider.back_end();
                return Ok(vec![Record::Answered { id: self.question(state)?, answer, via, message }]);
            }
        };
        let now = self.made_at.unwrap_or(now);
        let covered = self.covered(state, now)?;
        if let Some(arguments) = &self.arguments {
            check_edit(arguments, &covered, agent)?;
        }
        let (by, via) = self.decider.names(state);
        let mut ruling = Ruling::default();
        ruling.approved = approves;
        ruling.reason.clone_from(&self.reason);
        ruling.by = Some(by);
        ruling.via = via;
        ruling.at = Some(now.as_millis() as i64);
        ruling.new_arguments.clone_from(&self.arguments);
        let record =
            |asked: &Asked| Record::Decided { id: asked.id(), ruling: ruling.clone().into(), message: message.clone() };
        Ok(covered.into_iter().map(record).collect())
    }

    /// One that names no approval covers those that its decider may decide, and is refused only if there are none.
    fn covered<'s>(&self, state: &'s RunState, now: Duration) -> Result<Vec<&'s Asked>, Refusal> {
        let chosen = self.approvals(state)?;
        let mut covered = Vec::new();
        let mut refusal = None;
        for asked in state.pending_approvals().filter(|asked| chosen.contains(&asked.approval.id)) {
            match self.decider.check(&asked.approval, state) {
                Err(forbidden) => refusal = Some(forbidden),
                Ok(()) if !asked.approval.has_expired(now) => covered.push(asked),
                // No server may be there to move the run on, so the command does, and shows the expiry.
                Ok(()) if matches!(self.decider, Decider::Operator(_)) => {}
                Ok(()) => refusal = Some(Refusal::Expired(asked.approval.id.clone())),
            }
        }
        refusal.filter(|_| covered.is_empty()).map_or(Ok(covered), Err)
    }

    fn approvals(&self, state: &RunState) -> Result<Vec<String>, Refusal> {
        let listed = listed_approvals(state);
        if !listed.is_empty() {
            return self.chosen(listed, state);
        }
        let run = &state.run;
        Err(Refusal::Invalid(match listed_questions(state).is_empty() {
            true => format!("run {run} has listed nothing to decide; resume it without a decision"),
            false => format!("run {run} waits for an answer, and not an approval\n  give it with --answer TEXT"),
        }))
    }

    fn question(&self, state: &RunState) -> Result<String, Refusal> {
        let run = &state.run;
        match &self.chosen(listed_questions(state), state)?[..] {
            [] => Err(Refusal::Invalid(format!("run {run} waits for no answer"))),
            [only] => Ok(only.clone()),
            several => Err(Refusal::Invalid(format!(
                "run {run} has several questions: {}\n  say which one this answers with --only ID",
                several.join(", ")
            ))),
        }
    }

    fn chosen(&self, listed: Vec<String>, state: &RunState) -> Result<Vec<String>, Refusal> {
        match &self.only {
            Some(only) if listed.contains(only) => Ok(vec![only.clone()]),
            Some(only) if !listed.is_empty() => Err(Refusal::Invalid(format!(
                "run {} does not wait for `{only}`, but for {}",
                state.run,
                listed.join(", ")
            ))),
            _ => Ok(listed),
        }
    }
}

fn check_form(arguments: &Value) -> Result<(), Refusal> {
    let why = match json::parse(&arguments.to_string()) {
        Ok(Value::Object(_)) => return Ok(()),
        Ok(_) => "is another kind of value".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(Refusal::BadEdit(format!("the new `arguments` must be a JSON object, but this {why}")))
}

/// The gate checks them again. A slip that is caught here leaves the approval open for another try.
fn check_edit(arguments: &Value, covered: &[&Asked], agent: &Agent) -> Result<(), Refusal> {
    let asked = match covered {
        [] => return Ok(()),
        [only] => only,
        _ => return Err(Refusal::BadEdit("new `arguments` are for one approval; say which with --only ID".into())),
    };
    let id = &asked.approval.id;
    if !asked.approval.approvers.is_empty() {
        return Err(Refusal::BadEdit(format!(
            "approval {id} has `approvers`, so it cannot be edited; deny it instead"
        )));
    }
    if !asked.can_be_edited() {
        return Err(Refusal::BadEdit(format!("approval {id} is not for a call that this app has yet to make")));
    }
    // Specialists that are apps of their own may have different tools of one name.
    let tools = agent.every_tool().into_iter().filter(|tool| asked.approval.tool.as_ref() == Some(&tool.spec.name));
    match tools.map(|tool| Checked::edit(tool, arguments.clone())).reduce(Result::or) {
        Some(Err(failure)) => Err(Refusal::BadEdit(format!("the new `arguments` do not fit: {}", failure.error))),
        _ => Ok(()),
    }
}

/// Denies each approval whose time has run out.
fn expiries(state: &RunState, now: Duration) -> impl Iterator<Item = Record> {
    state.pending_approvals().filter(move |asked| asked.approval.has_expired(now)).map(|asked| {
        let mut ruling = Ruling::default();
        ruling.reason = Some("nobody decided in time".into());
        ruling.at = asked.approval.expires_at;
        ruling.expired = true;
        Record::Decided { id: asked.id(), ruling: ruling.into(), message: None }
    })
}

/// Nobody can reply to what they were never shown, so only what the run has listed counts.
fn listed_approvals(state: &RunState) -> Vec<String> {
    state.pending_approvals().filter(|asked| asked.listed).map(|asked| asked.approval.id.clone()).collect()
}

fn listed_questions(state: &RunState) -> Vec<String> {
    state.pending_questions().into_iter().filter(|put| put.listed).map(|put| put.question.id.clone()).collect()
}

/// Decisions that have been checked against what a run waits for.
pub struct Decisions {
    records: Vec<Record>,
    /// The large values that came with an answer.
    blobs: Vec<Blob>,
}

impl Decisions {
    /// `now` is the time since 1970. What has expired by then is denied too.
    pub fn check(decisions: &[Decision], agent: &Agent, journal: &Journal, now: Duration) -> Result<Self, Refusal> {
        // Each approval gets one decision: the last that names it, else the last that covers it, else its expiry.
        let mut replies = Vec::from_iter(expiries(journal.state(), now));
        let (named, general): (Vec<_>, Vec<_>) = decisions.iter().partition(|decision| decision.only.is_some());
        for decision in general.into_iter().chain(named) {
            replies.extend(decision.records(agent, journal.state(), now)?);
        }
        let mut settled = HashSet::new();
        let is_last = |record: &Record| match record {
            Record::Decided { id, .. } => settled.insert(id.to_string()),
            _ => true,
        };
        let mut records = Vec::from_iter(replies.into_iter().rev().filter(is_last));
        records.reverse();
        Ok(Self { records, blobs: Vec::new() })
    }

    /// A request as an answer, if one question is all that the run waits for.
    pub fn of_request(request: Accepted, message: Option<String>, journal: &Journal) -> Option<Self> {
        let [id] = listed_questions(journal.state()).try_into().ok()?;
        let (answer, blobs) =
            request.into_answer(id, message).filter(|_| listed_approvals(journal.state()).is_empty())?;
        Some(Self { records: vec![answer], blobs })
    }

    pub(crate) fn into_parts(self) -> (Vec<Record>, Vec<Blob>) {
        (self.records, self.blobs)
    }
}
