//! Serves an app to programs and to people: the HTTP API, the open protocols and the web page.
//!
//! Every front end here only translates. The runtime's `Supervisor` starts the runs, and gives their events.

mod a2a;
mod access;
mod agui;
mod api;
mod app;
mod body;
mod error;
mod http;
mod identity;
mod mcp;
mod metrics;
mod oidc;
mod page;
mod rate;
mod sse;
mod state;

pub use access::Access;
pub use app::{App, Apps};
pub use http::{Options, serve};
pub use identity::Identities;
pub use mcp::serve_stdio;
