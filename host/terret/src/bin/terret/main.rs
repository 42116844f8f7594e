//! The `terret` command: a thin front end to the library.

mod arguments;
mod commands;
mod console;
mod exit;
mod markdown;
mod telemetry;
mod timeline;

use clap::Parser;
use tokio::runtime::{Builder, Runtime};
use tracing::Instrument;

use crate::arguments::Command;
use crate::exit::Exit;

/// A run makes many small values, which the system's allocator is slower at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    give_back_large_buffers();
    let arguments = arguments::Arguments::parse();
    let telemetry = telemetry::start();
    let exit = match runtime_for(&arguments.command) {
        Ok(runtime) => {
            let result = runtime.block_on(commands::dispatch(arguments).instrument(telemetry::command_span()));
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
    drop(telemetry);
    std::process::exit(if console::lost_output() { Exit::Failed } else { exit } as i32);
}

/// One run is quickest on one worker, since handing it between threads takes longer than a step's own work. The
/// sandbox still spreads long calls over the cores.
fn runtime_for(command: &Command) -> std::io::Result<Runtime> {
    let mut builder = Builder::new_multi_thread();
    if matches!(command, Command::Run(_) | Command::Resume(_) | Command::Call(_) | Command::Chat(_)) {
        builder.worker_threads(1);
    }
    builder.enable_all().build()
}

/// The allocator keeps what is freed for a second. An attachment passes through several large buffers in less time
/// than that, and they would all count at once.
#[expect(unsafe_code, reason = "the allocator has no safe way to set an option")]
fn give_back_large_buffers() {
    const FROM_KIBIBYTES: std::ffi::c_long = 8 << 10;
    // SAFETY: there is no other thread yet, and this only sets a number that the allocator reads.
    unsafe { libmimalloc_sys::mi_option_set(libmimalloc_sys::mi_option_arena_purge_immediate_size, FROM_KIBIBYTES) };
}
