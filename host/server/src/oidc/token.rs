//! Checks a provider's token, and reads from it who its user is.

use std::sync::Arc;

use axum::http::StatusCode;
use openidconnect::core::{
    CoreGenderClaim, CoreIdTokenVerifier, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm as Algorithm,
};
use openidconnect::{
    AdditionalClaims, ClaimsVerificationError, ClientId, IdToken, IdTokenClaims, Nonce, SignatureVerificationError,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use terret_core::people::Person;
use terret_core::text::is_fit_for_id;

use super::provider::{Metadata, Provider};
use crate::error::Refusal;

/// It begins the nonce of every sign-in of the web page's.
pub(super) const PAGE: &str = "terret-page.";
/// A provider's clock may be this far ahead of the server's.
const CLOCK_SKEW_SECONDS: f64 = 60.0;
/// None has a shared secret, so nobody but the provider can sign.
const ALGORITHMS: [Algorithm; 9] = [
    Algorithm::RsaSsaPkcs1V15Sha256,
    Algorithm::RsaSsaPkcs1V15Sha384,
    Algorithm::RsaSsaPkcs1V15Sha512,
    Algorithm::RsaSsaPssSha256,
    Algorithm::RsaSsaPssSha384,
    Algorithm::RsaSsaPssSha512,
    Algorithm::EcdsaP256Sha256,
    Algorithm::EcdsaP384Sha384,
    Algorithm::EdDsa,
];

#[derive(Clone, Debug, Serialize, Deserialize)]
struct OtherClaims(Map<String, Value>);

impl AdditionalClaims for OtherClaims {}

/// An access token that is a JWT has the claims of an ID token, so one type reads both.
type Token = IdToken<OtherClaims, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, Algorithm>;
type Claims = IdTokenClaims<OtherClaims, CoreGenderClaim>;

impl Provider {
    /// Gives its user, with the roles that it claims.
    pub(crate) async fn verify(self: &Arc<Self>, token: &str) -> Result<Person, Refusal> {
        self.person_in(&self.claims_of(token).await?)
    }

    /// The same checks, for the ID token that must answer one sign-in.
    pub(super) async fn check_nonce(self: &Arc<Self>, token: &str, nonce: &str) -> Result<(), Refusal> {
        let is_its_own = self.claims_of(token).await?.nonce().is_some_and(|own| own.secret() == nonce);
        is_its_own.then_some(()).ok_or_else(|| refused("it belongs to another sign-in"))
    }

    async fn claims_of(self: &Arc<Self>, token: &str) -> Result<Claims, Refusal> {
        let token: Token =
            token.parse().map_err(|_| refused("it is not known, and is no JWT with the usual claims"))?;
        let claims = match signed_claims(&token, &self.metadata().await?) {
            // The provider may have a new key.
            Err(ClaimsVerificationError::SignatureVerification(
                SignatureVerificationError::NoMatchingKey | SignatureVerificationError::CryptoError(_),
            )) => signed_claims(&token, &self.fetch().await?),
            claims => claims,
        };
        let claims = claims.map_err(|error| refused(fault(&error)))?;
        let begins = claims.additional_claims().0.get("nbf").and_then(Value::as_f64).unwrap_or(0.0);
        if begins > terret_runtime::now_millis() as f64 / 1000.0 + CLOCK_SKEW_SECONDS {
            return Err(refused("it is not valid yet"));
        }
        self.is_for_this_app(&claims).then_some(claims).ok_or_else(|| refused("it is meant for another audience"))
    }

    /// Many providers give the page an access token that only they can read. Its ID token then serves.
    fn is_for_this_app(&self, claims: &Claims) -> bool {
        let is_for = |wanted: &String| claims.audiences().iter().any(|audience| **audience == *wanted);
        let is_the_pages = claims.nonce().is_some_and(|nonce| nonce.secret().starts_with(PAGE));
        is_for(&self.settings.audience) || (is_the_pages && self.settings.client_id.iter().any(is_for))
    }

    fn person_in(&self, claims: &Claims) -> Result<Person, Refusal> {
        let name = format!("oidc:{}", claims.subject().as_str());
        if claims.subject().is_empty() || !is_fit_for_id(&name) {
            return Err(refused("its `sub` must be 1 to 195 bytes with no control characters"));
        }
        let roles = self.settings.roles_claim.iter().flat_map(|path| roles_at(&json!(claims), path));
        Ok(Person { roles: roles.collect(), ..Person::named(name) })
    }
}

/// Checks the issuer, the algorithm, the signature and the expiry.
fn signed_claims(token: &Token, metadata: &Metadata) -> Result<Claims, ClaimsVerificationError> {
    let no_client = ClientId::new(String::new());
    let verifier =
        CoreIdTokenVerifier::new_public_client(no_client, metadata.issuer().clone(), metadata.jwks().clone())
            .set_allowed_algs(ALGORITHMS)
            .allow_all_jose_types()
            // The library knows one audience, and `is_for_this_app` has two.
            .require_audience_match(false);
    token.claims(&verifier, |_: Option<&Nonce>| Ok(())).cloned()
}

fn fault(error: &ClaimsVerificationError) -> &'static str {
    match error {
        ClaimsVerificationError::Expired(_) => "it has expired",
        ClaimsVerificationError::InvalidIssuer(_) => "it is from another issuer",
        _ => "the provider has not signed it, with one of its keys and an accepted algorithm",
    }
}

fn refused(why: &str) -> Refusal {
    Refusal::new(StatusCode::UNAUTHORIZED, format!("the token is refused: {why}; sign in again"))
}

/// A claim's own name may have dots in it, as `https://example.com/roles` does.
fn roles_at(claims: &Value, path: &str) -> Vec<String> {
    match claims.get(path) {
        Some(Value::Array(roles)) => roles.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
        Some(role) => Vec::from_iter(role.as_str().map(str::to_owned)),
        None => path.match_indices('.').flat_map(|(dot, _)| within(claims, &path[..dot], &path[dot + 1..])).collect(),
    }
}

fn within(claims: &Value, name: &str, path: &str) -> Vec<String> {
    claims.get(name).map(|inner| roles_at(inner, path)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roles_are_found_by_a_path_whose_names_may_have_dots() {
        let claims =
            json!({"realm": {"roles": ["a", 1, "b"]}, "https://x.example/r": "c", "by": {"my.app": {"r": ["d"]}}});
        assert_eq!(roles_at(&claims, "realm.roles"), ["a", "b"]);
        assert_eq!(roles_at(&claims, "https://x.example/r"), ["c"]);
        assert_eq!(roles_at(&claims, "by.my.app.r"), ["d"]);
        assert!(roles_at(&claims, "realm").is_empty() && roles_at(&claims, "none.roles").is_empty());
    }
}
