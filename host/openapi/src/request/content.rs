//! A request's body, as JSON, a form, parts, or bytes.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Method, RequestBuilder, multipart};
use serde_json::{Map, Value};
use terret_core::file;
use terret_core::json::to_text;

use super::style;
use crate::credentials::Reserved;
use crate::media;
use crate::template::{Body, BodyKind, Field, Place};

/// What would end a part's name or its header, encoded as browsers do.
const IN_PART_NAME: &AsciiSet = &CONTROLS.add(b'"').add(b'\\');
const UNKNOWN_TYPE: &str = "application/octet-stream";

/// It is kept as data, since a redirect needs it again.
#[derive(Clone)]
pub(crate) enum Content {
    None,
    Whole(Piece),
    Parts(Vec<(String, Piece)>),
}

#[derive(Clone)]
pub(crate) struct Piece {
    bytes: Vec<u8>,
    media_type: Option<String>,
    file_name: Option<String>,
}

impl Content {
    pub(super) fn of(body: &Body, value: &Value, reserved: &Reserved) -> Result<Self, String> {
        let whole = |text: String| Self::Whole(Piece::text(text, Some(&body.media_type)));
        let fields = || {
            let fields = value.as_object().ok_or("`body` must be an object of the form's fields.")?;
            // Some servers read a form's fields and the query as one.
            match fields.keys().find(|name| reserved.is_barred(Place::Query, name)) {
                Some(name) => Err(format!("`body` cannot set `{name}`. Leave that out.")),
                None => Ok(fields),
            }
        };
        Ok(match body.kind {
            _ if value.is_null() => Self::None,
            BodyKind::Json => whole(value.to_string()),
            BodyKind::Form => whole(form(fields()?, body)),
            BodyKind::Multipart => {
                Some(parts(fields()?, body)?).filter(|parts| !parts.is_empty()).map_or(Self::None, Self::Parts)
            }
            BodyKind::Raw => Self::Whole(Piece::file("body", value, Some(&body.media_type))?),
        })
    }

    pub(crate) fn add_to(self, request: RequestBuilder, mut headers: HeaderMap, method: &Method) -> RequestBuilder {
        match self {
            Self::None if method.is_safe() => request.headers(headers),
            // Without this, some servers answer 411.
            Self::None => request.headers(headers).header(CONTENT_LENGTH, 0),
            Self::Whole(Piece { bytes, media_type, .. }) => {
                let media_type = media_type.and_then(|text| HeaderValue::from_str(&text).ok());
                headers.extend(media_type.map(|value| (CONTENT_TYPE, value)));
                request.headers(headers).body(bytes)
            }
            Self::Parts(parts) => {
                headers.remove(CONTENT_TYPE);
                let form = multipart::Form::new().percent_encode_noop();
                let form = parts.into_iter().fold(form, |form, (name, piece)| form.part(name, piece.into_part()));
                request.headers(headers).multipart(form)
            }
        }
    }
}

impl Piece {
    fn text(text: String, media_type: Option<&str>) -> Self {
        Self { bytes: text.into(), media_type: media_type.map(str::to_owned), file_name: None }
    }

    /// The value is the file's text, or an object with its `name` and its `text` or `base64`.
    fn file(field: &str, value: &Value, described_type: Option<&str>) -> Result<Self, String> {
        let bytes = match (value.as_str().or(value["text"].as_str()), value["base64"].as_str()) {
            (Some(text), None) => text.into(),
            (None, Some(base64)) => {
                file::decode_base64(base64).map_err(|_| format!("The `base64` of `{field}` is not base64."))?
            }
            _ => return Err(format!("`{field}` is a file, so it needs either `text` or `base64`.")),
        };
        let name = file::plain_name(value["name"].as_str().unwrap_or(field));
        let types = [value["media_type"].as_str(), described_type, mime_guess::from_path(&name).first_raw()];
        let media_type = types.into_iter().flatten().find(|text| media::is_exact(text)).unwrap_or(UNKNOWN_TYPE);
        Ok(Self { bytes, media_type: Some(media_type.into()), file_name: Some(name) })
    }

    fn into_part(self) -> multipart::Part {
        let media_type = self.media_type.and_then(|text| HeaderValue::from_str(&text).ok());
        let headers = HeaderMap::from_iter(media_type.map(|value| (CONTENT_TYPE, value)));
        let part = multipart::Part::bytes(self.bytes).headers(headers);
        match self.file_name {
            Some(name) => part.file_name(name),
            None => part,
        }
    }
}

/// Where the description gives a field no style, each item of a list is a field of its own.
fn items_of(value: &Value) -> impl Iterator<Item = &Value> {
    terret_core::json::one_or_many(value).iter().filter(|item| !item.is_null())
}

fn form(fields: &Map<String, Value>, body: &Body) -> String {
    let pairs = fields.iter().flat_map(|(name, value)| match body.fields.get(name).and_then(|field| field.encoding) {
        Some(encoding) => style::pairs(name, value, encoding, style::escape_for(encoding)),
        None => items_of(value).map(|item| (name.clone(), style::escape(&to_text(item)))).collect(),
    });
    Vec::from_iter(pairs.map(|(name, value)| format!("{}={value}", style::escape_name(&name)))).join("&")
}

fn parts(fields: &Map<String, Value>, body: &Body) -> Result<Vec<(String, Piece)>, String> {
    let usual = Field::default();
    let mut parts = Vec::new();
    let mut add = |name: &str, piece| parts.push((part_name(name), piece));
    for (name, value) in fields {
        let field = body.fields.get(name).unwrap_or(&usual);
        let described_type = field.media_type.as_deref().filter(|text| media::is_exact(text));
        match field.encoding {
            // A description may give a file no type at all.
            _ if field.is_file || items_of(value).any(|item| item["base64"].is_string()) => {
                for item in items_of(value) {
                    add(name, Piece::file(name, item, described_type)?);
                }
            }
            Some(encoding) => {
                for (name, text) in style::pairs(name, value, encoding, str::to_owned) {
                    add(&name, Piece::text(text, described_type));
                }
            }
            None => {
                for item in items_of(value) {
                    let implied_type = (item.is_object() || item.is_array()).then_some("application/json");
                    add(name, Piece::text(to_text(item), described_type.or(implied_type)));
                }
            }
        }
    }
    Ok(parts)
}

/// Letters beyond ASCII stay as they are, since servers do not decode a part's name.
fn part_name(name: &str) -> String {
    let write = |letter: char| match letter.is_ascii() {
        true => utf8_percent_encode(&letter.to_string(), IN_PART_NAME).to_string(),
        false => letter.into(),
    };
    name.chars().map(write).collect()
}
