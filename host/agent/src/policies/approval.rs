//! The one way to wait for a person. An approval is bound to one subject, exactly as it is, and to the code that will
//! run it.

use terret_core::event::Approval;
use terret_core::ids::CallId;
use terret_core::policy::Stage;

use super::round::Screened;
use crate::context::Context;
use crate::halt::Halt;
use crate::record::{Record, SubjectKey};
use crate::state::Asked;
use crate::tools::Tool;

/// Why the subject is refused, if it is. Halts while a person has yet to answer.
pub(crate) fn settle(screened: &Screened<'_>, context: &mut Context<'_, '_>) -> Result<Option<String>, Halt> {
    if screened.refusal.is_some() {
        return Ok(screened.refusal.clone());
    }
    let is_complete =
        |asked: &Asked| screened.questions.iter().all(|question| asked.approval.message.contains(question));
    let message = match context.state().screening.last_asked(&screened.subject.key) {
        None if screened.questions.is_empty() => return Ok(None),
        None => question(screened),
        Some(asked) => match &asked.decision {
            Some((false, Some(reason))) => return Ok(Some(format!("A person denied this: {reason}"))),
            Some((false, None)) => return Ok(Some("A person denied this.".into())),
            // A policy that has come into force since has a question of its own.
            _ if !is_complete(asked) => question(screened),
            // A question that was put stands even if its policy has been removed since.
            _ if asked.binding != binding(screened) => asked.approval.message.clone(),
            Some(_) => return Ok(None),
            None => return Err(Halt::Waiting),
        },
    };
    ask(screened, message, context);
    Err(Halt::Waiting)
}

/// Puts a remote specialist's approval to a person, and gives the decision once there is one. `key` is unique to it
/// in the run.
pub(crate) fn relay(key: CallId, approval: Approval, context: &mut Context<'_, '_>) -> Option<(bool, Option<String>)> {
    let subject = SubjectKey { stage: Stage::ToolCall, call: Some(key), variable: None };
    if let Some(asked) = context.state().screening.last_asked(&subject) {
        return asked.decision.clone();
    }
    context.append_synced(Record::Asked { subject, binding: String::new(), approval });
    None
}

fn question(screened: &Screened<'_>) -> String {
    let about = screened.subject.key.variable.as_ref().map(|name| format!("About the variable `{name}`: "));
    about.unwrap_or_default() + &screened.questions.join("\n")
}

fn ask(screened: &Screened<'_>, message: String, context: &mut Context<'_, '_>) {
    let subject = screened.subject.key.clone();
    let state = context.state();
    let mut approval = Approval::default();
    approval.stage = subject.stage.as_str().into();
    approval.message = message;
    approval.call = subject.call.as_ref().map(|id| state.full_id(id).to_string());
    approval.agent = state.delegation.as_ref().map(|delegation| delegation.agent.clone());
    approval.tool = screened.value["tool"].as_str().map(str::to_owned);
    approval.arguments = screened.value.get("arguments").cloned();
    context.append_synced(Record::Asked { subject, binding: binding(screened), approval });
}

fn binding(screened: &Screened<'_>) -> String {
    let digest = screened.subject.tool.and_then(Tool::digest).unwrap_or_default();
    blake3::hash(format!("{digest} {}", screened.value).as_bytes()).to_string()
}
