//! The web page's sign-in: the code flow with PKCE.
//!
//! The page keeps the attempt's secrets, so any host can finish it. The server talks to the provider, so the page needs
//! no leave to reach another origin.

use std::sync::Arc;

use axum::http::StatusCode;
use openidconnect::core::{CoreAuthenticationFlow, CoreClient};
use openidconnect::{
    AuthorizationCode, ClientId, CsrfToken, Nonce, OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier,
    RedirectUrl, RequestTokenError, Scope, TokenResponse,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::provider::{Provider, explain, send};
use super::token::PAGE;
use crate::error::Refusal;

/// A sign-in that has begun.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "SignInAttempt")]
pub(crate) struct Attempt {
    /// Where to send the browser.
    url: String,
    /// The browser must come back with this.
    state: String,
    verifier: String,
    nonce: String,
}

/// What the browser came back with, and the secrets of its attempt.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "SignInReturn")]
pub(crate) struct Return {
    code: String,
    redirect_uri: String,
    verifier: String,
    nonce: String,
}

impl Provider {
    /// The provider is asked afresh, so that one which is down gives a clear refusal, and not a dead page.
    pub(crate) async fn begin(&self, redirect_uri: String) -> Result<Attempt, Refusal> {
        let client = CoreClient::from_provider_metadata((*self.fetch().await?).clone(), self.client_id()?, None)
            .set_redirect_uri(address(redirect_uri)?);
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let nonce = || Nonce::new(format!("{PAGE}{}", Nonce::new_random().secret()));
        let (url, state, nonce) = client
            .authorize_url(CoreAuthenticationFlow::AuthorizationCode, CsrfToken::new_random, nonce)
            .add_scopes(self.settings.scopes.iter().cloned().map(Scope::new))
            // Some providers make a JWT of the access token only when they are told its audience.
            .add_extra_param("audience", self.settings.audience.clone())
            .set_pkce_challenge(challenge)
            .url();
        let nonce = nonce.secret().clone();
        Ok(Attempt { url: url.into(), state: state.into_secret(), verifier: verifier.into_secret(), nonce })
    }

    /// Gives the token that the page is to send.
    pub(crate) async fn finish(self: &Arc<Self>, back: Return) -> Result<String, Refusal> {
        let client = CoreClient::from_provider_metadata((*self.metadata().await?).clone(), self.client_id()?, None)
            .set_redirect_uri(address(back.redirect_uri)?);
        let exchange = client.exchange_code(AuthorizationCode::new(back.code));
        let exchange = exchange.map_err(|error| self.unreachable(&error.to_string()))?;
        let tokens = match exchange.set_pkce_verifier(PkceCodeVerifier::new(back.verifier)).request_async(&send).await {
            Ok(tokens) => tokens,
            Err(RequestTokenError::ServerResponse(error)) => {
                return Err(Refusal::new(
                    StatusCode::UNAUTHORIZED,
                    format!("the provider refused the sign-in: {error}"),
                ));
            }
            Err(error) => return Err(self.unreachable(&explain(&error))),
        };
        let id_token = tokens.id_token().ok_or_else(|| self.unreachable("it gave no ID token"))?.to_string();
        self.check_nonce(&id_token, &back.nonce).await?;
        // Some providers list a user's roles only in the access token.
        let access_token = tokens.access_token().secret();
        Ok(if self.verify(access_token).await.is_ok() { access_token.clone() } else { id_token })
    }

    fn client_id(&self) -> Result<ClientId, Refusal> {
        let missing =
            || Refusal::new(StatusCode::NOT_FOUND, "the page cannot sign in, since [auth] has no `client_id`");
        self.settings.client_id.clone().map(ClientId::new).ok_or_else(missing)
    }
}

/// The provider checks it against those that the client has registered.
fn address(text: String) -> Result<RedirectUrl, Refusal> {
    RedirectUrl::new(text).map_err(|error| Refusal::bad_request(format!("`redirect_uri` is not an address: {error}")))
}
