//! The `terret` command: a thin front end to the library.

mod arguments;
mod commands;
mod console;
mod exit;
mod markdown;
mod timeline;

use std::str::FromStr;

use clap::Parser;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::exit::Exit;

fn main() {
    count_cores_once();
    let arguments = arguments::Arguments::parse();
    start_logging();
    let exit = match tokio::runtime::Runtime::new() {
        Ok(runtime) => {
            let result = runtime.block_on(commands::dispatch(arguments));
            // Time for MCP servers to be stopped, but not for a compile or a plugin's blocked read to end.
            runtime.shutdown_timeout(std::time::Duration::from_millis(200));
            result.unwrap_or_else(|error| {
                error.problems().iter().for_each(console::report);
                Exit::from(error.kind())
            })
        }
        Err(error) => {
            console::error(&format!("cannot start: {error}"));
            Exit::Failed
        }
    };
    std::process::exit(if console::lost_output() { Exit::Failed } else { exit } as i32);
}

/// Without this variable the embedder counts the cores again for every matrix, which is a third of its time.
#[expect(unsafe_code, reason = "it reads the number from nowhere but the environment")]
fn count_cores_once() {
    if let (None, Ok(cores)) = (std::env::var_os("RAYON_NUM_THREADS"), std::thread::available_parallelism()) {
        // SAFETY: this is the first thing that `main` does, so there is no other thread yet.
        unsafe { std::env::set_var("RAYON_NUM_THREADS", cores.to_string()) };
    }
}

/// `TERRET_LOG` is a level for Terret's own logs, or a list such as `terret_models=debug`.
fn start_logging() {
    let wanted = std::env::var("TERRET_LOG").ok().filter(|text| !text.is_empty()).unwrap_or_else(|| "warn".into());
    // Libraries below can log headers, so a bare level does not turn them on.
    let directives = if wanted.contains('=') { wanted } else { format!("terret={wanted}") };
    match Targets::from_str(&directives) {
        Ok(targets) => {
            let layer = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).without_time().with_target(false);
            tracing_subscriber::registry().with(layer).with(targets).init();
        }
        Err(_) => console::warning("TERRET_LOG is not a level; use error, warn, info, debug or trace"),
    }
}
