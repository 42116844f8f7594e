//! The one way to wait for a person. An approval is bound to one subject, exactly as it is, and to the code that will
//! run it.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use terret_core::approvals::Ruling;
use terret_core::event::Approval;
use terret_core::ids::CallId;
use terret_core::policy::{Stage, Terms};

use super::round::Screened;
use crate::context::Context;
use crate::halt::Halt;
use crate::record::{Record, SubjectKey};
use crate::state::Asked;
use crate::tools::Tool;
use crate::untrusted::Inquiry;

/// Why the subject is refused, if it is. Halts while a person has yet to answer.
pub(crate) fn settle<'a>(screened: &Screened<'a>, context: &mut Context<'_, 'a>) -> Result<Option<String>, Halt> {
    if screened.refusal.is_some() {
        return Ok(screened.refusal.clone());
    }
    let questions = questions(screened, context);
    let approvers = approvers(&questions);
    let is_complete = |asked: &Asked| {
        questions.iter().all(|(question, _)| asked.approval.message.contains(question))
            && approvers.iter().all(|roles| asked.approval.approvers.contains(roles))
    };
    let mut approval = Approval::default();
    (approval.message, approval.approvers) = match context.state().screening.last_asked(&screened.subject.key) {
        None if questions.is_empty() => return Ok(None),
        None => (message(screened, &questions), approvers),
        Some(asked) => match &asked.ruling {
            Some(ruling) if !ruling.approved => return Ok(Some(denial(ruling))),
            // A policy that has come into force since has a question of its own.
            _ if !is_complete(asked) => (message(screened, &questions), approvers),
            // A question that was put stands even if its policy has been removed since.
            _ if !covers(asked, screened) => (asked.approval.message.clone(), asked.approval.approvers.clone()),
            Some(_) => return Ok(None),
            None => return Err(Halt::Waiting),
        },
    };
    let patience = questions.iter().filter_map(|(_, terms)| terms.expires).min();
    approval.expires_at = patience.map(|patience| context.now_millis() + patience.as_millis() as i64);
    ask(screened, approval, context);
    Err(Halt::Waiting)
}

/// What the guard must find out about a call that its policies have passed.
///
/// A call that a person has been asked about keeps the reasons that they were given. What the thread has read since
/// cannot have shaped it.
pub(crate) fn inquiry(screened: &mut Screened<'_>, tool: &Tool, context: &Context<'_, '_>) -> Option<Inquiry> {
    let guard = context.guard().filter(|_| screened.refusal.is_none())?;
    let asked = context.state().screening.last_asked(&screened.subject.key).filter(|asked| covers(asked, screened));
    match asked.map(|asked| &asked.approval.untrusted) {
        Some(reasons) if !reasons.is_empty() || context.is_sorted_by_guard() => {
            screened.untrusted.clone_from(reasons);
            None
        }
        _ => Inquiry::open(guard, tool, &screened.value["arguments"], context),
    }
}

/// Those of the policies, and then the guard's.
fn questions<'a>(screened: &Screened<'a>, context: &Context<'_, 'a>) -> Vec<(String, &'a Terms)> {
    let terms = context.guard().filter(|_| !screened.untrusted.is_empty()).into_iter().flat_map(|guard| &guard.terms);
    // Its reasons are given once, however many tables have a say in who decides.
    let reasons = std::iter::once(screened.untrusted.join(" ")).chain(std::iter::repeat(String::new()));
    screened.questions.iter().cloned().chain(reasons.zip(terms)).collect()
}

fn denial(ruling: &Ruling) -> String {
    match &ruling.reason {
        _ if ruling.expired => "Nobody approved this in time, so it was denied.".into(),
        Some(reason) => format!("A person denied this: {reason}"),
        None => "A person denied this.".into(),
    }
}

/// The list of roles of each policy that asks, and names any.
fn approvers(questions: &[(String, &Terms)]) -> Vec<Vec<String>> {
    let lists = questions.iter().map(|(_, terms)| terms.approvers.clone());
    Vec::from_iter(BTreeSet::from_iter(lists.filter(|roles| !roles.is_empty())))
}

/// Whether the person was asked about just this. One who edits a call approves what they wrote, for the code that they
/// were asked about.
fn covers(asked: &Asked, screened: &Screened<'_>) -> bool {
    if asked.ruling.as_ref().is_none_or(|ruling| ruling.new_arguments.is_none()) {
        return asked.binding == binding(screened, &screened.value);
    }
    let as_asked = json!({"tool": asked.approval.tool, "arguments": asked.approval.arguments});
    !screened.was_replaced && asked.binding == binding(screened, &as_asked)
}

/// Puts a remote specialist's approval to a person, and gives the decision once there is one. `key` is unique to it
/// in the run.
pub(crate) fn relay(key: CallId, approval: Approval, context: &mut Context<'_, '_>) -> Option<(bool, Option<String>)> {
    let subject = SubjectKey { stage: Stage::ToolCall, call: Some(key), variable: None };
    if let Some(asked) = context.state().screening.last_asked(&subject) {
        return asked.ruling.as_ref().map(|ruling| (ruling.approved, ruling.reason.clone()));
    }
    context.append_synced(Record::Asked { subject, binding: String::new(), approval, at: Some(context.now_millis()) });
    None
}

fn message(screened: &Screened<'_>, questions: &[(String, &Terms)]) -> String {
    let about = screened.subject.key.variable.as_ref().map(|name| format!("About the variable `{name}`: "));
    let texts = questions.iter().map(|(question, _)| question.as_str()).filter(|question| !question.is_empty());
    about.unwrap_or_default() + &Vec::from_iter(texts).join("\n")
}

fn ask(screened: &Screened<'_>, mut approval: Approval, context: &mut Context<'_, '_>) {
    let subject = screened.subject.key.clone();
    let state = context.state();
    let now = context.now_millis();
    approval.untrusted.clone_from(&screened.untrusted);
    approval.stage = subject.stage.as_str().into();
    approval.call = subject.call.as_ref().map(|id| state.full_id(id).to_string());
    approval.agent = state.specialist_name().map(str::to_owned);
    approval.tool = screened.value["tool"].as_str().map(str::to_owned);
    approval.arguments = screened.value.get("arguments").cloned();
    context.append_synced(Record::Asked {
        subject,
        binding: binding(screened, &screened.value),
        approval,
        at: Some(now),
    });
}

fn binding(screened: &Screened<'_>, value: &Value) -> String {
    let digest = screened.subject.tool.and_then(Tool::digest).unwrap_or_default();
    blake3::hash(format!("{digest} {value}").as_bytes()).to_string()
}
