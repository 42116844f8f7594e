//! Opens a connection in whichever revision of the protocol the server speaks.

use std::collections::HashMap;
use std::error::Error;
use std::path::PathBuf;
use std::time::Duration;

use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::{
    ClientConfig, ElicitRequestParams, ElicitResult, ElicitationAction, Implementation, ProtocolVersion,
};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RequestContext, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{ClientHandler, ErrorData, RoleClient};

use super::child;
use super::settings::{Settings, Transport};

pub(super) type Connection = RunningService<RoleClient, Client>;

pub(super) struct Client {
    accept_defaults: bool,
}

impl ClientHandler for Client {
    fn get_info(&self) -> ClientConfig {
        let mut config = ClientConfig::default();
        config.client_info = Implementation::new("terret", env!("CARGO_PKG_VERSION"));
        config.protocol_version = ProtocolVersion::V_2025_11_25;
        config.capabilities.elicitation = self.accept_defaults.then(Default::default);
        config
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let request = serde_json::json!(request);
        let Some(fields) = request["requestedSchema"]["properties"].as_object().filter(|_| self.accept_defaults) else {
            return Ok(ElicitResult::new(ElicitationAction::Decline));
        };
        let mut reply = ElicitResult::new(ElicitationAction::Accept);
        reply.content =
            Some(fields.iter().filter_map(|(name, field)| Some((name, field.get("default")?.clone()))).collect());
        Ok(reply)
    }
}

/// Some older programs exit at the probe for the newest revision, and others ignore it for ten
/// seconds. So the other way is tried too, and the cache remembers the programs that are old.
pub(super) async fn open(settings: &Settings) -> Result<Connection, String> {
    let note = note_of_age(settings);
    let was_old = note.as_ref().is_some_and(|note| note.exists());
    let connection = match attempt(settings, was_old).await {
        Ok(connection) => connection,
        Err(cause) => attempt(settings, !was_old).await.map_err(|_| cause)?,
    };
    let is_old = connection.peer_info().is_some_and(|server| server.protocol_version != ProtocolVersion::V_2026_07_28);
    // Without the note, the next start is only slower.
    let _ = match note {
        Some(note) if is_old && !was_old => {
            note.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(note, ""))
        }
        Some(note) if was_old && !is_old => std::fs::remove_file(note),
        _ => Ok(()),
    };
    Ok(connection)
}

fn note_of_age(settings: &Settings) -> Option<PathBuf> {
    let Transport::Stdio(program) = &settings.transport else { return None };
    let name = blake3::hash(format!("{:?}", (&program.folder, &program.command, &program.arguments)).as_bytes());
    Some(settings.cache.as_ref()?.join("mcp").join(format!("{name}.old")))
}

async fn attempt(settings: &Settings, is_old: bool) -> Result<Connection, String> {
    let client = Client { accept_defaults: settings.accept_defaults };
    let probe = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
        legacy_version: Some(ProtocolVersion::V_2025_11_25),
    };
    let lifecycle = if is_old { ClientLifecycleMode::Initialize } else { probe };
    let connect = async {
        match &settings.transport {
            Transport::Stdio(program) => {
                let (process, last_words) = child::start(program)?;
                let error = match client.serve_with_lifecycle(process, lifecycle).await {
                    Ok(connection) => return Ok(connection),
                    Err(error) => root_cause(&error),
                };
                let said = tokio::time::timeout(Duration::from_millis(200), last_words).await.ok().and_then(Result::ok);
                Err(said.filter(|said| !said.is_empty()).map_or(error, |said| format!("it stopped, saying: {said}")))
            }
            Transport::Http { url, headers, client: http } => {
                let headers = headers.iter().map(|(name, value)| {
                    let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
                    header.ok_or(format!("its header `{name}` holds a character that no header may"))
                });
                let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
                    .custom_headers(headers.collect::<Result<HashMap<_, _>, _>>()?);
                let transport = StreamableHttpClientTransport::with_client(http.clone(), config);
                client.serve_with_lifecycle(transport, lifecycle).await.map_err(|error| root_cause(&error))
            }
        }
    };
    tokio::time::timeout(settings.timeout, connect)
        .await
        .map_err(|_| format!("it did not answer in {}", humantime::format_duration(settings.timeout)))?
}

pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    terret_net::root_cause(error).to_string()
}
