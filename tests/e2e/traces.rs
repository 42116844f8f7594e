//! OpenTelemetry, and logs for programs.

use serde_json::{Value, json};
use terret_test_support::{App, Mock, Reply, Running, calls, say, wait_until};

use crate::{FAST, app};

const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
const PARENT: &str = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";

fn traced() -> (App, Mock, Mock) {
    let model = Mock::with(|request| match request.follows_call() {
        true => say("private answer"),
        false => calls([("echo", json!({"value": "private value"})), ("look_up", json!({}))]),
    });
    let collector = Mock::with(|_| Reply::Raw { status: 200, headers: Vec::new(), body: String::new() });
    let app = app(&["kit", "judge"], &format!("name = \"shop\"\n{FAST}"))
        .model(&model)
        .env("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url);
    app.policy("custom/judge", "name: Judge\nplugin: judge\ntriggers: {tool_match: [look_up]}", "");
    (app, model, collector)
}

fn spans(collector: &Mock) -> Vec<Value> {
    let batches = collector
        .requests()
        .into_iter()
        .map(|mut request| request.body["resourceSpans"][0]["scopeSpans"][0]["spans"].take());
    batches.flat_map(|spans| spans.as_array().unwrap().clone()).collect()
}

fn attribute(span: &Value, key: &str) -> Value {
    let found = span["attributes"].as_array().unwrap().iter().find(|attribute| attribute["key"] == key);
    found.map_or(Value::Null, |attribute| attribute["value"].as_object().unwrap().values().next().unwrap().clone())
}

#[test]
fn a_request_is_one_trace_under_its_callers_with_no_content_in_it() {
    let (app, _model, collector) = traced();
    let app = app.env("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json").env("TERRET_LOG", "trace");
    let server = app.serve(&[]);
    server.with("traceparent", PARENT).post("/v1/runs", json!({"input": "private request", "thread": "t"})).is(200);
    server.process.signal("TERM");
    server.process.finish().exits(0);
    let spans = spans(&collector);
    let named = |name: &str| {
        spans.iter().find(|span| span["name"] == name).unwrap_or_else(|| panic!("{name} is not in {spans:?}"))
    };
    let request = named("POST /v1/runs");
    let agent = named("invoke_agent shop");
    assert!(spans.iter().all(|span| span["traceId"] == TRACE) && request["parentSpanId"] == "b7ad6b7169203331");
    assert_eq!((&agent["parentSpanId"], attribute(agent, "gen_ai.conversation.id")), (&request["spanId"], json!("t")));
    for name in ["chat mock", "execute_tool echo", "policy Judge"] {
        assert_eq!(named(name)["parentSpanId"], agent["spanId"]);
    }
    assert_eq!(attribute(named("chat mock"), "gen_ai.provider.name"), "openai");
    assert!(!attribute(named("chat mock"), "gen_ai.usage.input_tokens").is_null());
    assert_eq!(attribute(named("execute_tool look_up"), "error.type"), "not_found");
    assert!(!json!(spans).to_string().contains("private"));
}

#[test]
fn content_is_sent_when_it_is_asked_for_and_protobuf_is_the_default() {
    let (app, _model, collector) = traced();
    let app = app
        .env("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
        .env("OTEL_EXPORTER_OTLP_HEADERS", "x-team=a");
    app.ask("private request").exits(0);
    let sent = collector.last();
    assert_eq!(
        [sent.uri.path(), sent.header("content-type"), sent.header("x-team")],
        ["/v1/traces", "application/x-protobuf", "a"]
    );
    let all = String::from_iter(collector.requests().into_iter().map(|request| request.text));
    assert!(["private request", "private value", "private answer"].iter().all(|words| all.contains(words)));
    app.env("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:0").ask("go").exits(0);
}

#[test]
fn json_logs_are_one_object_a_line() {
    let model = Mock::script([]);
    let app = app(&[], "").model(&model).env("TERRET_LOG_FORMAT", "json");
    let server = Running::start(app.command(&["serve", "--listen", "127.0.0.1:0"]));
    app.write("plugins/broken.wasm", "two\nlines");
    wait_until("it listens", || server.stderr().contains("listening on"));
    app.write("agent.toml", "oops");
    wait_until("it complains", || server.stderr().contains("ERROR") && server.stderr().ends_with('\n'));
    let lines: Vec<Value> = server.stderr().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().all(|line| line["timestamp"].is_string() && line["message"].is_string()));
}

#[test]
fn a_runs_span_says_what_started_it() {
    let (app, _model, collector) = traced();
    app.write("agent.toml", app.read("agent.toml") + "\n[schedules.digest]\nevery = \"9d\"\nprompt = \"Sum up\"");
    app.env("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json").terret(&["schedules", "run", "digest"]).exits(0);
    let agent = spans(&collector).into_iter().find(|span| span["name"] == "invoke_agent shop").unwrap();
    assert_eq!(attribute(&agent, "terret.trigger"), "schedule:digest");
}
