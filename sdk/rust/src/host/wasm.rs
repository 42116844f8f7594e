//! The real host, through the WIT interface.

#[path = "outbound.rs"]
mod outbound;

use bindings::exports::terret::plugin::tools;
pub(crate) use bindings::terret::plugin::call::context;
pub(crate) use bindings::terret::plugin::state::{get, keys, remove};
use bindings::terret::plugin::{state, types};
pub(crate) use outbound::send;
use serde_json::Value;

use crate::Failure;
use crate::registry::Tool;

mod bindings {
    wit_bindgen::generate!({ path: "wit", world: "tool-plugin" });
}

pub(crate) fn set(key: &str, json: &str) -> Result<(), Failure> {
    state::set(key, json).map_err(|failure| Failure::new(failure.code, failure.error))
}

struct Registered;

bindings::export!(Registered with_types_in bindings);

impl tools::Guest for Registered {
    fn list_tools() -> Vec<tools::Tool> {
        let mut registered: Vec<_> = inventory::iter::<Tool>().collect();
        registered.sort_by_key(|tool| tool.place);
        let describe = |tool: &Tool| tools::Tool {
            name: tool.name.into(),
            description: tool.description.into(),
            input_schema: (tool.input_schema)(),
            output_schema: (tool.output_schema)(),
            annotations: tool.hints.iter().map(|hint| (*hint, true)).collect::<Value>().to_string(),
        };
        registered.into_iter().map(describe).collect()
    }

    fn call_tool(name: String, arguments: String) -> Result<String, types::Failure> {
        let result = match inventory::iter::<Tool>().find(|tool| tool.name == name) {
            Some(tool) => (tool.call)(&arguments),
            None => Err(Failure::new("unknown_tool", format!("There is no tool named `{name}`."))),
        };
        result.map_err(|Failure { code, error }| types::Failure { code, error })
    }
}
