//! What the soak's runs do: the app that has every feature, the model's replies, and each client's part.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use terret_core::file::encode_base64;
use terret_test_support::{App, Client, Mock, Received, Reply, block, call, say, script};

const DROP_IN: &str =
    "from terret import tool\n@tool(read_only=True)\ndef greet() -> str:\n    'Greets.'\n    return 'Hi'";
const FAULTS: [&str; 6] = ["panic", "exit", "spin", "sleep", "recurse", "allocate"];

#[derive(Clone, Copy, PartialEq)]
enum Job {
    Misbehaving,
    Mcp,
    Script,
    Question,
    Approval,
    Attachment,
    Api,
    Typed,
    Webhook,
    DropIn,
    Block,
    Search,
    Remember,
    Remind,
    Plain,
}

impl Job {
    /// A request is a number, and of each thousand so many are for each job.
    fn of(number: usize) -> Self {
        match number % 1000 {
            0..30 => Self::Misbehaving,
            30..50 => Self::Mcp,
            50..100 => Self::Script,
            100..120 => Self::Question,
            120..140 => Self::Approval,
            140..160 => Self::Attachment,
            160..180 => Self::Api,
            180..200 => Self::Typed,
            200..220 => Self::Webhook,
            220..230 => Self::DropIn,
            230..240 => Self::Block,
            240..245 => Self::Search,
            245..250 => Self::Remember,
            250..255 => Self::Remind,
            _ => Self::Plain,
        }
    }
}

/// One stream in 500 breaks off.
pub fn model() -> Mock {
    let attempts = AtomicUsize::new(0);
    Mock::with(move |request| match attempts.fetch_add(1, Ordering::Relaxed) % 500 {
        0 => Reply::Broken("Half an ans".into()),
        _ => respond(request),
    })
}

fn respond(request: &Received) -> Reply {
    if !request.body["tools"].is_array() {
        return block("final_answer(add(a=1, b=2))");
    }
    // The requests of schedules, webhooks and reminders are no numbers.
    let number = request.request().split_whitespace().next().and_then(|word| word.parse().ok()).unwrap_or(999);
    let job = Job::of(number);
    if let Some(result) = request.results().last() {
        let may_fail = matches!(job, Job::Misbehaving | Job::Mcp);
        return if may_fail || result["ok"] == true { say("done") } else { Reply::http(400, result.clone()) };
    }
    match job {
        Job::Misbehaving => call("misbehave", json!({"how": FAULTS[number % FAULTS.len()]})),
        Job::Mcp => call("far_add", json!({"a": 1, "b": 2})),
        Job::Script => script("print(increment())"),
        Job::Question => call("ask_user", json!({"question": "Which order?"})),
        Job::Approval => call("pay", json!({"to": "Acme", "amount": 1})),
        Job::Api => call("shop_stock", json!({})),
        Job::Typed => call("final_answer", json!({"total": 3})),
        Job::DropIn => call("greet", json!({})),
        Job::Block => call("delegate_to_coder", json!({"task": "Add one and two."})),
        Job::Search => call("search_documents", json!({"query": "returns"})),
        Job::Remember => call("remember", json!({"fact": format!("Owns parcel {number}")})),
        Job::Remind => call("remind", json!({"at": "1s", "prompt": "Look again."})),
        Job::Attachment | Job::Webhook | Job::Plain => call("add", json!({"a": 1, "b": 2})),
    }
}

/// `far` is the app behind its MCP server. `outside` is both its REST API and the receiver of its notifications.
pub fn app(far: &App, outside: &Mock) -> App {
    let config = include_str!("agent.toml")
        .replace("PROGRAM", env!("CARGO_BIN_EXE_terret"))
        .replace("FAR_APP", far.path("").to_str().unwrap())
        .replace("FAR_CACHE", far.cache().to_str().unwrap())
        .replace("OUTSIDE", &outside.url);
    let app = crate::app(&["kit", "rogue"], &config);
    app.write("plugins/hello.py", DROP_IN);
    app.write("notes/returns.md", "Returns are taken for 60 days.");
    app.write(
        "shop.json",
        json!({"openapi": "3.1.0", "paths": {"/stock": {"get": {"operationId": "stock"}}}}).to_string(),
    );
    app.policy("approvals/pay", "required_tools: [pay]\napprovers: [manager]", "Pay?");
    app.with_model_hub().env("TERRET_TOKENS", "ann:ann,leo:leo,mia:mia")
}

/// Makes one request, and sees it through unless its client is one of the 2% that leave.
pub fn ask(server: &Client, number: usize) {
    let job = Job::of(number);
    let mut request = json!({"input": number.to_string()});
    match job {
        Job::Webhook => return drop(server.bearing("shared-secret").post("/v1/webhooks/orders", request).is(202)),
        Job::Attachment => request["attachments"] = json!([{"name": "a.csv", "data": encode_base64(b"id,sum\n1,2\n")}]),
        Job::Typed => request["output_schema"] = json!({"type": "object", "required": ["total"]}),
        _ => {}
    }
    // Only one user has facts, since each request of such a user is embedded.
    let user = server.bearing(if job == Job::Remember { "leo" } else { "ann" });
    if number % 50 == 7 {
        return drop(user.stream("/v1/runs", request));
    }
    let mut outcome: Value = user.post("/v1/runs", request).is(200);
    let run = format!("/v1/runs/{}", outcome["run"].as_str().unwrap());
    if job == Job::Question {
        outcome = user.post(&format!("{run}/questions/q1"), json!({"answer": "A100"})).is(200);
    }
    if job == Job::Approval {
        server.bearing("mia").post(&format!("{run}/approvals/a1"), json!({"approve": true})).is(200);
        outcome = user.events(&run).pop().unwrap();
    }
    assert_eq!(outcome["status"], "answered", "{number}: {outcome}");
}
