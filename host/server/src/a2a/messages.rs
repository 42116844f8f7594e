//! What a message's parts mean: a request, an answer, or decisions on approvals.

use std::collections::BTreeMap;

use serde_json::Value;
use terret_agent::{Decision, Request, Task};
use terret_core::a2a::{Contents, DEPTH};
use terret_core::event::Outcome;
use terret_core::file::{self, Attachment};
use terret_core::people::Person;
use terret_core::remote::RemoteDecision;

pub(super) fn request(params: &Value, contents: Contents, attachments: Vec<Attachment>, user: &Person) -> Request {
    let message = &params["message"];
    let given = [params, message].into_iter().filter_map(|holder| holder["metadata"].as_object()).flatten();
    let mut metadata: serde_json::Map<_, _> = given.map(|(key, value)| (key.clone(), value.clone())).collect();
    metadata.shift_remove(DEPTH);
    Request {
        output_schema: metadata.shift_remove("terret/output_schema"),
        metadata,
        thread: id(message, "contextId").map(str::to_owned),
        message: id(message, "messageId").map(str::to_owned),
        variables: variables(contents.data),
        attachments,
        depth: message["metadata"][DEPTH].as_f64().unwrap_or(0.0) as u32,
        ..Request::new(Task::Answer(contents.texts.join("\n")), user.clone())
    }
}

pub(super) fn id<'a>(message: &'a Value, key: &str) -> Option<&'a str> {
    message[key].as_str().filter(|id| !id.is_empty())
}

/// Nothing, if a file is only named by its address. The server fetches nothing that a caller points it to.
pub(super) fn attachments(contents: &Contents) -> Option<Vec<Attachment>> {
    let attachment = |part: &Value| {
        // Version 0.3 has the fields inside `file`, under other names.
        let text = |new: &str, old: &str| part[new].as_str().or(part["file"][old].as_str());
        Some(Attachment {
            name: text("filename", "name").unwrap_or("file").into(),
            media_type: text("mediaType", "mimeType").map(str::to_owned),
            content: file::decode_base64(text("raw", "bytes")?).ok()?,
        })
    };
    contents.files.iter().map(attachment).collect()
}

/// A part of the form `{"variables": {…}}` names its own. Any other is `data`, `data_2` and so on.
fn variables(parts: Vec<Value>) -> BTreeMap<String, Value> {
    let mut variables = BTreeMap::new();
    let mut names = ["data".into()].into_iter().chain((2..).map(|number| format!("data_{number}")));
    for part in parts {
        match part
            .as_object()
            .filter(|fields| fields.len() == 1)
            .and_then(|fields| fields.get("variables")?.as_object())
        {
            Some(named) => variables.extend(named.clone()),
            None => variables.extend(names.next().map(|name| (name, part))),
        }
    }
    variables
}

/// Text answers the task's first question. So a yes approves only where there is none, and then only a plain one.
pub(super) fn decisions(contents: &Contents, waiting: &Outcome) -> Option<Vec<Decision>> {
    let given = contents
        .data
        .iter()
        .flat_map(|data| data["decisions"].as_array().map_or(std::slice::from_ref(data), Vec::as_slice));
    let decide = |verdict: &Value| {
        let RemoteDecision { id, approve, reason } = serde_json::from_value(verdict.clone()).ok()?;
        let decision = id.into_iter().fold(Decision::new(approve, reason), Decision::only);
        let edit = verdict.get("arguments").filter(|edit| approve && !edit.is_null());
        Some(edit.cloned().into_iter().fold(decision, Decision::arguments))
    };
    let given: Vec<_> = given.filter_map(decide).collect();
    if !given.is_empty() {
        return Some(given);
    }
    if let Some(question) = waiting.questions.first() {
        return Some(vec![Decision::answer(contents.texts.join("\n")).only(&question.id)]);
    }
    match contents.texts.concat().trim().trim_end_matches('.').to_lowercase().as_str() {
        "yes" | "approve" | "approved" => Some(vec![Decision::approve()]),
        "no" | "deny" | "denied" => Some(vec![Decision::deny()]),
        _ => None,
    }
}
