//! HTTP clients. They honour the proxy variables, and `SSL_CERT_FILE` for a custom CA bundle.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use reqwest::{Client, ClientBuilder, redirect};
use rustls::crypto::CryptoProvider;

pub const USER_AGENT: &str = concat!("terret/", env!("CARGO_PKG_VERSION"));
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// Needed before a library makes a TLS client of its own.
pub fn prepare_tls() -> Arc<CryptoProvider> {
    #[expect(deprecated, reason = "the other provider adds minutes of C to every build")]
    let own = rustls::crypto::ring::default_provider();
    // An embedding program may have chosen its own provider already.
    let _ = own.clone().install_default();
    CryptoProvider::get_default().cloned().unwrap_or(own.into())
}

/// For downloads, which follow redirects.
pub fn builder() -> ClientBuilder {
    prepare_tls();
    Client::builder().user_agent(USER_AGENT).connect_timeout(CONNECT_TIMEOUT)
}

/// It follows no redirect, which could carry a key elsewhere.
pub(crate) fn direct_builder(is_secure: bool) -> ClientBuilder {
    let builder = builder().redirect(redirect::Policy::none());
    let secure_proxy = ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"]
        .iter()
        .any(|name| std::env::var(name).is_ok_and(|proxy| proxy.starts_with("https:")));
    // Reading the system's certificates takes longer than all the rest of a start.
    if is_secure || secure_proxy { builder } else { builder.tls_certs_only([]) }
}

/// For one server.
pub fn client(is_secure: bool) -> reqwest::Result<Client> {
    direct_builder(is_secure).build()
}

/// The innermost cause, which says what went wrong and does not quote the URL.
pub fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    error.source().map_or(error, root_cause)
}
