//! The headers and query parameters that go with every request, and that no argument may replace.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use reqwest::header::{COOKIE, HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;
use terret_net::{Secret, Swap, sounds_secret, with_texts_scrubbed};
use url::Url;

use crate::template::Place;

/// Headers that carry credentials, frame the request, or make a server take it for another. No argument sets them.
const NEVER_ARGUMENTS: &str = "accept accept-encoding authorization connection content-length content-type cookie \
    host proxy-authorization te transfer-encoding upgrade x-forwarded-host x-http-method x-http-method-override \
    x-method-override x-original-url x-rewrite-url";

type Scrubber = Box<dyn Fn(Vec<u8>) -> Vec<u8> + Send + Sync>;

#[derive(Default)]
pub struct Credentials {
    pub(crate) headers: HeaderMap,
    query: BTreeMap<String, String>,
    reserved: Reserved,
    secrets: Vec<Secret>,
    /// Made at its first use, so that a start does not pay for it.
    scrubber: OnceLock<Scrubber>,
}

/// The names that the credentials have taken, as `comparable` gives them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reserved(BTreeSet<(Place, String)>);

impl Credentials {
    /// `variables` are those that went into the values, by name. Where a reply echoes one, it is taken out, and so is
    /// a value that was written out under a name such as `api_key`.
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
            map.insert(key, value);
        }
        for (name, text) in headers.iter().chain(&query).filter(|(name, _)| sounds_secret(name)) {
            if !variables.values().any(|variable| text.contains(variable)) {
                variables.extend(text.split_whitespace().last().map(|token| (name.clone(), token.into())));
            }
        }
        let secret = |(name, value): (String, String)| Secret { name, value: value.trim().into(), hosts: Vec::new() };
        let secrets = variables.into_iter().map(secret).collect();
        Ok(Self { reserved: Reserved::by(&map, &query), headers: map, query, secrets, scrubber: OnceLock::new() })
    }

    pub(crate) fn reserved(&self) -> &Reserved {
        &self.reserved
    }

    /// A redirect's address may have them already, or may have other values under their names.
    pub(crate) fn add_to_query(&self, url: &mut Url) {
        if self.query.is_empty() {
            return;
        }
        let is_free = |pair: &&str| {
            url::form_urlencoded::parse(pair.as_bytes()).any(|(name, _)| !self.reserved.has(Place::Query, &name))
        };
        let kept = Vec::from_iter(url.query().unwrap_or_default().split('&').filter(is_free)).join("&");
        url.set_query(Some(&kept));
        url.query_pairs_mut().extend_pairs(&self.query);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.headers.is_empty() && self.query.is_empty()
    }

    pub(crate) fn scrub_text(&self, text: &str) -> String {
        let scrub = self.scrubber.get_or_init(|| Box::new(Swap::new(&self.secrets).scrubber()));
        String::from_utf8_lossy(&scrub(text.into())).into_owned()
    }

    /// Only text is changed, so that a secret made of digits spoils no number.
    pub(crate) fn scrub_data(&self, data: Value) -> Value {
        if self.secrets.is_empty() { data } else { with_texts_scrubbed(data, &|text| self.scrub_text(text)) }
    }
}

impl Reserved {
    fn by(headers: &HeaderMap, query: &BTreeMap<String, String>) -> Self {
        let cookie = headers.get(COOKIE).map(|value| String::from_utf8_lossy(value.as_bytes()));
        let cookies = cookie.iter().flat_map(|text| text.split(';')).filter_map(|pair| pair.split('=').next());
        let headers = headers.keys().map(|name| (Place::Header, name.as_str()));
        let query = query.keys().map(|name| (Place::Query, name.as_str()));
        let all = headers.chain(query).chain(cookies.map(|name| (Place::Cookie, name)));
        Self(all.map(|(place, name)| (place, comparable(name))).collect())
    }

    /// Of a name that the model has chosen. Several frameworks take `_method` for the request's method.
    pub(crate) fn is_barred(&self, place: Place, name: &str) -> bool {
        name == "_method" || self.has(place, name)
    }

    pub(crate) fn has(&self, place: Place, name: &str) -> bool {
        let name = comparable(name);
        let is_never = place == Place::Header && NEVER_ARGUMENTS.split_whitespace().any(|never| never == name);
        // Some servers take `key[]` for `key`.
        let stem = name.split('[').next().unwrap_or_default().to_owned();
        is_never || self.0.contains(&(place, stem)) || self.0.contains(&(place, name))
    }
}

/// Some servers ignore case, or take `_`, `.` and a space for `-`.
fn comparable(name: &str) -> String {
    name.trim().to_lowercase().replace(['_', '.', ' '], "-")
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
        let reserved = credentials().reserved;
        assert!(["API_KEY", "api.key", "api_key[]", "api_key[0]"].iter().all(|name| reserved.has(Place::Query, name)));
        assert!(["x_key", "Host"].iter().all(|name| reserved.has(Place::Header, name)));
        assert!(reserved.has(Place::Cookie, "session"));
        assert!(!reserved.has(Place::Query, "host") && !reserved.has(Place::Path, "api_key"));
    }

    #[test]
    fn a_name_with_brackets_reserves_only_itself() {
        let query = [("page[size]".into(), "100".into())];
        let reserved = Credentials::new(BTreeMap::new(), query.into(), BTreeMap::new()).unwrap().reserved;
        assert!(reserved.has(Place::Query, "page[size]") && !reserved.has(Place::Query, "page[number]"));
    }

    #[test]
    fn a_secret_made_of_digits_spoils_no_number() {
        let variables = [("PIN".into(), "12345678".into())];
        let credentials = Credentials::new(BTreeMap::new(), BTreeMap::new(), variables.into()).unwrap();
        let scrubbed = credentials.scrub_data(serde_json::json!([912345678, "12345678"]));
        assert_eq!(scrubbed, serde_json::json!([912345678, "terret-secret-PIN-placeholder"]));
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
