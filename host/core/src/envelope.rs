//! The one shape in which the outcome of a call reaches the planner.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};

use crate::text::clip;

/// The failure codes that the host gives. Tools add their own, such as `not_found`.
pub mod code {
    /// No tool has that name.
    pub const UNKNOWN_TOOL: &str = "unknown_tool";
    /// The arguments do not fit the tool's schema.
    pub const BAD_INPUT: &str = "bad_input";
    /// The result is not JSON, or does not fit the tool's schema.
    pub const BAD_OUTPUT: &str = "bad_output";
    /// A hard limit on size was passed.
    pub const TOO_LARGE: &str = "too_large";
    /// The tool panicked, trapped or exited.
    pub const CRASHED: &str = "crashed";
    /// The tool passed its deadline.
    pub const TIMEOUT: &str = "timeout";
    /// The tool passed its memory cap.
    pub const OUT_OF_MEMORY: &str = "out_of_memory";
    /// The tool needs something that the app has not granted.
    pub const PERMISSION_DENIED: &str = "permission_denied";
    /// The call was refused, and did not run.
    pub const DENIED: &str = "denied";
    /// The call ran, and a policy kept its result back.
    pub const WITHHELD: &str = "withheld";
    /// The tool's source cannot be reached.
    pub const UNAVAILABLE: &str = "unavailable";
    /// The same call has just failed twice.
    pub const REPEATED: &str = "repeated";
    /// The host stopped during the call, which may have run.
    pub const INTERRUPTED: &str = "interrupted";
    /// The run ended before the call did.
    pub const CANCELLED: &str = "cancelled";
    /// A specialist met an error or a limit.
    pub const FAILED: &str = "failed";
    /// A remote specialist needs to be told more.
    pub const INPUT_REQUIRED: &str = "input_required";
    /// The tool failed, and gave no code of its own.
    pub const TOOL_ERROR: &str = "tool_error";
    /// A script raised an exception.
    pub const SCRIPT_ERROR: &str = "script_error";
}

/// A failure that the planner can read and work around.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{code}: {error}")]
#[non_exhaustive]
pub struct Failure {
    /// Short, stable and snake_case.
    pub code: String,
    /// What went wrong, and what might work instead.
    pub error: String,
}

impl Failure {
    /// Both parts are cut to a length that is fit for a prompt, since tools choose them. A code that says nothing
    /// becomes `tool_error`.
    pub fn new(code: impl AsRef<str>, error: impl AsRef<str>) -> Self {
        let code = Some(code.as_ref().trim()).filter(|code| code.contains(char::is_alphanumeric));
        Self {
            code: clip(code.unwrap_or(code::TOOL_ERROR), 64).into_owned(),
            error: clip(error.as_ref(), 2000).into_owned(),
        }
    }
}

/// As JSON, `{"ok":true,"data":…}` or `{"ok":false,"code":"…","error":"…"}`.
#[derive(Clone, Debug, PartialEq)]
pub enum Envelope {
    /// The call succeeded with this data.
    Ok(Value),
    /// The call failed.
    Failed(Failure),
}

impl Envelope {
    /// Whether the call succeeded.
    pub fn is_ok(&self) -> bool {
        matches!(self, Self::Ok(_))
    }

    /// The envelope as a JSON object.
    pub fn into_json(self) -> Value {
        match self {
            Self::Ok(data) => Value::from_iter([("ok", Value::Bool(true)), ("data", data)]),
            Self::Failed(Failure { code, error }) => json!({"ok": false, "code": code, "error": error}),
        }
    }

    /// Reads an envelope, if the value has the shape of one.
    #[doc(hidden)]
    pub fn from_json(mut value: Value) -> Option<Self> {
        if value.get("ok")?.as_bool()? {
            Some(Self::Ok(value.get_mut("data")?.take()))
        } else {
            Some(Self::Failed(Failure::new(value["code"].as_str()?, value["error"].as_str()?)))
        }
    }
}

impl From<Result<Value, Failure>> for Envelope {
    fn from(result: Result<Value, Failure>) -> Self {
        result.map_or_else(Self::Failed, Self::Ok)
    }
}

impl From<Envelope> for Result<Value, Failure> {
    fn from(envelope: Envelope) -> Self {
        match envelope {
            Envelope::Ok(data) => Ok(data),
            Envelope::Failed(failure) => Err(failure),
        }
    }
}

impl Serialize for Envelope {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.clone().into_json().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Envelope {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_json(Value::deserialize(deserializer)?).ok_or_else(|| serde::de::Error::custom("not an envelope"))
    }
}

impl JsonSchema for Envelope {
    fn schema_name() -> Cow<'static, str> {
        "Envelope".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let text = json!({"type": "string"});
        schemars::json_schema!({"oneOf": [
            {"type": "object", "properties": {"ok": {"const": true}, "data": {}}, "required": ["ok", "data"]},
            {
                "type": "object",
                "properties": {"ok": {"const": false}, "code": text, "error": text},
                "required": ["ok", "code", "error"],
            },
        ]})
    }
}
