//! `serve` and `mcp`.

use std::net::SocketAddr;
use std::path::Path;

use terret::{Error, ErrorKind, command};
use terret_core::text::counted;
use terret_runtime::RunLimits;
use terret_server::{Access, Identities, Options};
use tokio::net::{TcpListener, TcpSocket};

use super::loading::{load_live, replayed};
use super::reloading::Reloading;
use crate::arguments::Serve;
use crate::console;
use crate::exit::Exit;

pub async fn mcp(app: &Path) -> Result<Exit, Error> {
    let apps = Reloading::start(load_live(app, None).await?);
    terret_server::serve_stdio(apps).await.map(|()| Exit::Done).map_err(usage)
}

pub async fn http(app: &Path, arguments: Serve) -> Result<Exit, Error> {
    let Serve { listen, max_runs, max_user_runs, max_user_requests, drain, allow_host, allow_origin, replay } =
        arguments;
    let address = address(&listen).await?;
    let tokens = command::variable(app, "TERRET_TOKENS")?;
    let auth = command::auth(app)?;
    let identities = Identities::new(tokens.as_deref(), &auth).map_err(usage)?;
    if !identities.need_tokens(&auth) && (!address.ip().is_loopback() || tokens.is_some()) {
        let remedy = "set TERRET_TOKENS=user:token, or `oidc` under [auth], or listen on 127.0.0.1";
        return Err(usage(format!("anyone who can reach {address} could use the app\n  {remedy}")));
    }
    let live = load_live(app, replayed(replay)?).await?;
    if let Err(error) = live.current().model() {
        console::warning(&error.to_string());
    }
    allow_many_files();
    let listener = bind(address)
        .map_err(|error| usage(format!("cannot listen on {address}: {error}\n  choose another with --listen")))?;
    let mut signals = Signals::catch().map_err(usage)?;
    console::progress(&format!("listening on http://{}", listener.local_addr().unwrap_or(address)));
    index_meanwhile(live.current());
    let stop = async {
        signals.next().await;
        console::progress("finishing the runs in progress; a second signal stops at once");
        tokio::spawn(async move {
            signals.next().await;
            std::process::exit(Exit::Cancelled as i32);
        });
    };
    let options = Options {
        access: Access::new(address, allow_host, allow_origin),
        identities,
        runs: RunLimits { in_all: max_runs.get(), for_each_user: max_user_runs.map_or(usize::MAX, usize::from) },
        requests_a_minute: max_user_requests,
        drain: drain.into(),
        continue_trace: crate::telemetry::continue_trace,
    };
    match terret_server::serve(listener, Reloading::start(live), options, stop).await {
        0 => {}
        left => console::progress(&format!("{} will resume at the next start", counted(left, "run"))),
    }
    Ok(Exit::Done)
}

/// So that the first question need not wait for all of it.
fn index_meanwhile(agent: terret::Agent) {
    if !agent.has_documents() {
        return;
    }
    tokio::spawn(async move {
        match agent.index().await {
            Ok(report) => report.note.iter().for_each(|note| console::warning(note)),
            Err(error) => console::warning(&error.to_string()),
        }
    });
}

fn usage(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Usage, message)
}

async fn address(text: &str) -> Result<SocketAddr, Error> {
    let whole = text.trim_start_matches(':').parse::<u16>().map_or(text.to_owned(), |port| format!("127.0.0.1:{port}"));
    let found =
        tokio::net::lookup_host(whole).await.ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    found.ok_or_else(|| usage(format!("{text:?} is not an address; write it like 127.0.0.1:7860")))
}

/// With room in its queue for a thousand clients that come at once.
fn bind(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(4096)
}

/// A run holds a connection to its client and one to its model, and the usual limit is 1,024.
fn allow_many_files() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let limit = getrlimit(Resource::Nofile);
        // macOS has no maximum, yet refuses more than this.
        let _ =
            setrlimit(Resource::Nofile, Rlimit { current: limit.maximum.or(Some(10_240)).max(limit.current), ..limit });
    }
}

struct Signals {
    #[cfg(unix)]
    terminate: tokio::signal::unix::Signal,
}

impl Signals {
    fn catch() -> std::io::Result<Self> {
        Ok(Self {
            #[cfg(unix)]
            terminate: tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?,
        })
    }

    async fn next(&mut self) {
        #[cfg(unix)]
        tokio::select! {
            _ = self.terminate.recv() => {}
            Ok(()) = tokio::signal::ctrl_c() => {}
        }
        #[cfg(not(unix))]
        let _ = tokio::signal::ctrl_c().await;
    }
}
