//! Every outgoing HTTP client is made here, with the rules on addresses, redirects, proxies and secrets.

mod address;
mod causes;
mod client;
mod dial;
mod hosts;
mod secrets;
mod tls;
mod waiting;

pub use causes::{cause, refused_certificate, root_cause};
pub use client::{
    CONNECT_TIMEOUT, USER_AGENT, blocking_client_without_proxy, client, client_without_redirects, downloader, http_url,
    read_at_most, short_exchange, shown_url,
};
pub use dial::{Dialler, ForbiddenAddress, Reach};
pub use hosts::{HostPattern, authority, is_this_machine, literal_address};
pub use secrets::{Secret, Swap, bearer_token, sounds_secret, with_texts_scrubbed};
pub use tls::{Trust, prepare_tls, read_certificates};
pub use waiting::retry_after;
