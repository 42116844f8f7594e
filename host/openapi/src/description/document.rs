//! A description as JSON, and the references within it.

use percent_encoding::percent_decode_str;
use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy};
use terret_core::json::{self, to_text};
use terret_core::limits::{API_DESCRIPTION_BYTES, JSON_DEPTH};
use terret_core::text::{self, clip};

/// References that lead only to other references, past which they are taken to go round.
const MOST_HOPS: usize = 32;

pub(super) struct Document {
    pub(super) root: Value,
    pub(super) is_swagger: bool,
}

impl Document {
    pub(super) fn parse(content: &[u8]) -> Result<Self, String> {
        let text = text::decode(content).map_err(|error| error.to_string())?;
        let root = match text.trim_start().chars().next() {
            Some('{') => {
                json::parse_stored(&json::without_lone_surrogates(&text)).map_err(|error| format!("it {error}"))?
            }
            Some('<') => return Err("it is a web page or XML; give the JSON or YAML file that it shows".into()),
            _ => from_yaml(&text)?,
        };
        let version = root.get("openapi").or(root.get("swagger")).map(to_text);
        let version = version.ok_or("it has no `openapi` or `swagger` key, so it is no OpenAPI description")?;
        match version.split('.').next() {
            Some("3") => Ok(Self { root, is_swagger: false }),
            Some("2") => Ok(Self { root, is_swagger: true }),
            _ => Err(format!("it is of version {}; convert it to OpenAPI 3", clip(&version, 20))),
        }
    }

    /// The value itself, or what it refers to.
    pub(super) fn resolve<'a>(&'a self, mut value: &'a Value) -> Result<&'a Value, String> {
        for _ in 0..MOST_HOPS {
            match value["$ref"].as_str() {
                Some(reference) => value = self.target(reference)?,
                None => return Ok(value),
            }
        }
        Err("it has references that lead only to one another".into())
    }

    pub(super) fn target(&self, reference: &str) -> Result<&Value, String> {
        let shown = || clip(reference, 200);
        let pointer = reference.strip_prefix('#').ok_or_else(|| {
            format!("it refers to {}, which is outside the file; bundle the description into one file", shown())
        })?;
        let target = self.root.pointer(&percent_decode_str(pointer).decode_utf8_lossy());
        target.ok_or_else(|| format!("it refers to {}, which the file does not have", shown()))
    }
}

/// By YAML 1.2, as OpenAPI asks, in which `NO` and `007` are text. The parser's own limits stop aliases that expand
/// without end.
fn from_yaml(text: &str) -> Result<Value, String> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_events: API_DESCRIPTION_BYTES / 4,
            max_nodes: API_DESCRIPTION_BYTES / 8,
            max_depth: JSON_DEPTH,
            enforce_alias_anchor_ratio: false,
        },
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        leading_zero_numbers_as_strings: true,
        allow_numeric_underscores: false,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        strict_booleans: true,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| format!("it is not valid YAML: {error}"))
}
