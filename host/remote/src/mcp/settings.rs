//! How an app reaches one of its servers.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use reqwest::Url;
use reqwest::header::{AUTHORIZATION, HeaderName, HeaderValue};

/// How to reach a server.
#[derive(Clone, PartialEq)]
pub struct Settings {
    pub name: String,
    pub transport: Transport,
    /// For connecting, and for each call.
    pub timeout: Duration,
    /// Whether a form that the server puts to the user is sent back with its defaults. Otherwise it may ask nothing.
    pub accept_defaults: bool,
    /// Values that must not show in any message.
    pub secrets: Vec<String>,
    pub cache: Option<PathBuf>,
}

#[derive(Clone, PartialEq)]
pub enum Transport {
    Stdio(Program),
    Http(Box<Address>),
}

#[derive(Clone, PartialEq)]
pub struct Program {
    pub command: String,
    pub arguments: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub folder: PathBuf,
}

#[derive(Clone, PartialEq)]
pub struct Address {
    pub url: Url,
    pub headers: HashMap<HeaderName, HeaderValue>,
    pub oauth: OAuth,
}

/// Who Terret says it is when a user signs in. Most servers need none of it.
#[derive(Clone, Default, PartialEq)]
pub struct OAuth {
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    /// The address of a document that describes the client, which some servers take as its id.
    pub client_metadata_url: Option<String>,
    pub scopes: Vec<String>,
    /// Where the browser is sent back to, if the client was registered with one place.
    pub redirect_uri: Option<String>,
}

impl Address {
    /// An error completes a sentence about the server.
    pub fn new(url: &str, headers: BTreeMap<String, String>, oauth: OAuth) -> Result<Self, String> {
        let url = terret_net::http_url(url).ok_or("its `url` must start with http:// or https://")?;
        let headers = headers.iter().map(|(name, value)| {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            header.ok_or(format!("its header `{name}` holds a character that no header may"))
        });
        Ok(Self { url, headers: headers.collect::<Result<_, _>>()?, oauth })
    }

    /// Whether the app's `headers` take the place of a sign-in.
    pub(super) fn has_own_key(&self) -> bool {
        self.headers.contains_key(&AUTHORIZATION)
    }
}
