//! What the tests and benchmarks stand on: mock services on loopback, and app folders that run the real program.

mod app;
pub mod browser;
mod clock;
mod mock;
pub mod peers;
mod postgres;
mod process;
mod registry;
mod reply;
mod server;
mod wires;

pub use app::{App, guest, skip, wait_until};
pub use mock::{Mock, Received};
pub use postgres::Postgres;
pub use process::{Finished, Running};
pub use registry::Registry;
pub use reply::{Gate, Reply, block, call, calls, say, script};
pub use server::{Answer, Client, Events, Server, rpc};
