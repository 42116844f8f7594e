//! An operation's parameters, as a tool's arguments.

use serde::Deserialize;
use serde_json::{Value, json};
use terret_core::json::{items, to_text};

use super::document::Document;
use super::schema::{self, Direction};
use crate::credentials::Reserved;
use crate::media;
use crate::request::variables;
use crate::template::{BODY, Encoding, Parameter, Place, Style};

pub(super) struct Argument {
    pub(super) name: String,
    pub(super) schema: Value,
    pub(super) is_required: bool,
}

/// Those of the path and those of the operation, which take the place of any that have their names.
pub(super) fn declared<'a>(
    document: &'a Document,
    item: &'a Value,
    operation: &'a Value,
) -> Result<Vec<&'a Value>, String> {
    let mut all = Vec::<&Value>::new();
    for parameter in
        items(document.resolve(&item["parameters"])?).iter().chain(items(document.resolve(&operation["parameters"])?))
    {
        let parameter = document.resolve(parameter)?;
        all.retain(|earlier| earlier["name"] != parameter["name"] || earlier["in"] != parameter["in"]);
        all.push(parameter);
    }
    Ok(all)
}

/// The query parameters that a path has as `name={variable}`, and that are not declared to be in the query.
pub(super) fn written_into_path(pairs: &[String], declared: &[&Value]) -> Vec<Value> {
    let find = |name: &str, place: &str| declared.iter().find(|fields| fields["name"] == name && fields["in"] == place);
    let parameter = |pair: &String| {
        let name = pair.split_once('=')?.0;
        let variable = variables(pair).next()?;
        let mut fields = find(variable, "path").map_or(json!({"required": true}), |&fields| fields.clone());
        fields["name"] = name.into();
        fields["in"] = "query".into();
        find(name, "query").is_none().then_some(fields)
    };
    pairs.iter().filter_map(parameter).collect()
}

pub(super) fn read(
    document: &Document,
    declared: &[&Value],
    path: &str,
    has_body: bool,
    reserved: &Reserved,
) -> Result<(Vec<Parameter>, Vec<Argument>), String> {
    let undeclared = json!({"schema": {"type": "string"}});
    let mut placed = Vec::<(String, Place, &Value)>::new();
    for name in variables(path) {
        let fields = declared.iter().find(|fields| fields["in"] == "path" && fields["name"] == name);
        if !placed.iter().any(|(earlier, ..)| earlier == name) {
            placed.push((name.to_owned(), Place::Path, *fields.unwrap_or(&&undeclared)));
        }
    }
    for &fields in declared.iter().filter(|fields| fields["in"] != "path") {
        let name = to_text(&fields["name"]);
        match Place::deserialize(&fields["in"]) {
            Ok(place) if reserved.has(place, &name) => {}
            Ok(place) if !fields["name"].is_null() => placed.push((name, place, fields)),
            _ => return Err(format!("its parameter `{name}` is not in a path, a query, a header or a cookie")),
        }
    }
    placed.sort_by_key(|(_, place, _)| *place);

    let mut parameters = Vec::new();
    let mut arguments = Vec::<Argument>::new();
    for (name, place, fields) in placed {
        let mut argument = name.clone();
        while (has_body && argument == BODY) || arguments.iter().any(|earlier| earlier.name == argument) {
            argument = format!("{argument}_{}", to_text(&json!(place)));
        }
        let (schema, encoding) = form_of(document, fields, place)?;
        let is_required = place == Place::Path || fields["required"] == true;
        arguments.push(Argument { name: argument.clone(), schema, is_required });
        parameters.push(Parameter { name, argument, place, encoding });
    }
    Ok((parameters, arguments))
}

fn form_of(document: &Document, fields: &Value, place: Place) -> Result<(Value, Encoding), String> {
    let mut encoding = encoding(fields, place);
    let mut described = &fields["schema"];
    if let Some((media_type, form)) = fields["content"].as_object().and_then(|forms| forms.iter().next()) {
        described = &form["schema"];
        encoding.style = if media::is_json(media_type) { Style::Json } else { Style::Plain };
    }
    let mut schema = schema::convert(document, described, Direction::Request)?;
    schema::describe(&mut schema, &fields["description"]);
    Ok((schema, encoding))
}

/// `fields` are those of a parameter, or of a form's `encoding`.
pub(super) fn encoding(fields: &Value, place: Place) -> Encoding {
    let usual = if matches!(place, Place::Query | Place::Cookie) { "form" } else { "simple" };
    let name = fields["style"].as_str().unwrap_or(usual);
    let (style, delimiter) = match name {
        "label" => (Style::Label, ','),
        "matrix" => (Style::Matrix, ','),
        "deepObject" => (Style::DeepObject, ','),
        "spaceDelimited" => (Style::Plain, ' '),
        "pipeDelimited" => (Style::Plain, '|'),
        "tabDelimited" => (Style::Plain, '\t'),
        _ => (Style::Plain, ','),
    };
    let explode = fields["explode"].as_bool().unwrap_or(name == "form");
    Encoding { style, explode, delimiter, allows_reserved: fields["allowReserved"] == true }
}
