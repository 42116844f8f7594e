//! Opens a connection in whichever revision of the protocol the server speaks.

use std::error::Error;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::{ProtocolVersion, SubscriptionFilter};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;

use super::child;
use super::client::Client;
use super::http::{Http, Unauthorized};
use super::login::LoginFile;
use super::process_tree::ProcessTree;
use super::settings::{Settings, Transport};

/// How long a server may take to agree that it will tell of changes.
const LISTEN_PATIENCE: Duration = Duration::from_secs(2);

pub(super) struct Connection {
    pub(super) service: RunningService<RoleClient, Client>,
    _tree: Option<ProcessTree>,
}

/// Why a server cannot be used.
pub(super) enum Fault {
    Unauthorized(Unauthorized),
    Other(String),
}

impl Fault {
    pub(super) fn of(error: &(dyn Error + 'static)) -> Self {
        // The library does not give these as their errors' sources.
        match error.downcast_ref() {
            Some(ClientInitializeError::TransportError { error, .. }) => return Self::of(&*error.error),
            Some(ClientInitializeError::LegacyFallbackFailed { fallback, .. }) => return Self::of(&**fallback),
            _ => {}
        }
        match terret_net::root_cause(error).downcast_ref::<Unauthorized>() {
            Some(refusal) => Self::Unauthorized(refusal.clone()),
            None => Self::Other(terret_net::cause(error)),
        }
    }

    /// The cause and the remedy, with no secret in them.
    pub(super) fn explain(&self, settings: &Settings) -> String {
        let text = match (self, &settings.transport) {
            (Self::Other(cause), _) => cause.clone(),
            (Self::Unauthorized(refusal), Transport::Http(address)) if address.has_own_key() => {
                format!("{refusal}; check the key in its `headers`")
            }
            (Self::Unauthorized(refusal), _) => {
                format!("{refusal}; give it a key in `headers`, or sign in with: terret login {}", settings.name)
            }
        };
        scrub(&text, settings)
    }
}

/// A message without the app's keys or the user's tokens.
pub(super) fn scrub(text: &str, settings: &Settings) -> String {
    let tokens = match &settings.transport {
        Transport::Http(address) => LoginFile::of(&address.url).read().secrets(),
        Transport::Stdio(_) => Vec::new(),
    };
    terret_core::text::without_secrets(text, settings.secrets.iter().chain(&tokens))
}

/// Some older programs exit at the probe for the newest revision, and others ignore it for ten
/// seconds. So the other way is tried too, and the cache remembers the programs that are old.
pub(super) async fn open(settings: &Settings, client: &Client, is_signed_in: bool) -> Result<Connection, Fault> {
    let note = note_of_age(settings);
    let was_old = note.as_ref().is_some_and(|note| note.exists());
    let attempt = |is_old| async move {
        let late = || Fault::Other(format!("it did not answer in {}", humantime::format_duration(settings.timeout)));
        let connecting = connect(&settings.transport, client.clone(), is_old, is_signed_in);
        tokio::time::timeout(settings.timeout, connecting).await.map_err(|_| late())?
    };
    let connection = match attempt(was_old).await {
        Err(cause @ Fault::Other(_)) => attempt(!was_old).await.map_err(|_| cause)?,
        settled => settled?,
    };
    let is_old = connection.is_old();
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

async fn connect(transport: &Transport, client: Client, is_old: bool, is_signed_in: bool) -> Result<Connection, Fault> {
    let probe = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
        legacy_version: Some(ProtocolVersion::V_2025_11_25),
    };
    let lifecycle = if is_old { ClientLifecycleMode::Initialize } else { probe };
    match transport {
        Transport::Stdio(program) => {
            let child = child::start(program).map_err(Fault::Other)?;
            let fault = match client.serve_with_lifecycle(child.pipes, lifecycle).await {
                Ok(service) => return Ok(Connection { service, _tree: Some(child.tree) }),
                Err(error) => Fault::of(&error),
            };
            let said = tokio::time::timeout(Duration::from_millis(200), child.last_words).await;
            let said = said.ok().and_then(Result::ok).filter(|said| !said.is_empty());
            Err(said.map_or(fault, |said| Fault::Other(format!("it stopped, saying: {said}"))))
        }
        Transport::Http(address) => {
            let config = StreamableHttpClientTransportConfig::with_uri(address.url.as_str())
                .custom_headers(address.headers.clone());
            let http = Http::new(address, is_signed_in).map_err(Fault::Other)?;
            let transport = StreamableHttpClientTransport::with_client(http, config);
            let service = client.serve_with_lifecycle(transport, lifecycle).await.map_err(|error| Fault::of(&error))?;
            Ok(Connection { service, _tree: None })
        }
    }
}

impl Connection {
    fn is_old(&self) -> bool {
        self.service.peer_info().is_some_and(|server| server.protocol_version != ProtocolVersion::V_2026_07_28)
    }

    /// In the newest revision, a server tells of changes to its tools only where it is asked to. Gives the task that
    /// hears of them, which ends when the server stops telling.
    pub(super) async fn listen(&self) -> Option<tokio::task::JoinHandle<()>> {
        self.service.peer_info()?.capabilities.tools.as_ref()?.list_changed.filter(|tells| *tells && !self.is_old())?;
        let filter = SubscriptionFilter::builder().tools_list_changed().build();
        let mut changes = tokio::time::timeout(LISTEN_PATIENCE, self.service.listen(filter)).await.ok()?.ok()?;
        let is_stale = self.service.service().is_stale.clone();
        Some(tokio::spawn(async move {
            while let Ok(Some(_)) = changes.next().await {
                is_stale.store(true, Ordering::SeqCst);
            }
            // A change could be missed from here on.
            is_stale.store(true, Ordering::SeqCst);
        }))
    }
}
