//! What an app says of one API.

use std::path::PathBuf;
use std::time::Duration;

use url::Url;

use crate::credentials::Credentials;

pub struct Settings {
    pub name: String,
    pub description: Location,
    /// It takes the place of every server in the description. There are no credentials without it.
    pub base_url: Option<Url>,
    pub credentials: Credentials,
    /// For a whole call, with its redirects and waits.
    pub timeout: Duration,
    pub cache: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub enum Location {
    File(PathBuf),
    Url(Url),
}

/// The error completes a sentence about the address, and does not quote it.
pub fn parse_base_url(text: &str) -> Result<Url, &'static str> {
    let url = terret_net::http_url(text.trim());
    let url = url.ok_or("is not a whole address; write it like \"https://api.example.com/v1\"")?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err("has a user's name or a password; put those in `headers`, as an Authorization");
    }
    if url.query().is_some() || url.fragment().is_some() {
        return Err("has a `?` or a `#`; put what follows it in `query`");
    }
    Ok(url)
}
