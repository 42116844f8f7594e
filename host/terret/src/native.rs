//! Rust closures as tools: behind the gate, with panics caught, but not sandboxed.

use std::panic::AssertUnwindSafe;

use async_trait::async_trait;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use terret_core::envelope::{Failure, code};
use terret_core::json::{self, JsonError};
use terret_core::tool::{CallContext, ToolOutcome, ToolSource, ToolSpec};

type Function = dyn Fn(Value) -> Result<BoxFuture<'static, Result<Value, Failure>>, Failure> + Send + Sync;

pub(crate) struct NativeTool {
    spec: ToolSpec,
    function: Box<Function>,
}

impl NativeTool {
    pub(crate) fn new<A, T, F>(spec: ToolSpec, function: impl Fn(A) -> F + Send + Sync + 'static) -> Self
    where
        A: DeserializeOwned,
        T: Serialize,
        F: Future<Output = Result<T, Failure>> + Send + 'static,
    {
        let function: Box<Function> = Box::new(move |arguments| {
            let arguments =
                serde_json::from_value(arguments).map_err(|error| Failure::new(code::BAD_INPUT, error.to_string()))?;
            Ok(function(arguments).map(|result| within_limits(&result?).map_err(JsonError::in_result)).boxed())
        });
        Self { spec, function }
    }
}

fn within_limits(data: &impl Serialize) -> Result<Value, JsonError> {
    json::parse(&serde_json::to_string(data)?)
}

#[async_trait]
impl ToolSource for NativeTool {
    fn name(&self) -> &str {
        "native"
    }

    fn tools(&self) -> &[ToolSpec] {
        std::slice::from_ref(&self.spec)
    }

    async fn call(&self, _: &str, arguments: Value, _: CallContext) -> ToolOutcome {
        let result = AssertUnwindSafe(async { (self.function)(arguments)?.await }).catch_unwind().await;
        let result = result.unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(Failure::new(code::CRASHED, format!("It crashed: {}", message.unwrap_or("no message"))))
        });
        result.into()
    }
}
