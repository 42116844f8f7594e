//! What a provider says of itself, and its keys. Both are fetched when first needed, and again as they age or rotate.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use openidconnect::core::CoreProviderMetadata;
use openidconnect::{HttpRequest, HttpResponse, IssuerUrl};
use terret_core::people::Oidc;
use tokio::time::Instant;

use crate::error::Refusal;

/// So a key that the provider has withdrawn works for about this long.
const REFRESH_AFTER: Duration = Duration::from_secs(5 * 60);
/// While the provider is down, those who have signed in can go on for this long.
const TRUSTED_FOR: Duration = Duration::from_secs(60 * 60);
/// Anyone can send a token with an unknown key, so the provider is asked no more often than this.
const LEAST_GAP: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(5);

pub(super) type Metadata = Arc<CoreProviderMetadata>;

pub(crate) struct Provider {
    pub(super) settings: Oidc,
    /// With the time that it was fetched.
    known: Mutex<Option<(Instant, Metadata)>>,
    /// When the last try began, and what came of it. Its lock makes tries take turns.
    last_try: tokio::sync::Mutex<Option<(Instant, Result<Metadata, Refusal>)>>,
}

impl Provider {
    pub(super) fn new(settings: Oidc) -> Self {
        Self { settings, known: Mutex::default(), last_try: tokio::sync::Mutex::default() }
    }

    /// As it is known, unless that is too old to trust.
    pub(super) async fn metadata(self: &Arc<Self>) -> Result<Metadata, Refusal> {
        let known = self.known.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let Some((fetched, metadata)) = known.filter(|(fetched, _)| fetched.elapsed() < TRUSTED_FOR) else {
            return self.fetch().await;
        };
        if fetched.elapsed() > REFRESH_AFTER && self.last_try.try_lock().is_ok() {
            let provider = self.clone();
            tokio::spawn(async move { provider.fetch().await.map(drop) });
        }
        Ok(metadata)
    }

    /// As the provider gives it now. Those who ask together share one try.
    pub(super) async fn fetch(&self) -> Result<Metadata, Refusal> {
        let asked = Instant::now();
        let mut last_try = self.last_try.lock().await;
        match &*last_try {
            Some((began, result)) if *began >= asked => return result.clone(),
            Some((began, _)) => tokio::time::sleep_until(*began + LEAST_GAP).await,
            None => {}
        }
        let began = Instant::now();
        let result = self.discover().await.map(Arc::new).map_err(|cause| self.unreachable(&cause));
        if let Ok(metadata) = &result {
            *self.known.lock().unwrap_or_else(PoisonError::into_inner) = Some((began, metadata.clone()));
        }
        *last_try = Some((began, result.clone()));
        result
    }

    async fn discover(&self) -> Result<CoreProviderMetadata, String> {
        let issuer = IssuerUrl::new(self.settings.issuer.clone()).map_err(|error| error.to_string())?;
        CoreProviderMetadata::discover_async(issuer, &send).await.map_err(|error| explain(&error))
    }

    /// The cause may name inner hosts, so only the log has it.
    pub(super) fn unreachable(&self, cause: &str) -> Refusal {
        tracing::error!("the sign-in provider {} cannot be used: {cause}", self.settings.issuer);
        Refusal::unavailable("the sign-in provider cannot be reached, so nobody can sign in just now; try again later")
    }
}

/// With all that led to it.
pub(super) fn explain(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    Vec::from_iter(causes.map(ToString::to_string)).join(": ")
}

/// Makes the library's requests under Terret's rules on proxies and certificates.
pub(super) async fn send(request: HttpRequest) -> Result<HttpResponse, std::io::Error> {
    let request = reqwest::Request::try_from(request).map_err(std::io::Error::other)?;
    if request.url().scheme() != "https" && !terret_net::is_this_machine(request.url()) {
        return Err(std::io::Error::other(format!("{} is not https", request.url())));
    }
    terret_net::short_exchange(request, PATIENCE).await.map_err(std::io::Error::other)
}
