//! All that is kept of a description. The large parts stay JSON text until their operation is used, so that a thousand
//! operations load quickly.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use terret_core::tool::{LeftOut, ToolSpec};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Listing {
    pub(crate) operations: Vec<Operation>,
    pub(crate) left_out: Vec<LeftOut>,
    /// Those of all the operations, usable or not.
    pub(crate) routes: Vec<Route>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Route {
    /// In upper case.
    pub(crate) method: String,
    /// Such as `/orders/{id}`.
    pub(crate) path: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Operation {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) route: Route,
    /// The description's own choice, which may be no whole address.
    pub(crate) server: String,
    /// Each name, and whether it is required.
    pub(crate) arguments: Vec<(String, bool)>,
    pub(crate) input_schema: Box<RawValue>,
    pub(crate) output_schema: Option<Box<RawValue>>,
    /// A `Template`.
    pub(crate) template: Box<RawValue>,
}

impl Operation {
    pub(crate) fn is_read_only(&self) -> bool {
        matches!(self.route.method.as_str(), "GET" | "HEAD")
    }

    pub(crate) fn outline(&self) -> ToolSpec {
        let properties = Map::from_iter(self.arguments.iter().map(|(name, _)| (name.clone(), Value::Bool(true))));
        let required = self.arguments.iter().filter(|(_, is_required)| *is_required).map(|(name, _)| json!(name));
        let schema = Value::from_iter([("properties", Value::from(properties)), ("required", required.collect())]);
        let mut spec = ToolSpec::new(&self.name, &self.description, schema);
        if self.route.method == "DELETE" {
            spec.annotations.insert("destructiveHint".into(), true.into());
        }
        if self.is_read_only() { spec.read_only() } else { spec }
    }
}
