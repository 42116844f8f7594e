//! `[auth]`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use terret_agent::Agent;
use terret_core::people::{Auth, Members, Oidc};

use crate::{Error, Problem};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AuthTable {
    /// The issuer of an OpenID Connect provider whose tokens are accepted.
    oidc: Option<String>,
    /// What a token must have in its `aud`. It is required with `oidc`.
    audience: Option<String>,
    /// The client that the web page signs in as.
    client_id: Option<String>,
    /// What the web page asks for beside `openid`.
    scopes: Vec<String>,
    /// A dotted path to the claim that lists a user's roles.
    roles_claim: Option<String>,
    /// The names of the users in each role.
    #[schemars(with = "BTreeMap<String, Vec<String>>")]
    pub(super) roles: Members,
    /// The roles that may act for another user, with the header `Terret-User`.
    act_as: Vec<String>,
}

impl AuthTable {
    pub(crate) fn read(&self) -> Result<Auth, Error> {
        let oidc = self.provider().map_err(|why| Error::app(format!("agent.toml: {why}")))?;
        Ok(Auth { members: self.roles.clone(), act_as: self.act_as.clone(), oidc })
    }

    fn provider(&self) -> Result<Option<Oidc>, String> {
        let Some(issuer) = self.oidc.clone() else {
            let has_its_keys = [&self.audience, &self.client_id, &self.roles_claim].iter().any(|key| key.is_some());
            if has_its_keys || !self.scopes.is_empty() {
                return Err("[auth] has keys for a provider, but no `oidc`; add the provider's issuer".into());
            }
            return Ok(None);
        };
        let is_safe = |url: url::Url| url.scheme() == "https" || terret_net::is_this_machine(&url);
        if !issuer.parse().is_ok_and(is_safe) {
            return Err("`oidc` must be the provider's issuer, starting with https://, or http:// on loopback".into());
        }
        let Some(audience) = self.audience.clone().filter(|audience| !audience.is_empty()) else {
            return Err("`oidc` needs `audience`, or a token for any other app would do\n  \
                        add the `aud` of this app's tokens, such as:\n    audience = \"terret\""
                .into());
        };
        let Self { client_id, scopes, roles_claim, .. } = self;
        let roles_claim = roles_claim.clone();
        Ok(Some(Oidc { issuer, audience, client_id: client_id.clone(), scopes: scopes.clone(), roles_claim }))
    }
}

/// Roles that are needed, and that nobody can have. With a claim, only the provider knows.
pub(crate) fn empty_roles(auth: &Auth, agent: &Agent) -> Vec<Problem> {
    if auth.oidc.as_ref().is_some_and(|oidc| oidc.roles_claim.is_some()) {
        return Vec::new();
    }
    let approvers = agent.policies().all.iter().flat_map(|policy| &policy.terms.approvers);
    let needed = std::collections::BTreeSet::from_iter(approvers.chain(&auth.act_as));
    let warn =
        |role| Problem::warning(format!("nobody has the role `{role}`\n  list its users in [auth], under `roles`"));
    needed.into_iter().filter(|role| !auth.members.has_anyone_in(role)).map(warn).collect()
}
