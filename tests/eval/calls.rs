//! How often a model calls a function rightly, before and after the harness's repair and retry.

use serde_json::{Value, json};
use terret::{AgentBuilder, EventKind, Failure, Status, ToolSpec};

const CASES: usize = 30;

/// The environment's model overrides this one.
const CONFIG: &str = r#"
instructions = "Use a tool to do what the user asks."
mode = "fast"
limits.steps = 3
model = { provider = "openai", name = "smollm2", context_window = 8192, max_output_tokens = 200, extra.temperature = 0 }
"#;
const SMALL_MODEL: &str = "OPENAI_BASE_URL=http://127.0.0.1:8089/v1\nLLM_TOOL_CALLING=text";

pub async fn evaluate() {
    let lines = |name| {
        crate::data(name).lines().take(CASES).map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>()
    };
    let mut raw = 0;
    let mut repaired = 0;
    for (case, answer) in lines("calls.jsonl").iter().zip(lines("calls.answers.jsonl")) {
        let (name, accepted) = answer["ground_truth"][0].as_object().unwrap().iter().next().unwrap();
        let (first, reached) = attempt(case).await;
        let named_rightly = first["name"] == name.replace('.', "_") || first["name"] == *name;
        let verdicts = [named_rightly && fits(&first["arguments"], accepted), fits(&reached, accepted)];
        println!("{}: raw {}, repaired {}: {reached}", case["id"], verdicts[0], verdicts[1]);
        raw += usize::from(verdicts[0]);
        repaired += usize::from(verdicts[1]);
    }
    println!("right in the first reply: {}", crate::share(raw, CASES));
    println!("right after repair and retry: {}", crate::share(repaired, CASES));
}

/// The first call of the first reply as the model wrote it, and the first arguments that reached the tool.
async fn attempt(case: &Value) -> (Value, Value) {
    let app = tempfile::tempdir().unwrap();
    let function = &case["function"][0];
    std::fs::write(app.path().join("agent.toml"), CONFIG).unwrap();
    std::fs::write(app.path().join(".env"), SMALL_MODEL).unwrap();
    let name = function["name"].as_str().unwrap();
    let spec = ToolSpec::new(name, function["description"].as_str().unwrap(), as_json_schema(&function["parameters"]));
    let builder =
        AgentBuilder::from_app(&app).unwrap().tool(spec, |arguments: Value| async { Ok::<_, Failure>(arguments) });
    let agent = builder.build().await.unwrap();
    let recording = app.path().join("replies.json");
    let request: Vec<_> =
        case["question"][0].as_array().unwrap().iter().map(|message| message["content"].as_str().unwrap()).collect();

    let mut run = agent.with_model(agent.model().unwrap().record(&recording).unwrap()).start(request.join("\n\n"));
    let mut reached = Value::Null;
    while let Some(event) = run.next_event().await {
        if let EventKind::ToolResult { tool, result: terret::Envelope::Ok(arguments), .. } = event.kind
            && tool == name
            && reached.is_null()
        {
            reached = arguments;
            run.cancel();
        }
    }
    let outcome = run.outcome().await.unwrap();
    assert!(outcome.status != Status::Failed || outcome.usage.steps > 0, "{}", outcome.error.unwrap());
    let replies: Value = serde_json::from_str(&std::fs::read_to_string(recording).unwrap()).unwrap();
    (replies["replies"][0]["calls"][0].clone(), reached)
}

/// The data set writes Python's names for types.
fn as_json_schema(schema: &Value) -> Value {
    let Some(keywords) = schema.as_object() else { return schema.clone() };
    let translated = keywords.iter().filter_map(|(keyword, value)| match (keyword.as_str(), value.as_str()) {
        ("type", Some("any")) => None,
        ("type", Some("dict")) => Some((keyword, json!("object"))),
        ("type", Some("float")) => Some((keyword, json!("number"))),
        ("type", Some("tuple")) => Some((keyword, json!("array"))),
        _ => Some((keyword, as_json_schema(value))),
    });
    translated.collect()
}

/// `accepted` lists the right values of each argument, with "" where it may be left out.
fn fits(given: &Value, accepted: &Value) -> bool {
    let (Some(given), Some(accepted)) = (given.as_object(), accepted.as_object()) else { return false };
    given.keys().all(|name| accepted.contains_key(name))
        && accepted.iter().all(|(name, choices)| {
            choices
                .as_array()
                .unwrap()
                .iter()
                .any(|choice| given.get(name).map_or(choice == "", |value| is_same(value, choice)))
        })
}

fn is_same(given: &Value, choice: &Value) -> bool {
    let plain = |text: &str| text.to_lowercase().replace([' ', ',', '.', '/', '-', '_'], "");
    match (given, choice) {
        (Value::String(a), Value::String(b)) => plain(a) == plain(b),
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b)),
        (Value::Object(_), Value::Object(_)) => fits(given, choice),
        _ => given == choice,
    }
}
