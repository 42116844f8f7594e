//! The one wasmtime engine that an app's guests share, and the clock that makes them yield.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::{self, Thread};
use std::time::Duration;

use terret_net::Dialler;
use wasmtime::component::Linker;
use wasmtime::{Config, Engine};

use crate::budget::{self, Budget};
use crate::cache::Cache;
use crate::capabilities::{self, Guest};
use crate::load_error::LoadError;

/// How long guest code runs before other tasks get the thread.
const TIME_SLICE: Duration = Duration::from_millis(2);

/// Waking the clock costs a short call more than it costs to let it run on for the next.
const LINGERING_TICKS: u32 = 10;

/// Told a component's name when it must be compiled, which can take seconds.
pub type OnCompile = Arc<dyn Fn(&str) + Send + Sync>;

/// Compiles, caches and runs components.
pub struct Sandbox {
    pub(crate) engine: Engine,
    pub(crate) linker: Linker<Guest>,
    pub(crate) cache: Cache,
    pub(crate) budget: Arc<Budget>,
    pub(crate) on_compile: OnCompile,
    pub(crate) ticker: Ticker,
    pub(crate) dialler: Arc<Dialler>,
}

impl Sandbox {
    /// Whoever can write to `cache` can run native code in this process. Without one, every start compiles.
    pub fn new(cache: Option<PathBuf>, on_compile: OnCompile) -> Result<Arc<Self>, LoadError> {
        let mut config = Config::new();
        config.epoch_interruption(true).max_wasm_stack(1 << 20).wasm_backtrace_max_frames(None::<NonZeroUsize>);
        let engine = Engine::new(&config).map_err(LoadError::engine)?;
        let mut linker = Linker::new(&engine);
        capabilities::link(&mut linker).map_err(LoadError::engine)?;
        let ticker = Ticker::start(&engine)?;
        Ok(Arc::new(Self {
            cache: Cache::new(cache, &engine).map_err(LoadError::Setting)?,
            budget: budget::OF_PROCESS.clone().map_err(LoadError::Setting)?,
            engine,
            linker,
            on_compile,
            ticker,
            dialler: Arc::default(),
        }))
    }
}

/// Advances the engine's epoch while any guest exists, and sleeps otherwise.
pub(crate) struct Ticker {
    guests: Option<Arc<()>>,
    thread: Thread,
}

impl Ticker {
    fn start(engine: &Engine) -> std::io::Result<Self> {
        let guests = Arc::new(());
        let engine = engine.clone();
        let watched = Arc::downgrade(&guests);
        let thread = thread::Builder::new().name("terret-epoch".into()).spawn(move || {
            let mut idle_ticks = 0;
            loop {
                match watched.strong_count() {
                    0 => return,
                    1 if idle_ticks == LINGERING_TICKS => {
                        idle_ticks = 0;
                        thread::park();
                    }
                    holders => {
                        idle_ticks = if holders == 1 { idle_ticks + 1 } else { 0 };
                        thread::sleep(TIME_SLICE);
                        engine.increment_epoch();
                    }
                }
            }
        })?;
        Ok(Self { guests: Some(guests), thread: thread.thread().clone() })
    }

    /// Keeps the clock going until the result is dropped.
    pub(crate) fn wind(&self) -> Option<Arc<()>> {
        let guard = self.guests.clone();
        self.thread.unpark();
        guard
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.guests = None;
        self.thread.unpark();
    }
}
