//! An MCP server as a source of tools.

mod child;
mod client;
mod connection;
mod dialects;
mod http;
mod link;
mod login;
mod media;
mod mending;
mod process_tree;
mod results;
mod settings;
mod sign_in;

use std::sync::Arc;

use async_trait::async_trait;
use rmcp::ServiceError;
use rmcp::model::{CallToolRequestParams, ErrorCode};
use serde_json::Value;
use terret_core::envelope::{Failure, code};
use terret_core::tool::{CallContext, ToolOutcome, ToolSource, ToolSpec};

use connection::Fault;
use link::Link;
use login::LoginFile;
pub use login::logins_folder;
pub use settings::{Address, OAuth, Program, Settings, Transport};
pub use sign_in::{SignIn, sign_out};

/// A server that answered once, with the tools that it had then. If it goes away, the next call connects again.
pub struct Server {
    link: Arc<Link>,
    tools: Vec<ToolSpec>,
}

impl Server {
    /// Connects, and lists its tools. An error gives the cause.
    pub async fn connect(settings: Settings) -> Result<Self, String> {
        let link = Link::open(settings.clone(), true).await.map_err(|fault| fault.explain(&settings))?;
        Ok(Self { tools: link.tools().await, link: link.into() })
    }

    pub fn settings(&self) -> &Settings {
        &self.link.settings
    }

    /// True once for each change to the server's list of tools.
    pub async fn has_new_tools(&self) -> bool {
        self.link.has_new_tools().await
    }

    /// The same connection with its latest tools. A new connection might have others, since a list can depend on
    /// what has been called.
    pub async fn as_it_is_now(&self) -> Self {
        Self { link: self.link.clone(), tools: self.link.tools().await }
    }

    async fn call_tool(&self, tool: &str, arguments: Value) -> Result<ToolOutcome, Failure> {
        let settings = self.settings();
        let Settings { name, timeout, .. } = settings;
        let unavailable = |what: &str, fault: Fault| {
            Failure::new(code::UNAVAILABLE, format!("The server `{name}` {what}: {}.", fault.explain(settings)))
        };
        let connection = self.link.connection().await.map_err(|fault| unavailable("cannot be reached", fault))?;
        let mut request = CallToolRequestParams::new(tool.to_owned());
        request.arguments = serde_json::from_value(arguments).ok();
        let Ok(reply) = tokio::time::timeout(*timeout, connection.service.call_tool(request)).await else {
            let limit = humantime::format_duration(*timeout);
            return Err(Failure::new(
                code::TIMEOUT,
                format!("The server `{name}` gave no result in {limit}. The call may still happen."),
            ));
        };
        let result = match reply {
            Ok(result) => results::outcome(serde_json::json!(result)),
            Err(ServiceError::McpError(error)) if error.code == ErrorCode::INVALID_PARAMS => {
                Err(Failure::new(code::BAD_INPUT, error.message))
            }
            Err(ServiceError::McpError(error)) => Err(Failure::new(code::TOOL_ERROR, error.message)),
            Err(error @ (ServiceError::ResponseDecode { .. } | ServiceError::UnexpectedResponse)) => {
                Err(Failure::new(code::BAD_OUTPUT, error.to_string()))
            }
            Err(error) => match (Fault::of(&error), &settings.transport) {
                (Fault::Unauthorized(refusal), Transport::Http(address)) => {
                    LoginFile::of(&address.url).note_challenge(refusal.challenge.clone()).await;
                    Err(unavailable("did not allow the call", Fault::Unauthorized(refusal)))
                }
                (fault, _) => {
                    self.link.forget(&connection).await;
                    Err(unavailable("was lost during the call, which may have happened", fault))
                }
            },
        };
        result.map_err(|failure| Failure::new(failure.code, connection::scrub(&failure.error, settings)))
    }
}

#[async_trait]
impl ToolSource for Server {
    fn name(&self) -> &str {
        &self.settings().name
    }

    fn tools(&self) -> &[ToolSpec] {
        &self.tools
    }

    fn checks_arguments(&self) -> bool {
        true
    }

    async fn call(&self, tool: &str, arguments: Value, _: CallContext) -> ToolOutcome {
        self.call_tool(tool, arguments).await.unwrap_or_else(|failure| Err(failure).into())
    }
}
