//! `/v1/sign-in`, for a page that has no token yet.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::body::Body;
use crate::error::Refusal;
use crate::oidc::{Attempt, Return};
use crate::state::Server;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "SignInWays")]
pub(super) struct Ways {
    /// Through the app's OpenID Connect provider.
    provider: bool,
    /// With one of TERRET_TOKENS.
    token: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "SignInStart")]
pub(super) struct Start {
    /// The page's own address.
    redirect_uri: String,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct SignedIn {
    /// To send as `Authorization: Bearer …`.
    token: String,
}

pub(super) async fn ways(State(server): State<Arc<Server>>) -> Json<Ways> {
    let provider = server.apps.current().auth.oidc.as_ref().is_some_and(|oidc| oidc.client_id.is_some());
    Json(Ways { provider, token: server.identities.has_own_tokens() })
}

pub(super) async fn start(
    State(server): State<Arc<Server>>,
    Body(start): Body<Start>,
) -> Result<Json<Attempt>, Refusal> {
    let auth = server.apps.current().auth;
    let provider = server.identities.providers.of(auth.oidc.as_ref().ok_or_else(no_provider)?);
    provider.begin(start.redirect_uri).await.map(Json)
}

pub(super) async fn finish(
    State(server): State<Arc<Server>>,
    Body(back): Body<Return>,
) -> Result<Json<SignedIn>, Refusal> {
    let auth = server.apps.current().auth;
    let provider = server.identities.providers.of(auth.oidc.as_ref().ok_or_else(no_provider)?);
    Ok(Json(SignedIn { token: provider.finish(back).await? }))
}

fn no_provider() -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, "the app has no sign-in provider; name one as `oidc` under [auth]")
}
