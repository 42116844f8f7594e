//! Sends one HTTP request to a provider, and waits for it only so long.

use std::time::Duration;

use reqwest::{RequestBuilder, Response};

use crate::errors::ProviderError;

pub(crate) async fn within<T>(
    patience: Duration,
    work: impl Future<Output = reqwest::Result<T>>,
) -> Result<T, ProviderError> {
    let result =
        tokio::time::timeout(patience, work).await.map_err(|_| ProviderError::passing("the server stopped sending"))?;
    result.map_err(|error| ProviderError::from_transport(&error))
}

pub(crate) async fn send(request: RequestBuilder, patience: Duration) -> Result<Response, ProviderError> {
    let mut response = within(patience, request.send()).await?;
    if response.status().is_success() {
        return Ok(response);
    }
    let mut body = Vec::new();
    while body.len() < 1 << 16
        && let Ok(Some(chunk)) = within(patience, response.chunk()).await
    {
        body.extend_from_slice(&chunk);
    }
    Err(ProviderError::from_response(response.status().as_u16(), response.headers(), &String::from_utf8_lossy(&body)))
}
