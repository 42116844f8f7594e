//! OpenAI's Responses API.

use serde_json::{Value, json};

use super::{Turn, check_tool, list, named_events, require};
use crate::Received;
use crate::reply::halves;

pub(super) fn check(Received { body, .. }: &Received) -> Result<(), String> {
    require(body.get("messages").is_none() && body.get("max_tokens").is_none(), "unknown parameter")?;
    list(&body["tools"]).iter().try_for_each(|tool| check_tool(&tool["name"], &tool["parameters"]))?;
    let of_type = |kind: &'static str| list(&body["input"]).iter().filter(move |item| item["type"] == kind);
    require(
        of_type("reasoning").all(|item| item["encrypted_content"] == "sealed" && item["summary"].is_array()),
        "invalid reasoning item",
    )?;
    require(
        of_type("function_call")
            .map(|item| &item["call_id"])
            .eq(of_type("function_call_output").map(|item| &item["call_id"])),
        "no tool output found",
    )
}

pub(super) fn stream(_: &Received, turn: &Turn<'_>) -> String {
    let response = |status: &str| {
        let usage = json!({"input_tokens": 100, "output_tokens": 10, "total_tokens": 110});
        json!({
            "id": "resp", "object": "response", "created_at": 1, "model": "mock", "status": status,
            "output": [], "usage": usage,
        })
    };
    let mut events = vec![json!({"type": "response.created", "response": response("in_progress")})];
    events.extend(halves(turn.text).map(|half| {
        json!({
            "type": "response.output_text.delta", "item_id": "m", "output_index": 0, "content_index": 0,
            "delta": half,
        })
    }));
    let reasoning = json!({"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": "sealed"});
    let calls = turn.calls.iter().zip(0..).map(|((name, arguments), n)| {
        json!({
            "type": "function_call", "call_id": format!("id{n}"), "name": name, "arguments": arguments,
        })
    });
    let items: Vec<Value> = [reasoning].into_iter().chain(calls).collect();
    events.extend(
        items
            .iter()
            .zip(1..)
            .map(|(item, index)| json!({"type": "response.output_item.done", "output_index": index, "item": item})),
    );
    let status = if turn.cut_off { "incomplete" } else { "completed" };
    events.extend(turn.ends.then(|| json!({"type": format!("response.{status}"), "response": response(status)})));
    named_events(&events)
}
