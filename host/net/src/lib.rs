//! Every outgoing HTTP client is made here, with the rules on addresses, redirects, proxies and secrets.

mod address;
mod client;
mod dial;
mod hosts;
mod secrets;

pub use client::{CONNECT_TIMEOUT, USER_AGENT, builder, client, prepare_tls, root_cause};
pub use dial::{Dialler, ForbiddenAddress, Reach};
pub use hosts::{HostPattern, authority, literal_address};
pub use secrets::{Secret, Swap};
