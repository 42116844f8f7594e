//! Tools, and the seam to whatever runs them.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::envelope::Failure;
use crate::json::items;
use crate::reminder::ReminderStore;
use crate::state::StateChange;
use crate::store::{FactStore, StateLocker};

/// The built-in tool that runs a script.
pub const RUN_PYTHON: &str = "run_python";

/// The name of the source of the tools that Terret itself provides.
pub const HARNESS: &str = "terret";

/// With a specialist's name after it, the tool that gives it a task.
pub const DELEGATE_TO: &str = "delegate_to_";

/// Whether Python forbids this as the name of a function or an argument.
pub fn is_python_keyword(name: &str) -> bool {
    const KEYWORDS: &str = "False None True and as assert async await break class continue def del elif else except \
        finally for from global if import in is lambda nonlocal not or pass raise return try while with yield";
    KEYWORDS.split(' ').any(|keyword| keyword == name)
}

/// What a tool says about itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ToolSpec {
    /// Unique in an app.
    pub name: String,
    /// What the model reads to choose this tool.
    pub description: String,
    /// A JSON Schema for the arguments.
    pub input_schema: Value,
    /// A JSON Schema that the result's data must fit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<Value>,
    /// MCP's tool annotations, such as `readOnlyHint`.
    #[serde(default)]
    pub annotations: Map<String, Value>,
}

impl ToolSpec {
    /// A tool with no output schema and no annotations.
    pub fn new(name: impl Into<String>, description: impl Into<String>, input_schema: Value) -> Self {
        let name = name.into();
        let description = description.into();
        Self { name, description, input_schema, output_schema: None, annotations: Map::new() }
    }

    /// Declares that the tool changes nothing, so that its calls may run side by side.
    #[must_use]
    pub fn read_only(mut self) -> Self {
        self.annotations.insert("readOnlyHint".into(), true.into());
        self
    }

    /// Whether the tool says that it changes nothing.
    pub fn is_read_only(&self) -> bool {
        self.hints("readOnlyHint")
    }

    /// Whether a call that may have run can safely run again.
    #[doc(hidden)]
    pub fn is_repeatable(&self) -> bool {
        self.is_read_only() || self.hints("idempotentHint")
    }

    /// The names of its arguments, in the schema's order.
    #[doc(hidden)]
    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        self.input_schema["properties"].as_object().into_iter().flat_map(|fields| fields.keys().map(String::as_str))
    }

    /// The names of the arguments that must be given.
    #[doc(hidden)]
    pub fn required(&self) -> impl Iterator<Item = &str> {
        items(&self.input_schema["required"]).iter().filter_map(Value::as_str)
    }

    fn hints(&self, annotation: &str) -> bool {
        self.annotations.get(annotation) == Some(&Value::Bool(true))
    }
}

/// What a run's caller tells its tools and policies. The model never sees it.
pub type Metadata = Arc<Map<String, Value>>;

/// The circumstances of one call into a tool or a policy.
#[derive(Clone)]
pub struct CallContext {
    /// Unique, and the same when a run resumes.
    pub id: String,
    pub agent: String,
    pub user: String,
    /// The user's, when the run began.
    pub roles: Arc<[String]>,
    pub thread: String,
    pub run: String,
    pub metadata: Metadata,
    pub state: Arc<dyn StateLocker>,
    /// Only the harness's own tools use this, and what follows.
    pub has_read_untrusted: bool,
    pub facts: Arc<dyn FactStore>,
    pub reminders: Arc<dyn ReminderStore>,
}

/// All that a call leaves behind.
pub struct ToolOutcome {
    pub result: Result<Value, Failure>,
    /// What the tool printed. It is for people, and never reaches the model.
    pub output: String,
    /// Writes that take effect only when the gate commits them with the result.
    pub state: Option<StateChange>,
    /// MCP's content blocks with the files that came beside the result, which has only a note of each.
    pub media: Vec<Value>,
}

impl From<Result<Value, Failure>> for ToolOutcome {
    fn from(result: Result<Value, Failure>) -> Self {
        Self { result, output: String::new(), state: None, media: Vec::new() }
    }
}

/// Something that a source has, and that cannot be a tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftOut {
    /// The source's own name for it.
    pub name: String,
    /// Why it cannot be one.
    pub reason: String,
}

/// The schemas of a source that may have thousands of tools, as JSON that is parsed only for the tools that are used.
///
/// They describe somebody else's service. So a result is not held to its schema, which only tells the model what to
/// expect.
pub trait Catalog {
    fn input_schema(&self, tool: &str) -> Option<&RawValue>;

    fn output_schema(&self, tool: &str) -> Option<&RawValue>;
}

/// Something that runs tools: a plugin, a closure, a remote server.
#[async_trait]
pub trait ToolSource: Send + Sync {
    /// The name under which the app knows this source.
    fn name(&self) -> &str;

    /// Under its own names for them.
    fn tools(&self) -> &[ToolSpec];

    fn left_out(&self) -> &[LeftOut] {
        &[]
    }

    /// Where there is one, the schemas that `tools` gives have only the arguments' names.
    fn catalog(&self) -> Option<&dyn Catalog> {
        None
    }

    /// Identifies the code that will run, where that can be known.
    fn digest(&self) -> Option<&str> {
        None
    }

    /// Whether it checks arguments for itself, so that a rule of a schema that cannot be read may be left to it.
    fn checks_arguments(&self) -> bool {
        false
    }

    /// Whether a tool's result has `passages`, which a model is shown whole and an answer may cite.
    fn gives_passages(&self, _tool: &str) -> bool {
        false
    }

    /// Whether it stores what the model writes, for a model to read later. Its results then vouch for nothing, and one
    /// with `"untrusted": true` in it is untrusted.
    fn keeps_the_models_words(&self) -> bool {
        false
    }

    /// Runs a tool, by the source's own name for it. Dropping the future stops the call.
    async fn call(&self, tool: &str, arguments: Value, context: CallContext) -> ToolOutcome;
}
