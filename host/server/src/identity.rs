//! Whom a request is from: its token, that user's roles, and any user that they act for.

use axum::http::{HeaderMap, StatusCode};
use terret_core::people::{Auth, Person};
use terret_core::store::LOCAL_USER;
use terret_core::text::is_fit_for_id;

use crate::error::Refusal;
use crate::oidc::Providers;

const ACTING_FOR: &str = "terret-user";

#[derive(Default)]
pub struct Identities {
    /// These hashes compare in constant time, whatever the tokens' lengths.
    tokens: Vec<(String, blake3::Hash)>,
    /// It stays so if a reload takes `oidc` away, or the server would then let everyone in.
    began_closed: bool,
    pub(crate) providers: Providers,
}

impl Identities {
    /// `tokens` is `user:token,…`.
    pub fn new(tokens: Option<&str>, auth: &Auth) -> Result<Self, String> {
        let mut known: Vec<(String, blake3::Hash)> = Vec::new();
        for (place, entry) in
            tokens.into_iter().flat_map(|list| list.split(',')).filter(|entry| !entry.trim().is_empty()).enumerate()
        {
            let fault = |why| format!("entry {} of TERRET_TOKENS {why}; write it as user:token,other:token", place + 1);
            let parts = entry.split_once(':').map(|(user, token)| (user.trim(), token.trim()));
            let (user, token) = parts
                .filter(|(user, token)| !user.is_empty() && !token.is_empty())
                .ok_or_else(|| fault("lacks a user or a token"))?;
            let hash = blake3::hash(token.as_bytes());
            if known.iter().any(|(_, other)| *other == hash) {
                return Err(fault("repeats a token"));
            }
            known.push((user.to_owned(), hash));
        }
        let began_closed = !known.is_empty() || auth.oidc.is_some();
        Ok(Self { tokens: known, began_closed, providers: Providers::default() })
    }

    pub fn need_tokens(&self, auth: &Auth) -> bool {
        self.began_closed || auth.oidc.is_some()
    }

    pub(crate) fn has_own_tokens(&self) -> bool {
        !self.tokens.is_empty()
    }

    pub(crate) async fn identify(&self, headers: &HeaderMap, auth: &Auth) -> Result<Person, Refusal> {
        let sender = self.sender(headers, auth).await?;
        let mut named = headers.get_all(ACTING_FOR).iter();
        let Some(name) = named.next() else { return Ok(sender) };
        if !auth.act_as.iter().any(|role| sender.has_role(role)) {
            return Err(Refusal::forbidden("only a role that `act_as` lists, under [auth], may send Terret-User"));
        }
        let name = std::str::from_utf8(name.as_bytes()).ok().filter(|name| is_fit_for_id(name));
        let unfit = || Refusal::bad_request("send one Terret-User, of 1 to 200 bytes with no control characters");
        let name = name.filter(|_| named.next().is_none()).ok_or_else(unfit)?;
        Ok(Person { via: Some(sender.name), ..Person::named(name) })
    }

    async fn sender(&self, headers: &HeaderMap, auth: &Auth) -> Result<Person, Refusal> {
        if !self.need_tokens(auth) {
            return Ok(Person { is_sole_user: true, ..auth.members.person(LOCAL_USER.into(), Vec::new()) });
        }
        let unknown = || Refusal::new(StatusCode::UNAUTHORIZED, "send a valid token as `Authorization: Bearer …`");
        let token = terret_net::bearer_token(headers).ok_or_else(unknown)?;
        let hash = blake3::hash(token.as_bytes());
        let user =
            self.tokens.iter().fold(None, |found, (user, known)| if *known == hash { Some(user) } else { found });
        if let Some(user) = user {
            return Ok(auth.members.person(user.clone(), Vec::new()));
        }
        let provider = self.providers.of(auth.oidc.as_ref().ok_or_else(unknown)?);
        let Person { name, roles, .. } = provider.verify(token).await?;
        Ok(auth.members.person(name, roles))
    }
}
