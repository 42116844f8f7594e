//! Tools as Python functions. The model replies with one block, which becomes a call of `run_python`.

mod fence;
mod signatures;

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::json;
use terret_core::model::{
    ChatModel, Framing, Message, ModelError, ModelRequest, OnDelta, Protocol, Purpose, Reply, ToolCall, split_date,
};
use terret_core::tool::{RUN_PYTHON, ToolSpec};

use crate::marked_calls;
use crate::plain_turns::{Curtain, flatten};

pub(crate) const NAME: &str = "code";
const PROMPT: &str = include_str!("prompt.txt");
/// Turns of a made-up conversation, the user's first, with a line of dashes between them.
const EXAMPLE: &str = include_str!("example.txt");

pub(crate) struct CodeProtocol(pub(crate) Arc<dyn ChatModel>);

#[async_trait]
impl ChatModel for CodeProtocol {
    async fn reply(&self, request: &ModelRequest, on_delta: OnDelta<'_>) -> Result<Reply, ModelError> {
        // A small model that plans before it has seen any data invents calls and keys, and its blocks then copy them.
        // An empty reply is no plan, so the run begins with its first block.
        if request.purpose == Purpose::Plan {
            return Ok(Reply::default());
        }
        let has_blocks = request.tools.iter().any(|tool| tool.name == RUN_PYTHON);
        let mut framing = Framing { protocol: NAME.into(), system: request.system.clone(), example: Vec::new() };
        if has_blocks {
            framing.system = format!("{}\n\n{}", request.system, PROMPT.trim_end()).into();
            framing.example = example(&request.functions);
        }
        let mut flattened = ModelRequest {
            system: framing.system.clone(),
            messages: turns(&framing.example, &request.messages),
            tools: Arc::new([]),
            ..request.clone()
        };
        let framing = Some(framing);
        if !has_blocks {
            return Ok(Reply { framing, ..self.0.reply(&flattened, on_delta).await? });
        }
        flattened.ends_at =
            Some(|text| fence::first_block(text).filter(|block| block.is_closed).map(|block| block.end));

        let curtain = Curtain::new(&['`', '<'], on_delta);
        let mut reply = self.0.reply(&flattened, &|delta| curtain.pass(delta)).await?;
        read_block(&mut reply, request);
        curtain.finish(&reply.text);
        Ok(Reply { protocol: Some(Protocol::Code), framing, ..reply })
    }
}

/// The example ends with the user's word that it is over, which then leads in to the real request.
pub(crate) fn turns(example: &[Arc<Message>], history: &[Arc<Message>]) -> Vec<Arc<Message>> {
    let all: Vec<_> = example.iter().cloned().chain(history.iter().map(date_first)).collect();
    flatten(&all, as_block, as_output)
}

/// A small model works on the last thing that it read, so that must be the request.
fn date_first(message: &Arc<Message>) -> Arc<Message> {
    match &**message {
        Message::User { text, images } if let Some((request, date)) = split_date(text) => {
            Arc::new(Message::User { text: format!("{date}\n\n{request}"), images: images.clone() })
        }
        _ => message.clone(),
    }
}

/// The real functions come after the example, since a small model chooses badly among those that are far back.
fn example(functions: &[ToolSpec]) -> Vec<Arc<Message>> {
    let definitions: Vec<_> = functions.iter().map(signatures::definition).collect();
    let turns = EXAMPLE.split("\n---\n").enumerate().map(|(place, text)| match place % 2 {
        0 => Message::user(text.trim().replace("{functions}", &definitions.join("\n\n"))),
        _ => Message::assistant(text.trim()),
    });
    turns.map(Arc::new).collect()
}

/// Text after the block is dropped. It was written without the output, so it is usually an invented one.
fn read_block(reply: &mut Reply, request: &ModelRequest) {
    let text = std::mem::take(&mut reply.text);
    let (before, code) = match fence::first_block(&text) {
        Some(block) if block.is_closed || !reply.cut_off => (&text[..block.start], block.code.to_owned()),
        None if fence::is_bare_answer(&text) && !reply.cut_off => ("", text.trim().to_owned()),
        // Models that were trained on function calls fall back on them.
        None if !reply.cut_off => {
            let callable = [&request.tools[..], &request.functions].concat();
            let (before, calls) = marked_calls::find(&text, &callable).unwrap_or((text, Vec::new()));
            reply.text = before;
            reply.calls.extend(calls);
            return;
        }
        _ => return reply.text = text,
    };
    reply.text = before.trim_end().to_owned();
    reply.cut_off = false;
    let arguments = json!({"code": code}).to_string();
    reply.calls = vec![ToolCall { id: String::new(), name: RUN_PYTHON.into(), arguments }];
}

/// A call from a turn under another protocol is shown as the block that would have made it.
fn as_block(call: &ToolCall) -> String {
    let arguments = call.arguments_object();
    let code = match arguments["code"].as_str().filter(|_| call.name == RUN_PYTHON) {
        Some(code) => code.to_owned(),
        None => signatures::call(&call.name, &arguments),
    };
    let fence = fence::around(&code);
    format!("\n{fence}python\n{code}\n{fence}")
}

/// A block's report is ready to be shown. Any other result is an envelope.
fn as_output(_tool: &str, content: &str) -> String {
    if content.starts_with('{') { format!("Output:\n{content}") } else { content.to_owned() }
}
