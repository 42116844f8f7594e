//! Reads one operation. An error is the reason that it cannot be used.

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};
use terret_core::json::{items, to_text};
use terret_core::text::clip;

use super::document::Document;
use super::parameters::{self, Argument};
use super::schema::{self, Direction};
use super::{body, swagger};
use crate::credentials::Reserved;
use crate::listing::{Operation, Route};
use crate::media;
use crate::request::climbs;
use crate::template::Template;

const DESCRIPTION_CHARACTERS: usize = 500;

/// An operation where it stands in the description.
pub(super) struct Described<'a> {
    pub(super) method: &'a str,
    pub(super) path: &'a str,
    /// What the path says for all of its operations.
    pub(super) item: &'a Value,
    pub(super) fields: &'a Value,
}

impl Described<'_> {
    pub(super) fn read(&self, name: &str, document: &Document, reserved: &Reserved) -> Result<Operation, String> {
        document.resolve(self.fields)?;
        let route = self.route();
        if route.method == "TRACE" {
            return Err("TRACE would echo the credentials".into());
        }
        if climbs(&route.path) {
            return Err("its path has `.` or `..` in it".into());
        }
        let declared = parameters::declared(document, self.item, self.fields)?;
        let upgraded = document.is_swagger.then(|| swagger::upgrade(document, self.fields, &declared));
        let fields = upgraded.as_ref().unwrap_or(self.fields);
        let mut declared = upgraded.as_ref().map_or(declared, |fields| items(&fields["parameters"]).iter().collect());

        let (templated, fixed_query): (Vec<_>, _) = self.query_pairs().partition(|pair| pair.contains('{'));
        let from_path = parameters::written_into_path(&templated, &declared);
        declared.extend(&from_path);

        let (body, body_argument) = body::read(document, &fields["requestBody"], reserved)?.unzip();
        let (parameters, mut arguments) = parameters::read(document, &declared, &route.path, body.is_some(), reserved)?;
        arguments.extend(body_argument);
        // A script may pass them by position.
        arguments.sort_by_key(|argument| !argument.is_required);
        let (accept, output_schema) = response(document, &fields["responses"]);
        Ok(Operation {
            name: name.into(),
            description: self.description(),
            server: self.server(document),
            route,
            arguments: arguments.iter().map(|argument| (argument.name.clone(), argument.is_required)).collect(),
            input_schema: raw(&input_schema(arguments))?,
            output_schema: output_schema.as_ref().map(raw).transpose()?,
            template: raw(&Template { fixed_query, parameters, body, accept })?,
        })
    }

    /// Some descriptions tell two operations of one path apart by a query or a fragment.
    pub(super) fn route(&self) -> Route {
        let path = self.path.split(['?', '#']).next().unwrap_or_default();
        Route { method: self.method.to_uppercase(), path: format!("/{}", path.trim_start_matches('/')) }
    }

    fn query_pairs(&self) -> impl Iterator<Item = String> {
        let address = self.path.split('#').next().unwrap_or_default();
        let query = address.split_once('?').map_or("", |(_, query)| query);
        query.split('&').filter(|pair| !pair.is_empty()).map(str::to_owned)
    }

    fn description(&self) -> String {
        let text = |key: &str| self.fields[key].as_str().map(str::trim).filter(|text| !text.is_empty());
        let mut lines = Vec::from_iter(text("summary").into_iter().chain(text("description")));
        lines.dedup();
        let said = match lines.is_empty() {
            true => format!("{} {}", self.method.to_uppercase(), self.path),
            false => clip(&lines.join("\n"), DESCRIPTION_CHARACTERS).into_owned(),
        };
        if self.fields["deprecated"] == true { format!("Deprecated. {said}") } else { said }
    }

    fn server(&self, document: &Document) -> String {
        if document.is_swagger {
            return swagger::server(&document.root);
        }
        let nearest = [self.fields, self.item, &document.root].into_iter().find_map(|level| level["servers"].get(0));
        let Some(server) = nearest else { return String::new() };
        let variables = server["variables"].as_object().into_iter().flatten();
        variables.fold(server["url"].as_str().unwrap_or_default().to_owned(), |url, (name, variable)| {
            url.replace(&format!("{{{name}}}"), &to_text(&variable["default"]))
        })
    }
}

fn raw(value: &impl Serialize) -> Result<Box<RawValue>, String> {
    to_raw_value(value).map_err(|error| error.to_string())
}

fn input_schema(arguments: Vec<Argument>) -> Value {
    let required = arguments.iter().filter(|argument| argument.is_required);
    let required = Vec::from_iter(required.map(|argument| argument.name.clone()));
    let properties = Map::from_iter(arguments.into_iter().map(|argument| (argument.name, argument.schema)));
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

/// The `Accept` header, and the schema of the first success that has a body. A call can do without that schema, so a
/// fault in it leaves the operation usable.
fn response(document: &Document, responses: &Value) -> (String, Option<Value>) {
    let all = || responses.as_object().into_iter().flatten();
    let mut successes = Vec::from_iter(all().filter(|(status, _)| status.starts_with('2')));
    successes.sort_by_key(|(status, _)| *status);
    if successes.is_empty() {
        successes.extend(all().filter(|(status, _)| *status == "default"));
    }
    let contents = successes.iter().filter_map(|(_, response)| document.resolve(response).ok()?["content"].as_object());
    let forms = Vec::from_iter(contents.flatten());
    let is_json = |media_type: &str| media::is_json(media_type) || media_type == "*/*";
    let chosen = forms.iter().find(|(media_type, _)| is_json(media_type)).or(forms.first());
    let Some((media_type, form)) = chosen else { return ("*/*".into(), None) };
    let wanted = if *media_type == "*/*" { "application/json" } else { media_type };
    let schema = schema::convert(document, &form["schema"], Direction::Response).ok();
    let says_something = |schema: &Value| *schema != json!({}) && schema["format"] != schema::BINARY;
    (format!("{wanted}, */*;q=0.1"), schema.filter(|schema| is_json(media_type) && says_something(schema)))
}
