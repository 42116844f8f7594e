//! Takes from a policy's replacement only what it may change at its stage, and holds that to the usual rules.

use serde_json::{Value, json};
use terret_core::envelope::Envelope;
use terret_core::json::to_text;
use terret_core::policy::Stage;

use crate::gate::checked::Checked;
use crate::tools::Tool;

/// The subject as the replacement leaves it, or why that is not valid.
pub(super) fn vet(stage: Stage, tool: Option<&Tool>, old: &Value, mut new: Value) -> Result<Value, String> {
    let mut vetted = old.clone();
    let mut take = |key: &str| new.get_mut(key).map(Value::take);
    match (stage, tool) {
        (Stage::ToolCall, Some(tool)) => {
            let arguments = take("arguments").ok_or("it has no `arguments`")?;
            vetted["arguments"] = Checked::edit(tool, arguments).map_err(|failure| failure.error)?;
        }
        (Stage::ToolCall | Stage::ToolResult, _) => {
            vetted["result"] =
                take("result").and_then(Envelope::from_json).ok_or("its `result` is not an envelope")?.into_json();
        }
        (Stage::Input | Stage::Answer, _) => {
            let text = take("text");
            let value = take("value").filter(|_| stage == Stage::Answer);
            // Text and value say one thing. Whichever changed is the truth, or the other would leak.
            vetted = match value.filter(|value| Some(value) != old.get("value") || text.as_ref() == old.get("text")) {
                Some(value) => json!({"text": to_text(&value), "value": value}),
                None => json!({"text": text.filter(Value::is_string).ok_or("it has no `text`")?}),
            };
            if let Some(name) = old.get("variable") {
                vetted["variable"] = name.clone();
            }
        }
    }
    Ok(vetted)
}
