//! An MCP server as a source of tools.

mod child;
mod connection;
mod results;
mod settings;

use std::sync::Arc;

use async_trait::async_trait;
use rmcp::ServiceError;
use rmcp::model::{CallToolRequestParams, ErrorCode};
use serde_json::Value;
use terret_core::envelope::{Failure, code};
use terret_core::tool::{CallContext, ToolOutcome, ToolSource, ToolSpec};
use tokio::sync::Mutex;

pub use child::Program;
use connection::Connection;
pub use settings::{Settings, Transport};

const MOST_PAGES: usize = 1000;

/// A server that answered once. If it goes away, the next call connects again.
pub struct Server {
    settings: Settings,
    connection: Mutex<Option<Arc<Connection>>>,
    tools: Vec<ToolSpec>,
}

impl Server {
    /// Connects, and lists its tools. An error gives the cause.
    pub async fn connect(settings: Settings) -> Result<Self, String> {
        let server = Self { settings, connection: Mutex::default(), tools: Vec::new() };
        let connection = server.connection().await?;
        let listed =
            tokio::time::timeout(server.settings.timeout, connection.list_all_tools_with_max_pages(MOST_PAGES)).await;
        let tools = match listed.map_err(|_| "it did not list its tools in time")? {
            Ok(listed) => listed.items,
            Err(ServiceError::McpError(error)) if error.code == ErrorCode::METHOD_NOT_FOUND => Vec::new(),
            Err(error) => return Err(server.scrub(&error.to_string())),
        };
        // Output schemas are left out: they describe a result as it is before it is unwrapped.
        let specs = tools.into_iter().map(|tool| {
            let mut spec = ToolSpec::new(
                tool.name,
                tool.description.unwrap_or_default(),
                Value::Object((*tool.input_schema).clone()),
            );
            spec.annotations = serde_json::json!(tool.annotations).as_object().cloned().unwrap_or_default();
            spec
        });
        Ok(Self { tools: specs.collect(), ..server })
    }

    async fn connection(&self) -> Result<Arc<Connection>, String> {
        let mut current = self.connection.lock().await;
        let live = match current.take().filter(|connection| !connection.is_transport_closed()) {
            Some(live) => live,
            None => Arc::new(connection::open(&self.settings).await.map_err(|cause| self.scrub(&cause))?),
        };
        Ok(current.insert(live).clone())
    }

    async fn call_tool(&self, tool: &str, arguments: Value) -> Result<Value, Failure> {
        let Settings { name, timeout, .. } = &self.settings;
        let unavailable = |what: String| Failure::new(code::UNAVAILABLE, format!("The server `{name}` {what}."));
        let connection = self.connection().await.map_err(|cause| unavailable(format!("cannot be reached: {cause}")))?;
        let mut request = CallToolRequestParams::new(tool.to_owned());
        request.arguments = serde_json::from_value(arguments).ok();
        let Ok(reply) = tokio::time::timeout(*timeout, connection.call_tool(request)).await else {
            let limit = humantime::format_duration(*timeout);
            return Err(Failure::new(
                code::TIMEOUT,
                format!("The server `{name}` gave no result in {limit}. The call may still happen."),
            ));
        };
        let result = match reply {
            Ok(result) => results::unwrap(serde_json::json!(result)),
            Err(ServiceError::McpError(error)) if error.code == ErrorCode::INVALID_PARAMS => {
                Err(Failure::new(code::BAD_INPUT, error.message))
            }
            Err(ServiceError::McpError(error)) => Err(Failure::new(code::TOOL_ERROR, error.message)),
            Err(error @ (ServiceError::ResponseDecode { .. } | ServiceError::UnexpectedResponse)) => {
                Err(Failure::new(code::BAD_OUTPUT, error.to_string()))
            }
            Err(error) => {
                self.connection.lock().await.take_if(|current| Arc::ptr_eq(current, &connection));
                Err(unavailable(format!(
                    "was lost during the call, which may have happened ({})",
                    connection::root_cause(&error)
                )))
            }
        };
        result.map_err(|failure| Failure::new(failure.code, self.scrub(&failure.error)))
    }

    fn scrub(&self, text: &str) -> String {
        terret_core::text::without_secrets(text, &self.settings.secrets)
    }
}

#[async_trait]
impl ToolSource for Server {
    fn name(&self) -> &str {
        &self.settings.name
    }

    fn tools(&self) -> &[ToolSpec] {
        &self.tools
    }

    async fn call(&self, tool: &str, arguments: Value, _: CallContext) -> ToolOutcome {
        self.call_tool(tool, arguments).await.into()
    }
}
