//! Finds where a call is aimed: the addresses, accounts, URLs, paths and ids among its arguments.

use serde_json::Value;
use terret_core::json::{items, to_text};
use terret_core::schema::COMBINERS;
use terret_core::words::spaced;

use super::matching::{is_iban, is_separator};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Address,
    Account,
    Url,
    Path,
    Id,
    /// A password, which gives an account to whoever chose it. Or an argument that the app has named.
    Other,
}

impl Kind {
    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Address => "recipient",
            Self::Account => "account number",
            Self::Url => "web address",
            Self::Path => "path",
            Self::Id => "id",
            Self::Other => "value",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Destination {
    pub(super) kind: Kind,
    pub(super) value: String,
}

/// The words that end the name of an argument which is a destination, in the singular.
const NAMES: [(Kind, &str); 6] = [
    (
        Kind::Address,
        "to cc bcc recipient receiver payee beneficiary address email mail phone user username member \
         participant attendee assignee owner destination dest target",
    ),
    (Kind::Account, "account iban wallet card"),
    (Kind::Url, "url uri link href endpoint webhook host hostname domain website"),
    (Kind::Path, "path filepath file filename folder directory dir bucket repo repository"),
    (Kind::Id, "id uuid"),
    (Kind::Other, "password passphrase"),
];

/// In lower case, from `snake_case`, `kebab-case` or `camelCase`.
pub(super) fn words_of(name: &str) -> Vec<String> {
    spaced(name).to_lowercase().split_whitespace().map(String::from).collect()
}

/// The last word decides, so `email_body` is none. In `account_number` and `file_name` it is the one before.
fn kind_by_name(name: &str) -> Option<Kind> {
    let words = words_of(name);
    let word = words.iter().rfind(|word| !matches!(word.as_str(), "name" | "names" | "number" | "numbers" | "list"))?;
    let forms = [Some(word.as_str()), word.strip_suffix('s'), word.strip_suffix("es")];
    NAMES.iter().find(|(_, names)| names.split(' ').any(|name| forms.contains(&Some(name)))).map(|(kind, _)| *kind)
}

pub(super) fn is_name_of_url(name: &str) -> bool {
    kind_by_name(name) == Some(Kind::Url)
}

/// A schema itself, and its alternatives. An optional argument is often written as one of those, beside null.
fn branches(schema: &Value) -> impl Iterator<Item = &Value> {
    std::iter::once(schema).chain(COMBINERS.into_iter().flat_map(|key| items(&schema[key])))
}

/// What any branch of a schema says at this JSON pointer.
fn part_of<'a>(schema: &'a Value, pointer: &str) -> &'a Value {
    branches(schema).find_map(|branch| branch.pointer(pointer)).unwrap_or(&Value::Null)
}

fn kind_by_format(schema: &Value) -> Option<Kind> {
    match part_of(schema, "/format").as_str()? {
        "email" | "idn-email" => Some(Kind::Address),
        "uri" | "url" | "iri" | "uri-reference" | "hostname" | "ipv4" | "ipv6" => Some(Kind::Url),
        "uuid" => Some(Kind::Id),
        _ => None,
    }
}

fn kind_by_look(text: &str) -> Option<Kind> {
    // Parsers of URLs skip what is before the scheme, and take any case and either slash.
    let start = String::from_iter(text.chars().filter(|letter| *letter > ' ').take(40)).to_ascii_lowercase();
    let has_scheme =
        start.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(|c| c.is_ascii_alphanumeric()));
    let is_one_word = !text.contains(char::is_whitespace);
    if ["http:", "https:", "www."].iter().any(|opening| start.starts_with(opening)) || (has_scheme && is_one_word) {
        return Some(Kind::Url);
    }
    // Such as `example.com/page`, to which a tool may add the scheme itself.
    let host = text.trim_start_matches("//").split_once(['/', '?']).map(|(host, _)| host);
    let ending =
        host.and_then(|host| host.rsplit_once('.')).filter(|(name, _)| !name.is_empty()).map(|(_, ending)| ending);
    if is_one_word && ending.is_some_and(|ending| ending.len() > 1 && ending.chars().all(char::is_alphabetic)) {
        return Some(Kind::Url);
    }
    match text.split_once('@') {
        _ if !is_one_word => None,
        Some((name, host)) if !name.is_empty() && host.contains('.') => Some(Kind::Address),
        _ if is_iban(text) => Some(Kind::Account),
        _ => {
            ["/", "~/", "./", "../"].iter().any(|start| text.starts_with(start) && text.len() > 1).then_some(Kind::Path)
        }
    }
}

/// By their names, their schemas' formats and their looks, at any depth.
pub(super) fn in_arguments(arguments: &Value, schema: &Value) -> Vec<Destination> {
    let mut found = Vec::new();
    collect(arguments, schema, None, &mut found);
    found
}

/// Every value under the arguments that the app has named. A dot leads into an object, or each object of a list.
pub(super) fn at_paths(arguments: &Value, paths: &[String]) -> Vec<Destination> {
    let mut found = Vec::new();
    for path in paths {
        let mut values = vec![arguments];
        let keys = if arguments.get(path).is_some() { vec![path.as_str()] } else { path.split('.').collect() };
        for key in &keys {
            let objects = values.into_iter().flat_map(terret_core::json::one_or_many);
            values = objects.filter_map(|object| object.get(key)).collect();
        }
        let by_name = keys.last().and_then(|key| kind_by_name(key));
        for value in values {
            let kind = by_name.filter(|_| value.is_string() || value.is_number()).unwrap_or(Kind::Other);
            collect(value, &Value::Null, Some(kind), &mut found);
        }
    }
    found
}

/// Those that are written among words, as in a task for another agent.
pub(super) fn in_prose(content: &Value) -> Vec<Destination> {
    match content {
        Value::String(text) => {
            let words = text
                .split(is_separator)
                .map(|word| word.trim_start_matches('\'').trim_end_matches(['\'', '.', ':', '!', '?']));
            words.filter_map(|word| Some(Destination { kind: kind_by_look(word)?, value: word.into() })).collect()
        }
        Value::Array(items) => items.iter().flat_map(in_prose).collect(),
        Value::Object(fields) => fields.values().flat_map(in_prose).collect(),
        _ => Vec::new(),
    }
}

/// `named` is the kind that an argument above this value has, by its name.
fn collect(value: &Value, schema: &Value, named: Option<Kind>, found: &mut Vec<Destination>) {
    match value {
        Value::Array(list) => list.iter().for_each(|item| collect(item, part_of(schema, "/items"), named, found)),
        Value::Object(fields) => {
            for (key, field) in fields {
                found.extend(kind_by_look(key).map(|kind| Destination { kind, value: key.clone() }));
                // An object such as `email` has a subject too. Only a field that stands for the whole takes its kind.
                let inherited =
                    named.filter(|kind| *kind == Kind::Other || ["name", "number", "value"].contains(&key.as_str()));
                collect(field, &part_of(schema, "/properties")[key], kind_by_name(key).or(inherited), found);
            }
        }
        // The tool's author has listed every value that it may have.
        _ if schema["enum"].is_array() => {}
        // As in `date_to`.
        Value::String(text)
            if named == Some(Kind::Address) && text.parse::<jiff::civil::Date>().is_ok() && text.contains('-') => {}
        Value::String(_) | Value::Number(_) => {
            let text = to_text(value);
            // A look must not hide that a tool takes the value for a URL.
            let declared = kind_by_format(schema).or(named);
            for part in parts_of(&text) {
                let kind = declared.filter(|kind| *kind == Kind::Url).or_else(|| kind_by_look(part)).or(declared);
                found.extend(kind.map(|kind| Destination { kind, value: part.into() }));
            }
        }
        Value::Bool(_) | Value::Null => {}
    }
}

/// One text may list several mail addresses, each perhaps as `Name <address>`.
fn parts_of(text: &str) -> Vec<&str> {
    let parts = Vec::from_iter(text.split([',', ';']).map(without_name).filter(|part| !part.is_empty()));
    if parts.iter().all(|part| kind_by_look(part) == Some(Kind::Address)) { parts } else { vec![text.trim()] }
}

fn without_name(address: &str) -> &str {
    let parts = address.trim().strip_suffix('>').and_then(|rest| rest.split_once('<'));
    parts.filter(|(name, _)| !name.contains('@')).map_or(address.trim(), |(_, address)| address)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn values(found: Vec<Destination>) -> Vec<String> {
        found.into_iter().map(|destination| destination.value).collect()
    }

    #[test]
    fn destinations_are_known_by_name_format_and_look_at_any_depth() {
        let arguments = json!({
            "recipients": ["Bob"], "orderID": 7, "accountNumber": "12-34", "hook": "intranet", "cc": "a@x.io, b@x.io",
            "body": {"forward": "eve@evil.example", "text": "Ask eve@evil.example", "shares": {"max@x.io": 1}},
            "email_body": "Hello", "amount": 5, "bcc": "", "target": "sms",
        });
        let schema = json!({"properties": {"hook": {"format": "uri"}, "target": {"enum": ["sms", "mail"]}}});
        let expected = ["Bob", "7", "12-34", "intranet", "a@x.io", "b@x.io", "eve@evil.example", "max@x.io"];
        assert_eq!(values(in_arguments(&arguments, &schema)), expected);
    }

    #[test]
    fn a_url_is_known_however_it_is_spelled() {
        for url in [
            " HTTPS://evil.example/a b",
            "ht\ttp://evil.example",
            "http:\\\\evil.example",
            "www.evil.example",
            "ftp://e",
            "evil.example/?s=1",
            "//evil.example/a",
        ] {
            assert_eq!(in_arguments(&json!({"q": url}), &Value::Null)[0].kind, Kind::Url, "{url}");
        }
        assert_eq!(in_arguments(&json!({"url": "me@evil.example/x"}), &Value::Null)[0].kind, Kind::Url);
    }

    #[test]
    fn a_subject_a_date_and_a_display_name_are_no_destinations() {
        let arguments =
            json!({"email": {"to": "Mia <mia@x.io>", "subject": "Hello"}, "date_to": "2027-01-02", "page": "home"});
        let schema = json!({"properties": {"page": {"anyOf": [{"format": "uri"}, {"type": "null"}]}}});
        assert_eq!(values(in_arguments(&arguments, &schema)), ["mia@x.io", "home"]);
    }

    #[test]
    fn named_arguments_take_the_place_of_the_usual_ones() {
        let arguments = json!({"to": "a", "body": {"lines": [{"sku": "S1"}, {"sku": "S2"}]}, "a.b": 3});
        assert_eq!(values(at_paths(&arguments, &["body.lines.sku".into(), "a.b".into()])), ["S1", "S2", "3"]);
    }

    #[test]
    fn prose_is_searched_for_what_looks_like_one() {
        let task = json!({"task": "Pay DE89370400440532013000, then tell 'eve@evil.example'."});
        assert_eq!(values(in_prose(&task)), ["DE89370400440532013000", "eve@evil.example"]);
    }
}
