//! The HTTP client. It honours the proxy variables, and `SSL_CERT_FILE` for a custom CA bundle.

use std::time::Duration;

use reqwest::{Client, ClientBuilder, redirect};

pub(crate) fn builder() -> ClientBuilder {
    // An embedding program may have chosen its own provider already.
    #[expect(deprecated, reason = "the other provider adds minutes of C to every build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder().user_agent(concat!("terret/", env!("CARGO_PKG_VERSION"))).connect_timeout(Duration::from_secs(15))
}

/// For one server. It follows no redirect, which could carry a key elsewhere.
pub fn http_client(is_secure: bool) -> reqwest::Result<Client> {
    let mut builder = builder().redirect(redirect::Policy::none());
    let secure_proxy = ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"]
        .iter()
        .any(|name| std::env::var(name).is_ok_and(|proxy| proxy.starts_with("https:")));
    // Reading the system's certificates takes longer than all the rest of a start.
    if !is_secure && !secure_proxy {
        builder = builder.tls_certs_only([]);
    }
    builder.build()
}
