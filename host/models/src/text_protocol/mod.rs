//! Tool calls for models that have none: the tools go in the prompt, and calls are read out of the text.

pub(crate) mod markup;
pub(crate) mod parse;

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::json;
use terret_core::model::{ChatModel, Framing, Message, ModelError, ModelRequest, OnDelta, Reply, ToolCall};
use terret_core::tool::RUN_PYTHON;

use crate::plain_turns::{Curtain, flatten};

pub(crate) const NAME: &str = "text";

pub(crate) struct TextProtocol(pub(crate) Arc<dyn ChatModel>);

#[async_trait]
impl ChatModel for TextProtocol {
    async fn reply(&self, request: &ModelRequest, on_delta: OnDelta<'_>) -> Result<Reply, ModelError> {
        let flattened = ModelRequest {
            system: system_prompt(request),
            messages: turns(&request.messages),
            tools: Arc::new([]),
            ..request.clone()
        };
        let framing = Some(Framing { protocol: NAME.into(), system: flattened.system.clone(), example: Vec::new() });
        if request.tools.is_empty() {
            return Ok(Reply { framing, ..self.0.reply(&flattened, on_delta).await? });
        }
        let curtain = Curtain::new(&parse::CALL_STARTS, on_delta);
        let mut reply = self.0.reply(&flattened, &|delta| curtain.pass(delta)).await?;
        let (text, calls) = parse::split(&reply.text, &request.tools);
        reply.text = text;
        reply.calls.extend(calls);
        curtain.finish(&reply.text);
        Ok(Reply { framing, ..reply })
    }
}

pub(crate) fn turns(history: &[Arc<Message>]) -> Vec<Arc<Message>> {
    flatten(history, as_text, |name, content| format!("Result of {name}: {content}"))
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

fn as_text(call: &ToolCall) -> String {
    let arguments = call.arguments_object();
    match arguments["code"].as_str().filter(|_| call.name == RUN_PYTHON) {
        Some(code) => format!("\n```python\n{code}\n```"),
        None => format!("\n<tool_call>{}</tool_call>", json!({"name": call.name, "arguments": arguments})),
    }
}
