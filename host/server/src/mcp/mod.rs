//! The app as an MCP server, on standard input and output or over streamable HTTP.

mod session;
mod shapes;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::Extension;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use rmcp::ServiceExt;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use session::Session;
use terret_core::people::Person;
use terret_core::store::LOCAL_USER;
use terret_runtime::RunLimits;

use crate::app::Apps;
use crate::body::BODY_BYTES;
use crate::identity::Identities;
use crate::state::{Server, User};

/// Until the client leaves.
pub async fn serve_stdio(apps: Arc<dyn Apps>) -> Result<(), String> {
    let user = apps.current().auth.members.person(LOCAL_USER.into(), Vec::new());
    let session = Session::new(Server::new(apps, Identities::default(), RunLimits::NONE, None), user);
    let running = session.serve(rmcp::transport::stdio()).await;
    let running = running.map_err(|error| format!("no MCP client is on standard input: {error}"))?;
    running.waiting().await.map(drop).map_err(|error| error.to_string())
}

/// An endpoint that has no session is dropped when it has gone unused for this long.
const IDLE: Duration = Duration::from_secs(60);

/// One for each user and set of roles, so that a session's id is of no use to anyone else.
#[derive(Default)]
pub(crate) struct Endpoints(Mutex<HashMap<Person, Endpoint>>);

struct Endpoint {
    service: StreamableHttpService<Session, LocalSessionManager>,
    sessions: Arc<LocalSessionManager>,
    last_used: Instant,
}

impl Endpoint {
    fn open(server: Arc<Server>, user: Person) -> Self {
        // Host and Origin have been checked, as for every route.
        let config =
            StreamableHttpServerConfig::default().disable_allowed_hosts().with_max_request_body_bytes(BODY_BYTES);
        let sessions = Arc::<LocalSessionManager>::default();
        let begin = move || Ok(Session::new(server.clone(), user.clone()));
        Self {
            service: StreamableHttpService::new(begin, sessions.clone(), config),
            sessions,
            last_used: Instant::now(),
        }
    }

    fn is_idle(&self) -> bool {
        self.last_used.elapsed() > IDLE && self.sessions.sessions.try_read().is_ok_and(|open| open.is_empty())
    }
}

impl Endpoints {
    fn of(&self, user: Person, server: Arc<Server>) -> StreamableHttpService<Session, LocalSessionManager> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !all.contains_key(&user) {
            all.retain(|_, endpoint| !endpoint.is_idle());
        }
        let endpoint = all.entry(user).or_insert_with_key(|user| Endpoint::open(server, user.clone()));
        endpoint.last_used = Instant::now();
        endpoint.service.clone()
    }
}

pub(crate) async fn over_http(
    User(user): User,
    State(server): State<Arc<Server>>,
    Extension(endpoints): Extension<Arc<Endpoints>>,
    request: Request,
) -> Response {
    endpoints.of(user, server).handle(request).await.into_response()
}
