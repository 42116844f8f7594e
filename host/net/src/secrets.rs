//! Secrets that a plugin uses without seeing: placeholders become values on the way out, and values
//! become placeholders on the way back.

use aho_corasick::{AhoCorasick, MatchKind};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, HeaderValue, header};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use url::Url;

use crate::hosts::{HostPattern, is_loopback};

const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const IN_PATH: &AsciiSet = &IN_QUERY.remove(b':').remove(b'@');

/// Anything shorter turns up in ordinary words, and could be guessed anyway.
const SHORTEST_SCRUBBED: usize = 6;

/// A value, and the hosts that may receive it.
#[derive(Clone)]
pub struct Secret {
    pub name: String,
    pub value: String,
    pub hosts: Vec<HostPattern>,
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.placeholder())
    }
}

impl Secret {
    /// What the plugin's variable holds. No encoding changes it, so it is found wherever it was put.
    pub fn placeholder(&self) -> String {
        format!("terret-secret-{}-placeholder", self.name)
    }

    fn encoded(&self, set: &'static AsciiSet) -> String {
        utf8_percent_encode(&self.value, set).to_string()
    }
}

/// As JSON writers that keep to ASCII escape it.
fn ascii_only(units: impl Iterator<Item = u16>) -> String {
    units.map(|unit| if unit < 0x80 { char::from(unit as u8).into() } else { format!("\\u{unit:04x}") }).collect()
}

/// The secrets of one exchange, and every form in which they may come back.
pub struct Swap<'a> {
    secrets: &'a [Secret],
    echoes: Vec<(String, String)>,
}

impl<'a> Swap<'a> {
    pub fn new(secrets: &'a [Secret]) -> Self {
        let forms = secrets.iter().filter(|secret| secret.value.len() >= SHORTEST_SCRUBBED).flat_map(|secret| {
            let quoted = Value::from(secret.value.as_str()).to_string();
            let in_json = &quoted[1..quoted.len() - 1];
            let in_query = secret.encoded(IN_QUERY);
            let in_path = secret.encoded(IN_PATH);
            let in_form = in_query.replace("%20", "+");
            let forms = [secret.value.clone(), in_json.into(), in_json.replace('/', "\\/"), in_query, in_path, in_form];
            // A server may take a header's bytes for Latin-1.
            let in_ascii = [ascii_only(in_json.encode_utf16()), ascii_only(in_json.bytes().map(u16::from))];
            forms.into_iter().chain(in_ascii).map(|form| (form, secret.placeholder()))
        });
        Self { secrets, echoes: forms.collect() }
    }

    /// Puts in the values that this URL's host may have. Fails with the reason that one cannot be sent.
    pub fn reveal(&mut self, url: &mut Url, headers: &mut HeaderMap) -> Result<(), String> {
        let destination = url.clone();
        for secret in self.secrets.iter().filter(|secret| secret.hosts.iter().any(|host| host.matches(&destination))) {
            // A compressed or partial echo would not be recognised.
            headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
            headers.remove(header::RANGE);
            let placeholder = secret.placeholder();
            let before = (url.clone(), headers.clone());
            url.set_path(&url.path().replace(&placeholder, &secret.encoded(IN_PATH)));
            url.set_query(url.query().map(|query| query.replace(&placeholder, &secret.encoded(IN_QUERY))).as_deref());
            for value in headers.values_mut() {
                let Some(text) = std::str::from_utf8(value.as_bytes()).ok() else { continue };
                let revealed = self.in_basic(text, secret).unwrap_or_else(|| text.replace(&placeholder, &secret.value));
                *value = HeaderValue::from_bytes(revealed.as_bytes())
                    .map_err(|_| format!("{} holds a line break, so it cannot go in a header", secret.name))?;
            }
            if (&*url, &*headers) != (&before.0, &before.1) && url.scheme() != "https" && !is_loopback(url) {
                return Err(format!("{} is sent only over HTTPS", secret.name));
            }
        }
        Ok(())
    }

    fn in_basic(&mut self, header: &str, secret: &Secret) -> Option<String> {
        let (scheme, encoded) = header.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("basic"))?;
        let credentials = String::from_utf8(BASE64_STANDARD.decode(encoded.trim()).ok()?).ok()?;
        credentials.contains(&secret.placeholder()).then(|| {
            let revealed = BASE64_STANDARD.encode(credentials.replace(&secret.placeholder(), &secret.value));
            // With two secrets in one header, what is encoded here holds the first already.
            let harmless = self.echoes.iter().find(|(echo, _)| echo == encoded).map_or(encoded, |(_, own)| own);
            self.echoes.push((revealed.clone(), harmless.to_owned()));
            format!("{scheme} {revealed}")
        })
    }

    pub fn scrubber(&self) -> impl Fn(Vec<u8>) -> Vec<u8> + use<> {
        let (echoes, placeholders): (Vec<_>, Vec<_>) = self.echoes.iter().cloned().unzip();
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&echoes);
        move |bytes| match &finder {
            _ if placeholders.is_empty() => bytes,
            Ok(finder) => finder.replace_all_bytes(&bytes, &placeholders),
            Err(_) => Vec::new(),
        }
    }
}

/// Whether the name of a header or a parameter suggests that its value is a credential.
pub fn sounds_secret(name: &str) -> bool {
    ["auth", "cookie", "key", "pass", "secret", "token"].iter().any(|word| name.to_lowercase().contains(word))
}

/// The token of an `Authorization: Bearer …` header.
pub fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// JSON in which every string and every key has been through `scrub`.
pub fn with_texts_scrubbed(data: Value, scrub: &impl Fn(&str) -> String) -> Value {
    match data {
        Value::String(text) => scrub(&text).into(),
        Value::Array(items) => items.into_iter().map(|item| with_texts_scrubbed(item, scrub)).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, value)| (scrub(&key), with_texts_scrubbed(value, scrub))).collect()
        }
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_echo_is_scrubbed_however_json_escapes_it() {
        let secrets = [Secret { name: "K".into(), value: "pä/ss".into(), hosts: Vec::new() }];
        let scrubbed = Swap::new(&secrets).scrubber()(r"pä\/ss p\u00e4/ss p\u00c3\u00a4/ss".into());
        assert_eq!(String::from_utf8(scrubbed).unwrap(), ["terret-secret-K-placeholder"; 3].join(" "));
    }

    #[test]
    fn a_secret_never_travels_in_the_clear_beyond_loopback() {
        let secrets =
            [Secret { name: "KEY".into(), value: "a/b c".into(), hosts: vec!["example.com".parse().unwrap()] }];
        let reveal = |origin: &str| {
            let mut url: Url = format!("{origin}/?key={}", secrets[0].placeholder()).parse().unwrap();
            Swap::new(&secrets).reveal(&mut url, &mut HeaderMap::new()).map(|()| url.query().unwrap().to_owned())
        };
        assert_eq!(reveal("https://example.com").unwrap(), "key=a%2Fb%20c");
        assert_eq!(reveal("http://example.com").unwrap_err(), "KEY is sent only over HTTPS");
        assert_eq!(reveal("https://example.org").unwrap(), "key=terret-secret-KEY-placeholder");
    }
}
