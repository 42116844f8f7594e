//! Makes an envelope of an API's reply.

use std::time::Duration;

use encoding_rs::{Encoding, UTF_8};
use mime::Mime;
use reqwest::header::{CONTENT_DISPOSITION, CONTENT_ENCODING, CONTENT_TYPE, HeaderName, LOCATION};
use reqwest::{Response, StatusCode};
use serde_json::{Value, json};
use terret_core::envelope::{Failure, code};
use terret_core::json::{self, JsonError};
use terret_core::limits::HTTP_BODY_BYTES;
use terret_core::text::clip;
use terret_core::{file, limits};

use crate::credentials::Credentials;
use crate::media;

pub(crate) const RATE_LIMIT: &str = "rate_limit";
/// Of the body of a failure, which may be a whole page.
const ERROR_CHARACTERS: usize = 1000;
/// A file is kept as base64, which is a third larger.
const FILE_BYTES: usize = limits::RESULT_BYTES / 4 * 3;
const COMPRESSIONS: [&str; 4] = ["gzip", "deflate", "br", "zstd"];

struct Reply {
    /// Empty if the server gave none.
    media_type: String,
    disposition: String,
    path: String,
    body: Vec<u8>,
}

/// `wait` is what its `Retry-After` asks for.
pub(crate) async fn read(
    response: Response,
    wait: Option<Duration>,
    credentials: &Credentials,
) -> Result<Value, Failure> {
    let status = response.status();
    let header = |name: HeaderName| {
        let value = response.headers().get(name).map(|value| String::from_utf8_lossy(value.as_bytes()));
        credentials.scrub_text(&value.unwrap_or_default())
    };
    let media_type = header(CONTENT_TYPE);
    let disposition = header(CONTENT_DISPOSITION);
    let compression = header(CONTENT_ENCODING);
    let location = header(LOCATION);
    let path = credentials.scrub_text(response.url().path());
    let body = match terret_net::read_at_most(response, HTTP_BODY_BYTES).await {
        Ok(Some(body)) if body.is_empty() || !COMPRESSIONS.contains(&compression.as_str()) => body,
        _ if !status.is_success() => Vec::new(),
        Ok(Some(_)) => {
            let why =
                format!("The API served the call, but sent its reply as {compression}, which it was asked not to.");
            return Err(Failure::new(code::BAD_OUTPUT, why));
        }
        Ok(None) => return Err(too_large(HTTP_BODY_BYTES)),
        Err(error) => {
            let cause = terret_net::cause(&error);
            let why = format!("The API answered {status}, but the rest of its reply was lost: {cause}.");
            return Err(Failure::new(code::UNAVAILABLE, why));
        }
    };
    if status == StatusCode::CREATED && body.is_empty() && !location.is_empty() {
        return Ok(json!({"location": location}));
    }
    let reply = Reply { media_type, disposition, path, body };
    if status.is_success() { reply.data(credentials) } else { Err(reply.failure(status, wait, credentials)) }
}

pub(crate) fn asks_to_wait(wait: Duration) -> String {
    format!("The API asks for a wait of {} seconds.", wait.as_secs_f64().ceil())
}

fn too_large(limit: usize) -> Failure {
    let why = format!("The API served the call, but its reply is over the limit of {} MiB.", limit >> 20);
    Failure::new(code::TOO_LARGE, why)
}

impl Reply {
    fn data(self, credentials: &Credentials) -> Result<Value, Failure> {
        if self.body.is_empty() {
            return Ok(Value::Null);
        }
        let may_be_json = self.media_type.is_empty() || media::is_json(&self.media_type);
        let is_download = self.disposition.to_lowercase().starts_with("attachment");
        // A download keeps its bytes, and an unmarked body is text only if it plainly is.
        let must_be_utf8 = self.media_type.is_empty() || (is_download && !may_be_json);
        let is_text = may_be_json || media::is_text(&self.media_type);
        if !is_text || (must_be_utf8 && str::from_utf8(&self.body).is_err()) {
            if self.body.len() > FILE_BYTES {
                return Err(too_large(FILE_BYTES));
            }
            return Ok(self.as_file("blob", file::encode_base64(&self.body)));
        }
        let data = if may_be_json {
            match json::parse(&json::mended(&self.text())) {
                Ok(data) => data,
                Err(error @ (JsonError::TooLarge | JsonError::TooDeep)) => return Err(error.in_result()),
                Err(_) => self.text().into(),
            }
        } else if is_download {
            self.as_file("text", String::from_utf8_lossy(&self.body).into_owned())
        } else {
            self.text().into()
        };
        Ok(credentials.scrub_data(data))
    }

    fn text(&self) -> String {
        let parsed = self.media_type.parse::<Mime>().ok();
        let charset = parsed.as_ref().and_then(|parsed| parsed.get_param(mime::CHARSET));
        let encoding = charset.and_then(|label| Encoding::for_label(label.as_str().as_bytes()));
        encoding.unwrap_or(UTF_8).decode(&self.body).0.into_owned()
    }

    /// In the form in which any tool returns a file.
    fn as_file(&self, field: &str, content: String) -> Value {
        let resource = json!({"uri": self.file_name(), "mimeType": self.media_type, field: content});
        json!({"content": [{"type": "resource", "resource": resource}]})
    }

    fn file_name(&self) -> String {
        // A disposition's parameters are written as a media type's are.
        let parsed = format!("file/{}", self.disposition).parse::<Mime>().ok();
        let parameter = |name| Some(parsed.as_ref()?.get_param(name)?.as_str());
        let extended = parameter("filename*").and_then(|value| value.rsplit('\'').next());
        file::plain_name(extended.or(parameter("filename")).unwrap_or(&self.path))
    }

    fn failure(self, status: StatusCode, wait: Option<Duration>, credentials: &Credentials) -> Failure {
        let code = match status.as_u16() {
            400 | 422 => code::BAD_INPUT,
            401 => "unauthorized",
            403 => "forbidden",
            404 | 410 => "not_found",
            409 => "conflict",
            429 => RATE_LIMIT,
            _ => "upstream",
        };
        let text = credentials.scrub_text(&self.text());
        let words = Vec::from_iter(text.split_whitespace().take(ERROR_CHARACTERS)).join(" ");
        let wait = wait.map(asks_to_wait).unwrap_or_default();
        let sentences = [&format!("HTTP {status}."), wait.as_str(), &clip(&words, ERROR_CHARACTERS)];
        Failure::new(code, Vec::from_iter(sentences.into_iter().filter(|sentence| !sentence.is_empty())).join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn data(media_type: &str, disposition: &str, body: &[u8]) -> Value {
        let path = "/files/7".into();
        Reply { media_type: media_type.into(), disposition: disposition.into(), path, body: body.into() }
            .data(&Credentials::default())
            .unwrap()
    }

    #[test]
    fn a_body_is_json_or_text_by_its_media_type() {
        assert_eq!(
            data("application/hal+json", "", b"\xef\xbb\xbf[12345678901234567890123]"),
            json!(["12345678901234567890123"])
        );
        for media_type in ["", "application/x-amz-json-1.1", "Application/JSON ; charset=utf-8"] {
            assert_eq!(data(media_type, "", b"[1]"), json!([1]));
        }
        assert_eq!(data("application/json", "", b"OK"), "OK");
        assert_eq!(data("application/json", "", b""), Value::Null);
        assert_eq!(data("text/plain", "", b"007"), "007");
        assert_eq!(data("text/plain; charset=ISO-8859-1", "", b"Troms\xf8"), "Tromsø");
    }

    #[test]
    fn anything_else_is_a_file_with_the_name_that_the_server_gave_it() {
        let resource = |media_type, disposition| data(media_type, disposition, b"a,b")["content"][0]["resource"].take();
        assert_eq!(resource("application/pdf", ""), json!({"uri": "7", "mimeType": "application/pdf", "blob": "YSxi"}));
        assert_eq!(resource("text/csv", "attachment; filename=\"../Q3 sums.csv\"")["uri"], "Q3 sums.csv");
        assert_eq!(data("text/csv", "attachment", b"\xf8")["content"][0]["resource"]["blob"], "+A==");
        assert_eq!(resource("text/csv", "attachment; filename*=utf-8''S%C3%B8r.csv")["uri"], "S%C3%B8r.csv");
    }
}
