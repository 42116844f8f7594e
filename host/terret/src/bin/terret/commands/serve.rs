//! `serve` and `mcp`.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use terret::{Error, ErrorKind, LiveAgent, Model, command};
use terret_core::text::counted;
use terret_server::{Access, App, Apps, Options};
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::Mutex;

use super::{load_live, refresh};
use crate::arguments::Serve;
use crate::console;
use crate::exit::Exit;

/// How long a run waits for a reload, which may be compiling, before it takes the app as it was.
const RELOAD_PATIENCE: Duration = Duration::from_secs(5);

pub async fn mcp(app: &Path) -> Result<Exit, Error> {
    let apps = Reloading::start(load_live(app, None).await?);
    terret_server::serve_stdio(apps).await.map(|()| Exit::Done).map_err(usage)
}

pub async fn http(app: &Path, arguments: Serve) -> Result<Exit, Error> {
    let Serve { listen, max_runs, drain, allow_host, allow_origin, replay } = arguments;
    let address = address(&listen).await?;
    let tokens = command::variable(app, "TERRET_TOKENS")?;
    let access = Access::new(address, tokens.as_deref(), allow_host, allow_origin).map_err(usage)?;
    let live = load_live(app, replay.replay.map(Model::replay).transpose()?).await?;
    if let Err(error) = live.current().model() {
        console::warning(&error.to_string());
    }
    allow_many_files();
    let listener = bind(address)
        .map_err(|error| usage(format!("cannot listen on {address}: {error}\n  choose another with --listen")))?;
    let mut signals = Signals::catch().map_err(usage)?;
    console::progress(&format!("listening on http://{}", listener.local_addr().unwrap_or(address)));
    let stop = async {
        signals.next().await;
        console::progress("finishing the runs in progress; a second signal stops at once");
        tokio::spawn(async move {
            signals.next().await;
            std::process::exit(Exit::Cancelled as i32);
        });
    };
    let options = Options {
        access,
        max_runs: max_runs.get(),
        drain: drain.into(),
        continue_trace: crate::telemetry::continue_trace,
    };
    match terret_server::serve(listener, Reloading::start(live), options, stop).await {
        0 => {}
        left => console::progress(&format!("{} will resume at the next start", counted(left, "run"))),
    }
    Ok(Exit::Done)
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

/// Looks at the app's files before a run, and every second, so that an error shows as it is made.
#[derive(Clone)]
struct Reloading {
    live: Arc<LiveAgent>,
    next_look: Arc<Mutex<Instant>>,
}

impl Reloading {
    fn start(live: LiveAgent) -> Arc<Self> {
        let reloading = Self { live: live.into(), next_look: Arc::new(Instant::now().into()) };
        let watcher = reloading.clone();
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(Duration::from_secs(1)).await;
                watcher.clone().look().await;
            }
        });
        reloading.into()
    }

    async fn look(self) {
        let (mut next_look, start) = (self.next_look.lock().await, Instant::now());
        if start >= *next_look {
            let has_changed = refresh(&self.live).await;
            // However many files an app has, looking at them takes no more than a tenth of the time.
            *next_look = if has_changed { start } else { start + start.elapsed() * 10 };
        }
    }
}

#[async_trait]
impl Apps for Reloading {
    fn current(&self) -> App {
        command::served(&self.live.current())
    }

    async fn latest(&self) -> App {
        if self.next_look.try_lock().ok().is_none_or(|next_look| Instant::now() >= *next_look) {
            let _ = tokio::time::timeout(RELOAD_PATIENCE, tokio::spawn(self.clone().look())).await;
        }
        self.current()
    }
}
