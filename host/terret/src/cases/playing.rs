//! Plays a case's turns, in the part of the person: it asks, decides and answers.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use terret_core::ids::RunId;
use terret_core::json::to_text;
use terret_core::model::{ChatModel, ModelError, ModelRequest, OnDelta, Purpose, Reply};
use terret_core::text::did_you_mean;

use super::TestCase;
use super::expectations::{Expected, Happened};
use super::file::{Approve, CaseFile};
use crate::{Agent, Approval, Decision, Envelope, Error, ErrorKind, EventKind, Outcome, Request, Status};

const THREAD: &str = "test";

impl TestCase {
    pub(super) async fn play(&self, agent: &Agent) -> Result<Vec<String>, Error> {
        let mut model = agent.model()?;
        let numbered = Arc::new(Numbered { model: model.chat, counts: Mutex::default() });
        model.chat = numbered.clone();
        let agent = agent.with_model(model);
        let turns = self.file.turns();
        let mut shortfalls = Vec::new();
        for (turn, number) in turns.iter().zip(1..) {
            let happened = match self.play_turn(turn, number, &agent, &numbered).await {
                // An earlier turn that fell short may have left the thread waiting.
                Err(_) if !shortfalls.is_empty() => break,
                happened => happened?,
            };
            let label = if turns.len() > 1 { format!("turn {number}: ") } else { String::new() };
            let own = turn.expect.as_ref().unwrap_or(&Expected::default()).shortfalls(&happened);
            shortfalls.extend(own.into_iter().map(|shortfall| format!("{label}{shortfall}")));
        }
        Ok(shortfalls)
    }

    async fn play_turn(
        &self,
        turn: &CaseFile,
        number: usize,
        agent: &Agent,
        model: &Numbered,
    ) -> Result<Happened, Error> {
        let mut request = self.request(turn, agent)?;
        // A plugin may put its call's id into a request, which a replay must then find.
        request.0.run = Some(RunId::new(format!("run_test_{number}")));
        let mut person = Person {
            approve: turn.approve.as_ref().or(self.file.approve.as_ref()),
            decided: 0,
            answers: &turn.answers,
        };
        let mut run = agent.start(request);
        let mut events = Vec::new();
        loop {
            while let Some(event) = run.next_event().await {
                events.push(event.kind);
            }
            let outcome = run.outcome().await?;
            let decisions = person.replies_to(&outcome);
            if decisions.is_empty() {
                // The next turn may answer a question, and so go on with this run.
                if outcome.status != Status::Waiting {
                    model.end_run();
                }
                events.retain(|event| !matches!(event, EventKind::TextDelta { .. }));
                replace_previews(&mut events, agent, &outcome.run).await?;
                return Ok(Happened { outcome, events });
            }
            run = agent.decide(&outcome.run, decisions);
        }
    }

    fn request(&self, turn: &CaseFile, agent: &Agent) -> Result<Request, Error> {
        let case = &self.file;
        let mut request = match (&turn.schedule, &turn.webhook) {
            (Some(name), _) => agent.schedule_request(name)?,
            (_, Some(name)) => webhook_request(name, turn, agent)?,
            _ => Request::new(turn.request.clone().unwrap_or_default()).thread(THREAD),
        };
        for (name, file) in &turn.variables {
            request = request.variable_from_file(name, self.beside(file))?;
        }
        request = turn.attachments.iter().try_fold(request, |request, file| request.attach_file(self.beside(file)))?;
        if let Some(file) = &turn.schema {
            request = request.output_schema_from_file(self.beside(file))?;
        }
        if let Some(user) = turn.user.as_ref().or(case.user.as_ref()) {
            request = request.user(user);
        }
        if let Some(thread) = turn.thread.as_ref().or(case.thread.as_ref()) {
            request = request.thread(thread);
        }
        request.0.mode = turn.mode.or(case.mode);
        request.0.metadata = turn.metadata.as_ref().or(case.metadata.as_ref()).cloned().unwrap_or_default();
        Ok(request)
    }
}

/// An event has only a preview of a large result, and a case may expect any part of it.
async fn replace_previews(events: &mut [EventKind], agent: &Agent, run: &str) -> Result<(), Error> {
    for event in events {
        if let EventKind::ToolResult { result: Envelope::Ok(data), reference: Some(reference), .. } = event {
            *data = agent.history().value(run, reference).await?;
        }
    }
    Ok(())
}

fn webhook_request(name: &str, turn: &CaseFile, agent: &Agent) -> Result<Request, Error> {
    let triggers = &agent.triggers;
    let Some(webhook) = triggers.webhooks.get(name) else {
        let guess = did_you_mean(name, triggers.webhooks.keys().map(String::as_str));
        return Err(Error::new(ErrorKind::NotFound, format!("the app has no webhook `{name}`{guess}")));
    };
    let body = turn.event.as_ref().map(to_text).unwrap_or_default();
    Ok(Request(webhook.request(&triggers.app, None, &Default::default(), &body)))
}

struct Person<'a> {
    approve: Option<&'a Approve>,
    decided: usize,
    /// Those that are left.
    answers: &'a [String],
}

impl Person<'_> {
    fn replies_to(&mut self, outcome: &Outcome) -> Vec<Decision> {
        let mut decisions = Vec::from_iter(outcome.approvals.iter().filter_map(|approval| self.decide(approval)));
        for question in &outcome.questions {
            decisions.extend(self.answers.split_off_first().map(|answer| Decision::answer(answer).only(&question.id)));
        }
        decisions
    }

    fn decide(&mut self, approval: &Approval) -> Option<Decision> {
        let approves = match self.approve? {
            Approve::All(approves) => approves,
            Approve::InOrder(decisions) => decisions.get(self.decided)?,
            Approve::ByTool(decisions) => decisions.get(approval.tool.as_ref().unwrap_or(&approval.stage))?,
        };
        self.decided += 1;
        Some(Decision::new(*approves, None).only(&approval.id))
    }
}

/// Numbers a model's replies through all the runs of a case, so that one recording holds them in order.
struct Numbered {
    model: Arc<dyn ChatModel>,
    counts: Mutex<HashMap<(String, Purpose), Count>>,
}

#[derive(Default)]
struct Count {
    in_earlier_runs: usize,
    in_this_run: usize,
}

impl Numbered {
    fn counts(&self) -> MutexGuard<'_, HashMap<(String, Purpose), Count>> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn end_run(&self) {
        self.counts().values_mut().for_each(|count| count.in_earlier_runs += std::mem::take(&mut count.in_this_run));
    }
}

#[async_trait]
impl ChatModel for Numbered {
    async fn reply(&self, request: &ModelRequest, on_delta: OnDelta<'_>) -> Result<Reply, ModelError> {
        let key = (request.agent.clone(), request.purpose);
        let earlier = self.counts().get(&key).map_or(0, |count| count.in_earlier_runs);
        let reply = self
            .model
            .reply(&ModelRequest { position: earlier + request.position, ..request.clone() }, on_delta)
            .await?;
        self.counts().entry(key).or_default().in_this_run = request.position + 1;
        Ok(reply)
    }
}
