//! Finds calls in a model's text, in the forms that models use whatever they were asked for.

use serde_json::Value;
use terret_core::json;
use terret_core::model::ToolCall;
use terret_core::tool::{RUN_PYTHON, ToolSpec};

use super::markup;

/// Every form of call begins with one of these.
pub(super) const CALL_STARTS: [char; 4] = ['<', '`', '{', '['];

const OPEN_TAG: &str = "<tool_call>";
const CLOSE_TAG: &str = "</tool_call>";
const LIST_TAG: &str = "[TOOL_CALLS]";
/// Bounds the work that a reply full of brackets can cause.
const MOST_CANDIDATES: usize = 1000;

/// The text before the first call, and the calls. Text after a call is dropped: it was written
/// without the result, so it is usually an invented one.
pub(crate) fn split(text: &str, tools: &[ToolSpec]) -> (String, Vec<ToolCall>) {
    let mut calls = Vec::new();
    let mut first = None;
    let mut at = 0;
    for _ in 0..MOST_CANDIDATES {
        let Some(offset) = text[at..].find(CALL_STARTS) else { break };
        at += offset;
        let rest = &text[at..];
        let (found, length) = tagged(rest, tools)
            .or_else(|| fenced(rest, tools))
            .or_else(|| bare(rest, tools))
            .unwrap_or((Vec::new(), 1));
        if !found.is_empty() {
            first.get_or_insert(at);
        }
        calls.extend(found);
        at += length;
    }
    (first.map_or(text, |first| text[..first].trim_end()).to_owned(), calls)
}

/// The calls at the start of some text, and how many bytes they take.
pub(crate) type Found = Option<(Vec<ToolCall>, usize)>;

/// `<tool_call>` always means a call, so a broken one becomes a call that the gate will explain. Other markup may be
/// some other XML, so it must name a real tool.
pub(crate) fn tagged(text: &str, tools: &[ToolSpec]) -> Found {
    let is_meant = |call: &ToolCall| text.starts_with(OPEN_TAG) || markup::names_a_tool(call, tools);
    if let Some((call, length)) = markup::leading_call(text).filter(|(call, _)| is_meant(call)) {
        return Some((vec![call], length));
    }
    if let Some(list) = text.strip_prefix(LIST_TAG).map(str::trim_start) {
        return bare(list, tools).map(|(calls, length)| (calls, text.len() - list.len() + length));
    }
    let inside = text.strip_prefix(OPEN_TAG)?;
    let (value, length) =
        json::leading(inside).unwrap_or((Value::Null, inside.find(CLOSE_TAG).unwrap_or(inside.len())));
    let calls = calls_in(&value, |_, _| true).unwrap_or_else(|| {
        let name = inside.split_once("\"name\"").and_then(|(_, rest)| rest.split('"').nth(1)).unwrap_or_default();
        let arguments = inside[..length].split_once("\"arguments\"").map_or(&inside[..length], |(_, rest)| rest);
        vec![ToolCall {
            id: String::new(),
            name: name.into(),
            arguments: arguments.trim_start_matches([':', ' ']).into(),
        }]
    });
    Some((calls, text.len() - inside.len() + length))
}

fn fenced(text: &str, tools: &[ToolSpec]) -> Found {
    let (language, inside) = text.strip_prefix("```")?.split_once('\n')?;
    let body = inside.find("\n```").map_or(inside, |end| &inside[..end]);
    let length = (text.len() - inside.len() + body.len() + "\n```".len()).min(text.len());
    let calls = match language.trim() {
        "" | "json" | "xml" | "tool_call" => {
            tagged(body.trim_start(), tools).or_else(|| bare(body.trim_start(), tools))
        }
        "python" | "py" | "python3" if tools.iter().any(|tool| tool.name == RUN_PYTHON) => {
            let arguments = serde_json::json!({"code": body}).to_string();
            Some((vec![ToolCall { id: String::new(), name: RUN_PYTHON.into(), arguments }], length))
        }
        _ => None,
    };
    Some((calls.map(|(calls, _)| calls).unwrap_or_default(), length))
}

/// Without a tag, JSON is a call only if it looks like nothing else: answers can be JSON too.
fn bare(text: &str, tools: &[ToolSpec]) -> Found {
    let (value, length) = text.starts_with(['{', '[']).then(|| json::leading(text))??;
    let is_call = |name: &str, object: &Value| {
        let keys = object.as_object().map_or(0, serde_json::Map::len);
        let offered = tools.iter().any(|tool| tool.name == name);
        (offered && (keys == 1 || arguments_in(object).is_some())) || (keys == 2 && object["arguments"].is_object())
    };
    Some((calls_in(&value, is_call).unwrap_or_default(), length))
}

fn calls_in(value: &Value, is_call: impl Fn(&str, &Value) -> bool) -> Option<Vec<ToolCall>> {
    let objects = terret_core::json::one_or_many(value);
    let calls = objects.iter().map(|object| {
        let object = object.get("function").filter(|inner| inner.is_object()).unwrap_or(object);
        let name = ["name", "tool", "function"].iter().find_map(|key| object[key].as_str())?;
        let arguments = arguments_in(object).map(json::to_text).unwrap_or_default();
        is_call(name, object).then(|| ToolCall { id: String::new(), name: name.into(), arguments })
    });
    calls.collect()
}

fn arguments_in(object: &Value) -> Option<&Value> {
    ["arguments", "parameters", "args", "input"].iter().find_map(|key| object.get(key))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(text: &str) -> (String, Vec<(String, String)>) {
        let (text, calls) = split(text, &[ToolSpec::new("add", "", json!({}))]);
        (text, calls.into_iter().map(|call| (call.name, call.arguments)).collect())
    }

    #[test]
    fn a_call_is_found_with_or_without_its_tags() {
        let call = r#"{"name": "add", "arguments": {"a": "</tool_call>"}}"#;
        let forms =
            ["<tool_call>CALL</tool_call>", "<tool_call>\nCALL", "CALL", "[CALL]", "```json\nCALL\n```", "CALL So: 9"];
        for form in forms {
            let found = read(&format!("One moment. {}", form.replace("CALL", call)));
            assert_eq!(found, ("One moment.".into(), vec![("add".into(), r#"{"a":"</tool_call>"}"#.into())]), "{form}");
        }
    }

    #[test]
    fn each_familys_own_markup_is_read() {
        let forms = [
            "<tool_call><function=add><parameter=a>x < y</parameter></function></tool_call>",
            "<tool_call>\n<function=add>\n<parameter=a>\nx < y\n</parameter>\n</function>\n</tool_call>",
            "<function=add>\n<parameter=a>\nx < y\n</function>\n</tool_call>",
            r#"<function=add>{"a":"x < y"}</function>"#,
            "<tool_call>add\n<arg_key>a</arg_key>\n<arg_value>x < y</arg_value>\n</tool_call>",
            r#"<minimax:tool_call><invoke name="add"><parameter name="a">x < y</parameter></invoke>"#,
            r#"<｜DSML｜invoke name="add"><｜DSML｜parameter name="a" b="">x < y</｜DSML｜parameter></｜DSML｜invoke>"#,
            r#"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>add<｜tool▁sep｜>{"a":"x < y"}<｜tool▁call▁end｜>"#,
            r#"<|tool_call_begin|>add:0<|tool_call_argument_begin|>{"a":"x < y"}<|tool_call_end|>"#,
            "<｜tool▁call▁begin｜>function<｜tool▁sep｜>add\n```json\n{\"a\":\"x < y\"}\n```<｜tool▁call▁end｜>",
            r#"[TOOL_CALLS]add[ARGS]{"a":"x < y"}"#,
            r#"[TOOL_CALLS] [{"name": "add", "arguments": {"a": "x < y"}}]"#,
        ];
        let call = ("add".to_owned(), r#"{"a":"x < y"}"#.to_owned());
        for form in forms {
            let found = read(&format!("One moment.\n{form}\n{form}"));
            assert_eq!(found, ("One moment.".into(), vec![call.clone(); 2]), "{form}");
        }
    }

    #[test]
    fn a_value_in_markup_keeps_its_indentation_and_its_inner_tags() {
        let (_, calls) = read("<function=add><parameter=a>\n  <b>\n\n</parameter><parameter=b></parameter></function>");
        assert_eq!(calls[0].1, r#"{"a":"  <b>\n","b":""}"#);
    }

    #[test]
    fn markup_that_is_unfinished_or_unclear_gives_no_arguments_to_run_with() {
        let unclear = "<parameter=a>1</parameter>,<parameter=b>2</parameter></function>";
        for inside in ["<parameter=a>12", "<parameter=b>x</parameter><parameter=a", unclear] {
            let (_, calls) = read(&format!("<function=add>{inside}"));
            assert!(json::unwrap_arguments(&calls[0].1).is_err(), "{calls:?}");
        }
        let (_, calls) = read("<function=add><parameter=a>a <parameter=b>5</parameter> tag</parameter></function>");
        assert_eq!(calls[0].1, r#"{"a":"a <parameter=b>5</parameter> tag"}"#);
    }

    #[test]
    fn an_answer_that_holds_json_or_code_stays_an_answer() {
        for answer in [r#"{"name": "Ada", "age": 36}"#, "a < b, `x` and [1]", "```rust\n{\"name\": \"add\"}\n```", "[]"]
        {
            assert_eq!(read(answer), (answer.into(), vec![]));
        }
    }

    #[test]
    fn a_broken_tagged_call_keeps_its_name_so_that_the_model_hears_what_is_wrong() {
        let (_, calls) = read(r#"<tool_call>{"name": "add", "arguments": {a: 1}}</tool_call>"#);
        assert_eq!(calls, [("add".into(), "{a: 1}}".into())]);
    }
}

#[cfg(test)]
mod properties {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn the_text_that_is_kept_is_how_the_reply_began(
            reply in r#"(<tool_call>|</tool_call>|</?(function|parameter)[=>]|```(json|python)?\n?|"name"|"arguments"|"add"|[{}\[\]:,"\\ é🦀]){0,30}"#,
        ) {
            let (text, calls) = split(&reply, &[ToolSpec::new("add", "", Value::Null)]);
            prop_assert!(reply.starts_with(&text) && (!calls.is_empty() || text == reply));
        }

        #[test]
        fn a_tagged_call_keeps_any_argument(argument in any::<String>()) {
            let arguments = serde_json::json!({"a": argument});
            let (_, calls) = split(&format!(r#"<tool_call>{{"name":"add","arguments":{arguments}}}</tool_call>"#), &[]);
            prop_assert_eq!(Vec::from_iter(calls.iter().map(ToolCall::arguments_object)), [arguments]);
        }
    }
}
