//! Finds and speaks to the authorization server that stands behind an MCP server.

use std::sync::Arc;
use std::time::Duration;

use reqwest::{Request, Url};
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, OAuthHttpClient, OAuthHttpClientFuture, OAuthHttpRequest,
};

const PATIENCE: Duration = Duration::from_secs(30);

/// `challenge` is the MCP server's `WWW-Authenticate`, which may say where to look.
pub(crate) async fn discover(
    server: &Url,
    challenge: Option<&str>,
) -> Result<(AuthorizationManager, AuthorizationMetadata), AuthError> {
    let mut manager = AuthorizationManager::new_with_oauth_http_client(server.clone(), Arc::new(Requests)).await?;
    let metadata = manager.resolve_metadata_from_challenge(challenge).await?.metadata;
    manager.set_metadata(metadata.clone());
    Ok((manager, metadata))
}

pub(crate) fn explain(error: &AuthError) -> String {
    match std::error::Error::source(error) {
        Some(cause) => format!("{error} ({})", terret_net::cause(cause)),
        None => error.to_string(),
    }
}

/// Makes the library's requests under Terret's rules on proxies and certificates.
struct Requests;

impl OAuthHttpClient for Requests {
    fn execute(&self, request: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async move {
            // The library follows those of its redirects that are safe.
            Ok(terret_net::short_exchange(Request::try_from(request.request)?, PATIENCE).await?)
        })
    }
}
