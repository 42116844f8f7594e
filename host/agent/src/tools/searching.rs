//! Which tools are searched for and not offered, and how those that a search finds are shown.

use serde_json::{Value, json};
use terret_core::text::clip;
use terret_core::tool::ToolSpec;

use super::builtin::MOST_OFFERED;
use super::sketch::{Subject, sketch};
use super::tool::Tool;

/// What APIs' operations may take of every request. A few of them can have more schema than a model can read.
const OFFERED_BYTES: usize = 32 * 1024;
/// About what they may take of one search's result.
const FOUND_BYTES: usize = 10_000;
const SUMMARY_CHARACTERS: usize = 200;
const SMALLEST_SKETCH: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Searched {
    Nothing,
    /// The APIs' operations. The app's other tools are few, and are still offered.
    Operations,
    Everything,
}

impl Searched {
    pub(super) fn among(tools: &[Tool]) -> Self {
        let operations = Vec::from_iter(tools.iter().filter_map(Tool::catalog_bytes));
        if tools.len() - operations.len() > MOST_OFFERED {
            Self::Everything
        } else if tools.len() > MOST_OFFERED || operations.iter().sum::<usize>() > OFFERED_BYTES {
            Self::Operations
        } else {
            Self::Nothing
        }
    }

    pub(super) fn includes(self, tool: &Tool) -> bool {
        match self {
            Self::Nothing => false,
            Self::Operations => tool.is_from_catalog(),
            Self::Everything => !tool.comes_with_terret(),
        }
    }
}

/// The best come first, and may each take half of the room that is left. A larger operation is only sketched.
pub(super) fn cards<'a>(found: impl Iterator<Item = &'a Tool>) -> Value {
    let mut room = FOUND_BYTES;
    let card = |tool: &Tool| {
        let ToolSpec { name, description, input_schema, .. } = tool.offer();
        // Every protocol takes an operation's Python name, and a model that is shown two uses the first.
        let name = if tool.is_from_catalog() { tool.script_name.clone() } else { name };
        let mut card = json!({"name": name, "description": description, "input_schema": input_schema});
        if tool.is_from_catalog() && card.to_string().len() > room / 2 {
            let summary = clip(description.lines().next().unwrap_or_default(), SUMMARY_CHARACTERS);
            let arguments = sketch(&input_schema, SMALLEST_SKETCH.max(room / 3), Subject::Arguments);
            card = json!({"name": name, "description": summary, "arguments": arguments});
        }
        room = room.saturating_sub(card.to_string().len());
        card
    };
    found.map(card).collect()
}
