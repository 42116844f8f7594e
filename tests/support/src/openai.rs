//! OpenAI's chat completions, with the refusals that a harness can run into.

use serde_json::{Value, json};

use crate::reply::halves;

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn check_name(name: &Value) -> Result<(), String> {
    let name = name.as_str().unwrap_or_default();
    let fits = (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    if fits { Ok(()) } else { Err(format!("Invalid function name {name:?}")) }
}

pub(crate) fn check(body: &Value) -> Result<(), String> {
    if body["tools"].as_array().is_some_and(|tools| !(1..=128).contains(&tools.len())) {
        return Err("Invalid 'tools': expected 1 to 128 items".into());
    }
    for tool in list(&body["tools"]) {
        check_name(&tool["function"]["name"])?;
        if tool["function"]["parameters"]["type"] != "object" {
            return Err("schema must be a JSON Schema of 'type: \"object\"'".into());
        }
    }
    let mut open: Vec<&Value> = Vec::new();
    for message in list(&body["messages"]) {
        if message["role"] == "tool" {
            let place = open.iter().position(|id| **id == message["tool_call_id"]);
            open.remove(place.ok_or("a 'tool' message must answer a preceding 'tool_calls'")?);
        } else if !open.is_empty() {
            break;
        }
        for call in list(&message["tool_calls"]) {
            check_name(&call["function"]["name"])?;
            let arguments = call["function"]["arguments"].as_str().unwrap_or_default();
            serde_json::from_str::<Value>(arguments).map_err(|_| "tool call arguments must be JSON")?;
            open.push(&call["id"]);
        }
    }
    if open.is_empty() { Ok(()) } else { Err(format!("tool_call_ids did not have response messages: {open:?}")) }
}

/// Without a `finish` reason, the stream breaks off.
pub(crate) fn stream(text: &str, calls: &[(String, String)], finish: Option<&str>) -> String {
    let chunk = |choices: Value| json!({"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "mock", "choices": choices});
    let delta = |delta: Value| chunk(json!([{"index": 0, "delta": delta, "finish_reason": null}]));
    let mut chunks = halves(text).map(|half| delta(json!({"role": "assistant", "content": half}))).to_vec();
    for (index, (name, arguments)) in calls.iter().enumerate() {
        // The same ids in every reply, as many servers give.
        let opening = json!({"index": index, "id": format!("id{index}"), "type": "function", "function": {"name": name, "arguments": ""}});
        chunks.push(delta(json!({"tool_calls": [opening]})));
        chunks.extend(
            halves(arguments)
                .map(|half| delta(json!({"tool_calls": [{"index": index, "function": {"arguments": half}}]}))),
        );
    }
    if let Some(reason) = finish {
        chunks.push(chunk(json!([{"index": 0, "delta": {}, "finish_reason": reason}])));
        let mut usage = chunk(json!([]));
        usage["usage"] = json!({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110});
        chunks.push(usage);
    }
    chunks.iter().map(|chunk| format!("data: {chunk}\n\n")).chain(finish.map(|_| "data: [DONE]\n\n".into())).collect()
}
