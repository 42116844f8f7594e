//! Keeps a served app up to date with its files, and with MCP servers that come back.

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use terret::{LiveAgent, command};
use terret_server::{App, Apps};
use tokio::sync::Mutex;

use super::loading::{refresh, report_reload};

const PAUSE: Duration = Duration::from_secs(1);
/// The pause before a server that is down is tried again doubles up to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Reloading {
    live: Arc<LiveAgent>,
    /// When the last look at the files began.
    last_look: Arc<Mutex<Instant>>,
}

impl Reloading {
    pub fn start(live: LiveAgent) -> Arc<Self> {
        let reloading = Self { live: live.into(), last_look: Arc::new(Instant::now().into()) };
        tokio::spawn(reloading.clone().watch_files());
        tokio::spawn(reloading.clone().watch_servers());
        reloading.into()
    }

    /// So that an error shows as it is made, and a new plugin is compiled before a run needs it.
    async fn watch_files(self) {
        loop {
            tokio::time::sleep(PAUSE).await;
            self.clone().look(Instant::now()).await;
        }
    }

    async fn watch_servers(self) {
        let mut pause = PAUSE;
        loop {
            tokio::time::sleep(pause).await;
            let reconnected = self.live.reconnect().await;
            let all_is_well = self.live.current().problems().is_empty();
            pause = if all_is_well { PAUSE } else { (pause * 2).min(LONGEST_PAUSE) };
            report_reload(&self.live, reconnected);
        }
    }

    /// Any look that began after `asked` has seen every change made by then, so runs that come together share one.
    async fn look(self, asked: Instant) {
        let mut last_look = self.last_look.lock().await;
        if *last_look <= asked {
            *last_look = Instant::now();
            refresh(&self.live).await;
        }
    }
}

#[async_trait]
impl Apps for Reloading {
    fn current(&self) -> App {
        command::served(&self.live.current())
    }

    async fn latest(&self) -> App {
        // In a task of its own, so that a client who leaves cannot stop a reload halfway.
        let _ = tokio::spawn(self.clone().look(Instant::now())).await;
        self.current()
    }
}
