//! Any reply is text and calls, and its text is how it began.

#![no_main]

#[path = "../../host/models/src/text_protocol/markup.rs"]
mod markup;
#[path = "../../host/models/src/text_protocol/parse.rs"]
mod parse;

use terret_core::tool::{RUN_PYTHON, ToolSpec};

libfuzzer_sys::fuzz_target!(|reply: &str| {
    let tools = ["add", RUN_PYTHON].map(|name| ToolSpec::new(name, "", serde_json::Value::Null));
    let (text, calls) = parse::split(reply, &tools);
    assert!(reply.starts_with(&text) && (!calls.is_empty() || text == reply));
    assert!(calls.iter().all(|call| call.arguments_object().is_object()));
});
