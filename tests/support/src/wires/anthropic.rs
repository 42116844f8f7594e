//! Anthropic's Messages API. It always thinks, and signs that against all that came before.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use super::{Turn, check_name, check_tool, list, named_events, require};
use crate::Received;
use crate::reply::halves;

fn signature(body: &Value, messages: usize) -> String {
    let prefix = json!([body["system"], body["tools"], list(&body["messages"])[..messages]]).to_string();
    let mut hasher = DefaultHasher::new();
    prefix.replace(r#","cache_control":{"type":"ephemeral"}"#, "").hash(&mut hasher);
    hasher.finish().to_string()
}

pub(super) fn check(request: &Received) -> Result<(), String> {
    let body = &request.body;
    require(
        !request.header("anthropic-version").is_empty() && body["max_tokens"].is_u64(),
        "anthropic-version and max_tokens are required",
    )?;
    require(
        body.get("temperature").is_none() && request.text.matches("\"cache_control\"").count() <= 4,
        "invalid parameter",
    )?;
    list(&body["tools"]).iter().try_for_each(|tool| check_tool(&tool["name"], &tool["input_schema"]))?;
    let mut open = Vec::new();
    for (place, message) in list(&body["messages"]).iter().enumerate() {
        let blocks = list(&message["content"]);
        require(message["role"] == ["user", "assistant"][place % 2], "roles must alternate")?;
        let results =
            blocks.iter().take_while(|block| block["type"] == "tool_result").map(|block| &block["tool_use_id"]);
        require(results.eq(open.drain(..)), "each tool_use needs its tool_result first in the next message")?;
        for block in blocks {
            match block["type"].as_str().unwrap_or_default() {
                "text" => require(block["text"] != "", "text blocks must not be empty")?,
                "thinking" => {
                    require(block["signature"] == signature(body, place), "invalid signature in thinking block")?
                }
                "tool_use" => {
                    check_name(&block["id"]).and(require(block["input"].is_object(), "input must be an object"))?;
                    open.push(&block["id"]);
                }
                _ => {}
            }
        }
    }
    require(open.is_empty(), "tool_use ids were found without tool_result blocks")
}

pub(super) fn stream(Received { body, .. }: &Received, turn: &Turn<'_>) -> String {
    let signed = json!({"type": "signature_delta", "signature": signature(body, list(&body["messages"]).len())});
    let mut blocks = vec![
        (
            json!({"type": "thinking", "thinking": "", "signature": ""}),
            [json!({"type": "thinking_delta", "thinking": "Hmm."}), signed],
        ),
        (
            json!({"type": "text", "text": ""}),
            halves(turn.text).map(|half| json!({"type": "text_delta", "text": half})),
        ),
    ];
    blocks.extend(turn.calls.iter().zip(0..).map(|((name, arguments), n)| {
        // A call with no arguments streams none.
        let pieces = halves(if arguments == "{}" { "" } else { arguments })
            .map(|half| json!({"type": "input_json_delta", "partial_json": half}));
        (json!({"type": "tool_use", "id": format!("toolu_{n}"), "name": name, "input": {}}), pieces)
    }));
    let usage = json!({
        "input_tokens": 10, "cache_read_input_tokens": 70, "cache_creation_input_tokens": 20,
        "output_tokens": 1,
    });
    let message =
        json!({"id": "msg", "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage});
    let mut events = vec![json!({"type": "message_start", "message": message}), json!({"type": "ping"})];
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.extend(deltas.map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let whole = if turn.calls.is_empty() { "end_turn" } else { "tool_use" };
    events.push(json!({
        "type": "message_delta",
        "delta": {"stop_reason": if turn.cut_off { "max_tokens" } else { whole }},
        "usage": {"output_tokens": 10},
    }));
    events.extend(turn.ends.then(|| json!({"type": "message_stop"})));
    named_events(&events)
}
