//! Makes requests that say who is asking, and turns an address into text.

use std::time::Duration;

use terret_sdk::{Failure, http};
use url::Url;
use webpage::charset;

use crate::compression;

/// Less than a call's default time limit, so that a silent server is named in the failure.
const PATIENCE: Duration = Duration::from_secs(20);

/// A variable that is set to something.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub fn send(request: http::Request) -> Result<http::Response, Failure> {
    let contact = variable("CONTACT").map(|contact| format!("; {contact}")).unwrap_or_default();
    let agent = format!("terret-web/{} (a tool of a Terret agent{contact})", env!("CARGO_PKG_VERSION"));
    request.header("user-agent", agent).timeout(PATIENCE).send()
}

pub struct Resource {
    pub url: Url,
    /// The media type, in lower case. It is empty if the server named none, or only that of an archive.
    pub kind: String,
    pub text: String,
}

impl Resource {
    pub fn is_text(&self) -> bool {
        let Self { kind, text, .. } = self;
        let is_named_text =
            kind.starts_with("text/") || ["xml", "json", "javascript"].iter().any(|end| kind.ends_with(end));
        let is_binary = text.starts_with("%PDF-") || text.chars().take(1024).any(|c| c == '\0');
        (is_named_text || self.is_unnamed()) && !is_binary
    }

    pub fn is_html(&self) -> bool {
        self.kind.contains("html") || (self.is_unnamed() && self.text.trim_start().starts_with('<'))
    }

    fn is_unnamed(&self) -> bool {
        matches!(self.kind.as_str(), "" | "application/octet-stream")
    }
}

pub fn resource(address: &str, accept: &str) -> Result<Resource, Failure> {
    let url = parse(address.trim())?;
    let request = http::get(url.as_str()).header("accept", accept).header("accept-encoding", "identity");
    let response = send(request)?.ok()?;
    // Links are relative to where any redirect led.
    let url = response.header("terret-url").and_then(|last| last.parse().ok()).unwrap_or(url);
    let coding = response.header("content-encoding").unwrap_or_default().to_ascii_lowercase();
    let content_type = response.header("content-type").unwrap_or_default().to_ascii_lowercase();
    let kind = content_type.split(';').next().unwrap_or_default().trim();
    let names_archive = compression::is_gzip(&response.body) && (kind.contains("zip") || kind.contains("octet-stream"));
    let body = compression::unpack(response.body, &coding, &url)?;
    let text = charset::decode(&body, &content_type);
    Ok(Resource { url, kind: if names_archive { String::new() } else { kind.to_owned() }, text })
}

/// People and models leave the scheme out of a site's name.
fn parse(address: &str) -> Result<Url, Failure> {
    let parsed = match Url::parse(address) {
        Err(url::ParseError::RelativeUrlWithoutBase) if address.starts_with(char::is_alphanumeric) => {
            Url::parse(&format!("https://{address}"))
        }
        parsed => parsed,
    };
    let url = parsed.ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| Failure::new("bad_input", format!("{address:?} is not an http or https URL.")))
}
