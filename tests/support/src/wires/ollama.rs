//! Ollama's own API. What the real one would drop without a word is refused here.

use serde_json::{Value, json};

use super::{Turn, list, require};
use crate::Received;
use crate::reply::halves;

pub(super) fn check(Received { body, .. }: &Received) -> Result<(), String> {
    require(!body["tools"].to_string().contains("\"$ref\""), "$ref would be lost")?;
    let fields = list(&body["tools"])
        .iter()
        .filter_map(|tool| tool["function"]["parameters"]["properties"].as_object())
        .flatten();
    require(fields.into_iter().all(|(_, field)| field.is_object()), "cannot unmarshal bool into a property")?;
    let mut calls = list(&body["messages"]).iter().flat_map(|message| list(&message["tool_calls"]));
    require(calls.all(|call| call["function"]["arguments"].is_object()), "cannot unmarshal string into arguments")
}

pub(super) fn stream(_: &Received, turn: &Turn<'_>) -> String {
    let line = |message: Value| json!({"model": "mock", "message": message, "done": false});
    let mut lines = vec![line(json!({"role": "assistant", "content": "", "thinking": "Hmm."}))];
    lines.extend(halves(turn.text).map(|half| line(json!({"role": "assistant", "content": half}))));
    lines.extend(turn.calls.iter().map(|(name, arguments)| {
        let function = json!({"name": name, "arguments": serde_json::from_str::<Value>(arguments).unwrap()});
        line(json!({"role": "assistant", "content": "", "tool_calls": [{"function": function}]}))
    }));
    let message = json!({"role": "assistant", "content": ""});
    let reason = if turn.cut_off { "length" } else { "stop" };
    lines.extend(turn.ends.then(|| {
        json!({
            "model": "mock", "message": message, "done": true, "done_reason": reason,
            "prompt_eval_count": 100, "eval_count": 10,
        })
    }));
    lines.iter().map(|line| format!("{line}\n")).collect()
}
