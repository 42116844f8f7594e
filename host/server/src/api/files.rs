//! Files on their way in, as a request's attachments, and on their way out.

use std::fmt;

use axum::http::header;
use axum::response::{IntoResponse, Response};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use schemars::JsonSchema;
use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer};
use terret_core::file::{self, Attachment, File};

/// An image goes to the model, and a document becomes a variable that is named after the file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Attachment")]
pub(super) struct Attached {
    /// Such as `report.pdf`.
    name: String,
    /// Its content, in base64.
    #[serde(deserialize_with = "decoded")]
    #[schemars(with = "String")]
    data: Vec<u8>,
    /// It is needed only where neither the content nor the name tells, as for a CSV file with no extension.
    media_type: Option<String>,
}

impl From<Attached> for Attachment {
    fn from(Attached { name, data, media_type }: Attached) -> Self {
        Self { name, media_type, content: data }
    }
}

/// Straight from the body, so that the base64 is never copied.
fn decoded<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    struct Base64;
    impl Visitor<'_> for Base64 {
        type Value = Vec<u8>;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("a file's content in base64")
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<u8>, E> {
            file::decode_base64(text)
                .map_err(|error| E::custom(format!("an attachment's `data` is not base64 ({error})")))
        }
    }
    deserializer.deserialize_str(Base64)
}

/// A tool wrote it, so a browser must save it, and never run it as a page of this origin.
pub(super) fn download(file: File, content: Vec<u8>) -> Response {
    let name = utf8_percent_encode(&file.name, NON_ALPHANUMERIC).to_string().replace("%2E", ".").replace("%5F", "_");
    let headers = [
        (header::CONTENT_TYPE, file.media_type),
        (header::CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{name}")),
        (header::CONTENT_SECURITY_POLICY, "sandbox".into()),
    ];
    (headers, content).into_response()
}
