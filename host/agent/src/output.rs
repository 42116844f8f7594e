//! Typed answers: how a run's schema is put to the model, and whether an answer fits it.
//!
//! The answer is checked here, and not by the provider, so that any valid schema will do with any model.

use serde_json::{Value, json};
use terret_core::json;
use terret_core::model::ToolCall;
use terret_core::tool::ToolSpec;

use crate::gate::coerce::coerce;
use crate::tools::Toolbox;
use crate::tools::names::without_model_noise;
use crate::tools::schema::violations;

const SCHEMA_BYTES: usize = 256 << 10;

/// Whether a schema can be used. The error completes a sentence about it.
pub fn check_schema(schema: &Value) -> Result<(), String> {
    let text = schema.to_string();
    if text.len() > SCHEMA_BYTES {
        return Err("is larger than the limit of 256 KiB".into());
    }
    json::parse(&text).map_err(|error| error.to_string())?;
    jsonschema::validator_for(schema).map(drop).map_err(|error| match error.instance_path().as_str() {
        "" => format!("is not a valid JSON Schema: {error}"),
        place => format!("is not a valid JSON Schema, at {place}: {error}"),
    })
}

/// An app's own tool keeps its name.
fn tool_name(toolbox: &Toolbox) -> &'static str {
    if toolbox.resolve("final_answer").is_ok() { "terret_final_answer" } else { "final_answer" }
}

/// A tool's arguments are an object, so any other answer goes under `value`.
fn is_wrapped(schema: &Value) -> bool {
    schema["type"] != "object"
}

pub(crate) fn tool(schema: &Value, toolbox: &Toolbox) -> ToolSpec {
    let mut arguments = schema.clone();
    if is_wrapped(schema) {
        arguments = json!({"type": "object", "properties": {"value": schema}, "required": ["value"]});
        // References lead from the top.
        for holder in ["$defs", "definitions"].into_iter().filter(|holder| schema.get(holder).is_some()) {
            arguments[holder] = schema[holder].clone();
        }
    }
    ToolSpec::new(tool_name(toolbox), "Gives your answer, and ends the task. Call it alone, last.", arguments)
}

/// It follows the request. A block has no tool's schema to look at, and a provider may have been sent a plainer one.
pub(crate) fn guidance(schema: &Value) -> String {
    let mut text = format!("{}\n{schema}", include_str!("prompts/typed_answer.txt").trim());
    // Shown a schema alone, a small model hands the schema back as its answer.
    text.extend(form(schema).map(|form| format!("\nSo the answer has this form: {form}")));
    text
}

/// It ends each later message that asks for the answer, by when a small model has lost sight of the schema.
pub(crate) fn reminder(schema: Option<&Value>) -> String {
    match schema.map(form) {
        None => String::new(),
        Some(None) => "\nThe answer must be only JSON that fits the schema.".into(),
        Some(Some(form)) => format!("\nThe answer must be only JSON, in this form: {form}"),
    }
}

fn form(schema: &Value) -> Option<String> {
    let properties = schema["properties"].as_object().filter(|_| !is_wrapped(schema))?;
    let fields: Vec<String> = properties.keys().map(|name| format!("{}: ...", json!(name))).collect();
    Some(format!("{{{}}}", fields.join(", ")))
}

/// Takes any call of the tool out of a reply, and gives its answer as JSON text. One that came beside other calls was
/// written without their results, so it is dropped.
pub(crate) fn take_answer(calls: &mut Vec<ToolCall>, schema: &Value, toolbox: &Toolbox) -> Option<String> {
    let name = tool_name(toolbox);
    let given = calls.extract_if(.., |call| without_model_noise(&call.name) == name).last()?;
    let answer = match json::unwrap_arguments(&given.arguments) {
        Ok(arguments) => arguments.get("value").filter(|_| is_wrapped(schema)).unwrap_or(&arguments).to_string(),
        Err(_) => given.arguments,
    };
    calls.is_empty().then_some(answer)
}

/// The answer as the schema wants it, or what is wrong with it. `is_reply` marks a model's text, which stands for the
/// JSON in it. Slips of type are repaired, as in a tool's arguments.
pub(crate) fn fit(answer: Value, is_reply: bool, schema: &Value) -> Result<Value, String> {
    let validator = jsonschema::validator_for(schema).map_err(|error| error.to_string())?;
    let text = answer.as_str().map(|text| json::with_long_integers_quoted(json::unfenced(text)).into_owned());
    let whole = text.as_deref().and_then(|text| json::parse(text).ok());
    let inside = text.as_deref().filter(|_| whole.is_none()).and_then(written_call);
    let readings = match whole {
        Some(whole) if is_reply => vec![whole],
        whole => [inside, Some(answer), whole].into_iter().flatten().collect(),
    };
    if let Some(valid) = readings.iter().find(|reading| reading.is_string() && validator.is_valid(reading)) {
        return Ok(valid.clone());
    }
    let mut first_fault = None;
    for mut reading in readings {
        if !validator.is_valid(&reading) {
            coerce(&mut reading, schema);
        }
        let Some(fault) = violations(&validator, &reading) else { return Ok(reading) };
        first_fault.get_or_insert(fault);
    }
    Err(first_fault.unwrap_or_default())
}

/// The answer in a text that ends with `final_answer(…)`. Other JSON among words may be a footnote, or an example in
/// a refusal, so it is never taken.
fn written_call(text: &str) -> Option<Value> {
    let (_, call) = text.split_once("final_answer(")?;
    json::parse(call.trim_end().strip_suffix(')')?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_is_read_in_the_forms_that_models_give_it() {
        let schema = json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]});
        for reply in [r#"{"n": 1}"#, r#"{"n": "1"}"#, "```json\n{\"n\": 1}\n```", r#"So [x]: final_answer({"n": 1})"#] {
            assert_eq!(fit(reply.into(), true, &schema), Ok(json!({"n": 1})), "{reply}");
        }
        for reply in ["One.", r#"{"m": 1}"#, r#"{"all": [{"n": 1}, "#] {
            assert!(fit(reply.into(), true, &schema).is_err(), "{reply}");
        }
    }

    #[test]
    fn a_call_is_the_answer_despite_noise_around_its_name() {
        let (toolbox, _) = Toolbox::new(Vec::new(), Vec::new(), false);
        for name in ["final_answer", "functions.final_answer", "functions.final_answer<|channel|>commentary"] {
            let mut calls =
                vec![ToolCall { name: name.into(), arguments: r#"{"n": 1}"#.into(), ..ToolCall::default() }];
            let answer = take_answer(&mut calls, &json!({"type": "object"}), &toolbox);
            assert_eq!(answer.as_deref(), Some(r#"{"n":1}"#), "{name}");
        }
    }

    #[test]
    fn json_among_other_words_is_no_answer() {
        let schema = json!({"type": ["array", "object"]});
        for reply in ["To do:\n- [ ] get access", "I cannot tell, see [1].", r#"It would look like {"n": 0}"#] {
            assert!(fit(reply.into(), true, &schema).is_err(), "{reply}");
        }
    }

    #[test]
    fn the_model_is_shown_the_form_of_an_object() {
        let schema = json!({"type": "object", "properties": {"a": {}, "b": {}}});
        assert!(guidance(&schema).ends_with(r#"{"a": ..., "b": ...}"#));
    }

    #[test]
    fn text_that_looks_like_json_stays_text_where_text_is_wanted() {
        let text = json!({"type": "string"});
        assert_eq!(fit(r#""[1]""#.into(), true, &text), Ok(json!("[1]")));
        assert_eq!(fit("See [1].".into(), true, &text), Ok(json!("See [1].")));
        assert_eq!(fit(r#""a""#.into(), false, &text), Ok(json!("\"a\"")));
        assert_eq!(fit("7".into(), false, &json!({})), Ok(json!("7")));
    }
}
