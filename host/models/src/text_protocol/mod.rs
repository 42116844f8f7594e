//! Tool calls for models that have none: the tools go in the prompt, and calls are read out of the text.

pub(crate) mod parse;

use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use serde_json::json;
use terret_core::model::{ChatModel, Delta, Message, ModelError, ModelRequest, OnDelta, Reply, ToolCall};
use terret_core::tool::RUN_PYTHON;

pub(crate) struct TextProtocol(pub(crate) Arc<dyn ChatModel>);

#[async_trait]
impl ChatModel for TextProtocol {
    async fn reply(&self, request: &ModelRequest, on_delta: OnDelta<'_>) -> Result<Reply, ModelError> {
        let flattened = ModelRequest {
            system: system_prompt(request),
            messages: as_plain_turns(&request.messages),
            tools: Arc::new([]),
            ..request.clone()
        };
        if request.tools.is_empty() {
            return self.0.reply(&flattened, on_delta).await;
        }
        // Text is held back from the first sign of a call, so that users do not see the protocol.
        let streamed = Mutex::new((String::new(), false));
        let filter = |delta: Delta<'_>| {
            let (shown, holding) = &mut *streamed.lock().unwrap_or_else(PoisonError::into_inner);
            match delta {
                Delta::Text(_) if *holding => {}
                Delta::Text(text) => {
                    let end = text.find(parse::CALL_STARTS).unwrap_or(text.len());
                    *holding = end < text.len();
                    *shown += &text[..end];
                    on_delta(Delta::Text(&text[..end]));
                }
                Delta::Reasoning(_) => on_delta(delta),
                Delta::Retry(_) => {
                    (*shown, *holding) = (String::new(), false);
                    on_delta(delta);
                }
            }
        };
        let mut reply = self.0.reply(&flattened, &filter).await?;
        let (text, calls) = parse::split(&reply.text, &request.tools);
        reply.text = text;
        reply.calls.extend(calls);
        let (shown, _) = streamed.into_inner().unwrap_or_else(PoisonError::into_inner);
        on_delta(Delta::Text(reply.text.strip_prefix(&shown).unwrap_or_default()));
        Ok(reply)
    }
}

fn system_prompt(request: &ModelRequest) -> Arc<str> {
    if request.tools.is_empty() {
        return request.system.clone();
    }
    let (script, tools): (Vec<_>, Vec<_>) = request.tools.iter().partition(|tool| tool.name == RUN_PYTHON);
    let scripts = script
        .iter()
        .map(|tool| format!("\n\nA ```python block in your reply is run as a script. {}", tool.description));
    let lines = tools.iter().map(|tool| {
        json!({"name": tool.name, "description": tool.description, "parameters": tool.input_schema}).to_string()
    });
    let protocol = include_str!("prompt.txt").trim_end().replace("{tools}", &lines.collect::<Vec<_>>().join("\n"));
    format!("{}{}{protocol}", request.system, scripts.collect::<String>()).into()
}

/// Only user and assistant turns, alternating, as the strictest chat templates require.
fn as_plain_turns(messages: &[Arc<Message>]) -> Vec<Arc<Message>> {
    let mut turns: Vec<Message> = Vec::new();
    for message in messages {
        let text = match &**message {
            Message::Assistant { text, calls, .. } => {
                let calls = calls.iter().map(as_text);
                let text = format!("{text}{}", calls.collect::<String>()).trim().to_owned();
                turns.push(Message::assistant(text));
                continue;
            }
            Message::User { text } => text.clone(),
            Message::Tool { name, content, .. } => format!("Result of {name}: {content}"),
        };
        match turns.last_mut() {
            Some(Message::User { text: earlier }) => *earlier = format!("{earlier}\n\n{text}"),
            _ => turns.push(Message::User { text }),
        }
    }
    turns.into_iter().map(Arc::new).collect()
}

fn as_text(call: &ToolCall) -> String {
    let arguments = call.arguments_object();
    match arguments["code"].as_str().filter(|_| call.name == RUN_PYTHON) {
        Some(code) => format!("\n```python\n{code}\n```"),
        None => format!("\n<tool_call>{}</tool_call>", json!({"name": call.name, "arguments": arguments})),
    }
}
