//! The headers and query parameters that go with every request, and that no argument may replace.

use std::collections::{BTreeMap, BTreeSet};

use reqwest::header::{AUTHORIZATION, COOKIE, HeaderMap, HeaderName, HeaderValue};
use terret_net::{Secret, Swap};
use url::Url;

use crate::template::Place;

/// Headers that carry credentials, frame the request, or make a server take it for another. No argument sets them.
const NEVER_ARGUMENTS: &str = "accept accept-encoding authorization connection content-length content-type cookie \
    host proxy-authorization te transfer-encoding upgrade x-forwarded-host x-http-method x-http-method-override \
    x-method-override x-original-url x-rewrite-url";

#[derive(Clone, Default)]
pub struct Credentials {
    pub(crate) headers: HeaderMap,
    query: BTreeMap<String, String>,
    secrets: Vec<Secret>,
}

/// The names that the credentials have taken, as `comparable` gives them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reserved(BTreeSet<(Place, String)>);

impl Credentials {
    /// `variables` are those that went into the values, by name. Where a reply echoes one, it is taken out.
    pub fn new(
        headers: BTreeMap<String, String>,
        query: BTreeMap<String, String>,
        mut variables: BTreeMap<String, String>,
    ) -> Result<Self, String> {
        let mut map = HeaderMap::new();
        for (name, text) in &headers {
            let key = HeaderName::try_from(name).map_err(|_| format!("{name:?} cannot name a header"))?;
            let mut value = HeaderValue::from_bytes(text.trim().as_bytes())
                .map_err(|_| format!("the header {name} has a line break or another control character"))?;
            value.set_sensitive(true);
            if key == AUTHORIZATION && !variables.values().any(|variable| text.contains(variable)) {
                variables.extend(text.split_whitespace().last().map(|token| (name.clone(), token.into())));
            }
            map.insert(key, value);
        }
        let secret = |(name, value): (String, String)| Secret { name, value: value.trim().into(), hosts: Vec::new() };
        Ok(Self { headers: map, query, secrets: variables.into_iter().map(secret).collect() })
    }

    pub(crate) fn reserved(&self) -> Reserved {
        let cookie = self.headers.get(COOKIE).map(|value| String::from_utf8_lossy(value.as_bytes()));
        let cookies = cookie.iter().flat_map(|text| text.split(';')).filter_map(|pair| pair.split('=').next());
        let headers = self.headers.keys().map(|name| (Place::Header, name.as_str()));
        let query = self.query.keys().map(|name| (Place::Query, name.as_str()));
        let all = headers.chain(query).chain(cookies.map(|name| (Place::Cookie, name)));
        Reserved(all.map(|(place, name)| (place, comparable(name))).collect())
    }

    /// A redirect's address may have them already, or may have other values under their names.
    pub(crate) fn add_to_query(&self, url: &mut Url) {
        if self.query.is_empty() {
            return;
        }
        let reserved = self.reserved();
        let is_free = |pair: &&str| {
            url::form_urlencoded::parse(pair.as_bytes()).any(|(name, _)| !reserved.has(Place::Query, &name))
        };
        let kept = Vec::from_iter(url.query().unwrap_or_default().split('&').filter(is_free)).join("&");
        url.set_query(Some(&kept));
        url.query_pairs_mut().extend_pairs(&self.query);
    }

    pub(crate) fn scrub(&self, bytes: Vec<u8>) -> Vec<u8> {
        if self.secrets.is_empty() { bytes } else { Swap::new(&self.secrets).scrubber()(bytes) }
    }

    pub(crate) fn scrub_text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.scrub(text.into())).into_owned()
    }
}

impl Reserved {
    pub(crate) fn has(&self, place: Place, name: &str) -> bool {
        let name = comparable(name);
        let is_never = place == Place::Header && NEVER_ARGUMENTS.split_whitespace().any(|never| never == name);
        is_never || self.0.contains(&(place, name))
    }
}

/// Some servers ignore case, take `_`, `.` and a space for `-`, or take `key[]` for `key`.
fn comparable(name: &str) -> String {
    let stem = name.split('[').next().unwrap_or_default();
    stem.trim().to_lowercase().replace(['_', '.', ' '], "-")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn credentials() -> Credentials {
        let headers = [("X-Key", "one"), ("Cookie", "a=1; session=2"), ("Authorization", "Bearer written-out")];
        let headers = headers.map(|(name, value)| (name.to_owned(), value.to_owned()));
        Credentials::new(headers.into(), [("api_key".into(), "a&b".into())].into(), BTreeMap::new()).unwrap()
    }

    #[test]
    fn a_credentials_name_is_reserved_however_it_is_spelt_and_only_in_its_own_place() {
        let reserved = credentials().reserved();
        assert!(["API_KEY", "api.key", "api_key[]", "api_key[0]"].iter().all(|name| reserved.has(Place::Query, name)));
        assert!(["x_key", "Host"].iter().all(|name| reserved.has(Place::Header, name)));
        assert!(reserved.has(Place::Cookie, "session"));
        assert!(!reserved.has(Place::Query, "host") && !reserved.has(Place::Path, "api_key"));
    }

    #[test]
    fn the_query_has_each_credential_once() {
        let mut url = Url::parse("http://localhost/?ids=1,2&api%5Fkey=other").unwrap();
        credentials().add_to_query(&mut url);
        assert_eq!(url.query(), Some("ids=1,2&api_key=a%26b"));
    }

    #[test]
    fn a_token_that_was_written_out_is_scrubbed_too() {
        assert!(!credentials().scrub_text("Bad token written-out").contains("written-out"));
    }
}
