//! The ways in which real model servers depart from their formats. The exchanges are model-written, after public
//! bug reports.

use serde_json::{Value, json};
use terret_test_support::{App, Mock, Received, Reply, call, calls, say};

use crate::providers::on;
use crate::{FAST, WRITABLE, app, assert_mentions};

/// A stream of chat completions with these deltas.
fn deltas(deltas: impl IntoIterator<Item = Value>) -> Reply {
    let chunks = deltas.into_iter().map(|delta| json!({"choices": [{"delta": delta}]}));
    Reply::events(&Vec::from_iter(chunks.chain([json!({"choices": [{"finish_reason": "stop"}]})])))
}

fn payment(index: u32, id: &str, amount: u32) -> Value {
    let arguments = json!({"to": "a", "amount": amount}).to_string();
    json!({"tool_calls": [{"index": index, "id": id, "function": {"name": "pay", "arguments": arguments}}]})
}

fn refusal(message: &str) -> Reply {
    Reply::http(400, json!({"error": {"message": message}}))
}

fn assistants(request: &Received) -> Vec<&Value> {
    request.messages().iter().filter(|message| message["role"] == "assistant").collect()
}

fn payments_after(provider: &str, reply: Reply) -> String {
    let model = Mock::script([reply]);
    let app = on(provider, &model, WRITABLE);
    assert!(app.ask("go").exits(0).codes().iter().all(|code| code == "ok"));
    app.read("out/payments")
}

#[test]
fn a_call_that_is_streamed_twice_runs_once_and_an_empty_piece_is_no_call() {
    let empty = json!({"tool_calls": [{"index": 1, "id": "", "function": {"name": "", "arguments": ""}}]});
    assert_eq!(payments_after("chat", deltas([payment(0, "x", 1), payment(1, "x", 1)])), "a 1\n");
    assert_eq!(payments_after("chat", deltas([payment(0, "x", 1), empty])), "a 1\n");
    assert_eq!(payments_after("chat", deltas([payment(0, "x", 1), payment(1, "y", 1)])), "a 1\na 1\n");
    assert_eq!(payments_after("chat", deltas([payment(0, "x", 1), payment(1, "x", 2)])), "a 1\na 2\n");

    let item = json!({"type": "function_call", "call_id": "x", "name": "pay", "arguments": r#"{"to":"a","amount":1}"#});
    let done = json!({"type": "response.output_item.done", "item": item});
    let twice = Reply::events(&[done.clone(), done, json!({"type": "response.completed", "response": {}})]);
    assert_eq!(payments_after("responses", twice), "a 1\n");
}

#[test]
fn content_in_parts_is_all_read() {
    let thinking = json!({"type": "thinking", "thinking": [{"type": "text", "text": "It is forged."}]});
    let parts = json!({"content": [thinking, {"type": "text", "text": "Do not "}]});
    let model = Mock::script([deltas([parts, json!({"content": "pay it."})])]);
    let finished = on("chat", &model, "").ask("go").exits(0);
    assert_eq!(finished.last()["answer"], "Do not pay it.");
    let first = &finished.events("text_delta")[0];
    assert_eq!((&first["text"], &first["reasoning"]), (&json!("It is forged."), &json!(true)));
}

fn signed_call() -> Reply {
    let extra = json!({"google": {"thought_signature": "signed"}});
    let detail = |text: &str, signature: Value| json!({"reasoning_details": [{"type": "reasoning.text", "text": text, "signature": signature}]});
    deltas([
        json!({"reasoning_content": "One, "}),
        json!({"reasoning_content": "two."}),
        detail("Three, ", Value::Null),
        detail("four.", "sealed".into()),
        json!({"tool_calls": [{"id": "x", "function": {"name": "increment"}, "extra_content": extra}]}),
    ])
}

#[test]
fn what_a_server_wants_back_goes_back_even_after_the_tools_change() {
    let model = Mock::script([signed_call()]);
    let app = on("chat", &model, "");
    app.ask("first").exits(0);
    let details = json!([{"type": "reasoning.text", "text": "Three, four.", "signature": "sealed"}]);
    assert_eq!((model.count(), &assistants(&model.last())[0]["reasoning_details"]), (2, &details));
    app.configure(&format!("{FAST}tools = [\"increment\"]"));
    app.ask("second").exits(0);
    for request in &model.requests()[1..] {
        let sent = assistants(request)[0];
        assert_eq!(sent["reasoning_content"], "One, two.");
        assert_eq!(sent["tool_calls"][0]["extra_content"]["google"]["thought_signature"], "signed");
    }
    app.env("LLM_MODEL", "another").ask("third").exits(0);
    assert!(!model.last().text.contains("signed") && !model.last().text.contains("One, two."));
}

#[test]
fn a_server_that_refuses_what_it_gave_still_works_whether_or_not_it_says_why() {
    for names_the_field in [true, false] {
        let model = Mock::with(move |request| {
            let fields = ["extra_content", "reasoning_content", "reasoning_details"];
            match (fields.iter().find(|field| request.text.contains(*field)), request.results().len()) {
                (Some(field), _) if names_the_field => refusal(&format!("property '{field}' is unsupported")),
                (Some(_), _) => refusal("Bad request."),
                (None, 0 | 1) => signed_call(),
                (None, _) => say("Fine."),
            }
        });
        assert_eq!(on("chat", &model, "").ask("go").exits(0).last()["answer"], "Fine.");
        assert_eq!(model.count(), 6, "each field is refused only once");
    }
}

/// Runs two turns with a call in the first, against a server that gives `refuse`'s refusals.
fn two_turns(
    provider: &str,
    config: &str,
    refuse: impl Fn(&Received) -> Option<Reply> + Send + Sync + 'static,
) -> Mock {
    let model = Mock::with(move |request| {
        let has_called = request.text.contains(r#"{\"ok\":true"#);
        refuse(request).unwrap_or_else(|| if has_called { say("Fine.") } else { call("increment", json!({})) })
    });
    let app = on(provider, &model, config);
    for request in ["first", "second"] {
        assert_eq!(app.ask(request).exits(0).last()["answer"], "Fine.");
    }
    model
}

#[test]
fn history_that_came_with_no_reasoning_or_signature_gets_a_stand_in() {
    two_turns("chat", "", |request| {
        let lacks = assistants(request).iter().any(|message| message["reasoning_content"].is_null());
        lacks.then(|| refusal("The `reasoning_content` in the thinking mode must be passed back to the API."))
    });
    two_turns("chat", "", |request| {
        let lacks = request.text.contains("tool_calls") && !request.text.contains("thought_signature");
        lacks.then(|| Reply::http(400, json!([{"error": {"message": "Function call is missing a thought_signature"}}])))
    });
}

#[test]
fn mistrals_rules_are_learnt_from_its_refusals() {
    let model = two_turns("chat", "", |request| {
        let detail = json!({"type": "extra_forbidden", "loc": ["body", "stream_options"], "input": {}});
        let mut ids = request.messages().iter().filter_map(|message| message["tool_call_id"].as_str());
        if request.body.get("stream_options").is_some() {
            return Some(Reply::http(422, json!({"object": "error", "message": {"detail": [detail]}})));
        }
        ids.find(|id| id.len() != 9 || !id.chars().all(|letter| letter.is_ascii_alphanumeric()))
            .map(|id| refusal(&format!("Tool call id was {id} but must be a-z, A-Z, 0-9, with a length of 9.")))
    });
    assert_eq!(model.last().results().len(), 1);
    two_turns("chat", "", |request| request.body.get("stream_options").map(|_| Reply::http(422, json!({}))));
    let crash = || Reply::http(500, json!({"error": {"message": "Crashed.", "details": "KeyError: stream_options"}}));
    assert_eq!(two_turns("chat", "", move |request| request.body.get("stream_options").map(|_| crash())).count(), 5);
}

#[test]
fn a_server_with_no_system_role_gets_the_instructions_with_the_request() {
    let model = two_turns("chat", "", |request| {
        (request.messages()[0]["role"] == "system").then(|| refusal("You cannot specify `system` `role`"))
    });
    assert_eq!(model.last().instructions(), crate::BOSS);
}

#[test]
fn a_change_that_did_not_help_is_not_kept() {
    let model = Mock::script([refusal("stream_options, or something else"), refusal("something else"), say("Fine.")]);
    let app = on("chat", &model, "");
    let server = app.serve(&[]);
    assert_mentions(server.events(&server.begin("go", "a")).last().unwrap(), "something else");
    assert_eq!(server.events(&server.begin("go", "b")).last().unwrap()["answer"], "Fine.");
    assert!(model.last().body["stream_options"].is_object());
}

#[test]
fn a_field_that_was_wrongly_blamed_goes_back_once_it_is_demanded() {
    let demand = refusal("The `reasoning_content` must be passed back.");
    let model = Mock::script([signed_call(), refusal("A hiccup."), signed_call(), demand, say("Fine.")]);
    assert_eq!(on("chat", &model, "").ask("go").exits(0).last()["answer"], "Fine.");
    assert_eq!(assistants(&model.last())[1]["reasoning_content"], "One, two.");
}

#[test]
fn claude_has_room_to_think_and_an_older_model_gets_what_it_takes() {
    assert_eq!(two_turns("anthropic", "", |_| None).last().body["max_tokens"], 64_000);
    let older = two_turns("anthropic", "model.reasoning = \"low\"", |request| {
        if request.body["max_tokens"].as_u64() > Some(32_000) {
            return Some(refusal("max_tokens: 64000 > 32000, which is the maximum for claude-opus-4-1-20250805"));
        }
        (request.body["thinking"]["type"] == "adaptive").then(|| refusal("adaptive thinking is not supported"))
    });
    let sent = older.last().body;
    assert_eq!((&sent["max_tokens"], &sent["thinking"]["type"]), (&json!(32_000), &json!("enabled")));
    let always_thinks = two_turns("anthropic", "model.reasoning = false", |request| {
        request.body.get("thinking").map(|_| refusal("\"thinking.type.disabled\" is not supported for this model"))
    });
    assert_eq!(always_thinks.requests()[0].body["thinking"]["type"], "disabled");
}

#[test]
fn commentary_is_no_answer_and_each_phase_goes_back() {
    let message = |phase: &str, text: &str| {
        let item = json!({"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]});
        [
            json!({"type": "response.output_item.added", "item": item}),
            json!({"type": "response.output_text.delta", "delta": text}),
            json!({"type": "response.output_item.done", "item": item}),
        ]
    };
    let end = |output: Value| [json!({"type": "response.completed", "response": {"output": output}})];
    let reasoning = json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"});
    let calling = json!([reasoning, {"type": "function_call", "call_id": "x", "name": "increment", "arguments": "{}"}]);
    let model = Mock::script([
        Reply::events(&[&message("commentary", "Counting.")[..], &end(calling)].concat()),
        Reply::events(
            &[&message("commentary", "Nearly.")[..], &message("final_answer", "1."), &end(json!([]))].concat(),
        ),
    ]);
    let app = on("responses", &model, "");
    assert_eq!(app.ask("first").exits(0).last()["answer"], "1.");
    app.ask("second").exits(0);
    let input = model.last().body["input"].take();
    let said =
        |phase: &str, text: &str| json!({"type": "message", "role": "assistant", "content": text, "phase": phase});
    assert_eq!(
        [&input[1], &input[2], &input[5]],
        [&reasoning, &said("commentary", "Counting."), &said("final_answer", "1.")]
    );
}

#[test]
fn a_call_in_qwens_markup_is_a_call_and_an_answer_that_quotes_one_is_not() {
    let markup = "<tool_call><function=add><parameter=a>2</parameter><parameter=b>3</parameter></function></tool_call>";
    for protocol in ["native", "text", "code"] {
        let model = Mock::script([say(&format!("Adding. {markup}")), say("Five.")]);
        let finished = on("chat", &model, "").env("LLM_TOOL_CALLING", protocol).ask("go").exits(0);
        assert_eq!(finished.results()[0]["data"], 5, "{protocol}");
        assert!(!finished.stdout.contains("function="), "{}", finished.stdout);
    }
    for answer in [format!("Write `{markup}` for it."), format!("Like this:\n```xml\n{markup}\n```")] {
        assert_eq!(on("chat", &Mock::script([say(&answer)]), "").ask("go").exits(0).last()["answer"], answer);
    }
}

#[test]
fn geminis_overflow_leads_to_compaction() {
    let message = "The input token count (1200293) exceeds the maximum number of tokens allowed (1048576).";
    let overflow = Reply::http(400, json!([{"error": {"code": 400, "message": message}}]));
    let model = Mock::script([say("One."), calls([("increment", json!({}))]), overflow]);
    let app = on("chat", &model, "");
    app.ask("first").exits(0);
    assert_eq!(app.ask("second").exits(0).events("compacted").len(), 1);
}

#[test]
fn a_lasting_fault_is_not_retried_and_names_its_remedy() {
    let raw = json!({"error": {"message": "The image is damaged."}}).to_string();
    let wrapped = json!({"error": {"code": 400, "message": "Provider returned error", "metadata": {"raw": raw}}});
    let cases = [
        (Reply::http(429, json!({"error": {"code": "organization_usage_limit_exceeded"}})), "raise its limit"),
        (Reply::http(429, json!({"error": {"type": "enforced_spend_limit_reached"}})), "raise its limit"),
        (Reply::events(&[json!({"error": {"code": 402, "message": "Pay."}})]), "raise its limit"),
        (Reply::events(&[wrapped]), "The image is damaged."),
        (Reply::http(404, json!({"error": {"code": "model_not_found"}})), "set LLM_MODEL"),
        (Reply::http(400, json!({"error": {"code": "model_decommissioned"}})), "set LLM_MODEL"),
        (refusal("/chat/completions: Invalid model name passed in model=gone."), "set LLM_MODEL"),
        (refusal("No connected db."), "check OPENAI_API_KEY"),
        (Reply::http(410, json!({"error": {"message": "Gone."}})), "set LLM_MODEL"),
    ];
    for (reply, remedy) in cases {
        let model = Mock::script([reply]);
        on("chat", &model, "").ask("go").exits(1).complains(&[remedy]);
        assert_eq!(model.count(), 1, "{remedy}");
    }
}

fn with_headers(model: &Mock, more: &str) -> App {
    let headers = "headers = { X-Workspace = \"${WORKSPACE}\", Authorization = \"Token ${KEY:-none}\" }";
    app(&[], &format!("{FAST}[model]\n{headers}\n{more}")).model(model).env("OPENAI_API_KEY", "usual-key")
}

#[test]
fn an_apps_own_headers_go_to_its_server_alone_and_into_no_message() {
    let model = Mock::with(|request| refusal(request.header("x-workspace")));
    let other = Mock::with(|_| refusal("No."));
    with_headers(&model, "").ask("go").exits(2).complains(&["X-Workspace", "the variable WORKSPACE"]);
    let fallback = format!("fallback = [{{ base_url = \"{}/v1\" }}]", other.url);
    let finished = with_headers(&model, &fallback).env("WORKSPACE", "hush-hush").ask("go").exits(1);
    let sent = model.last();
    assert_eq!(Vec::from_iter(sent.headers.get_all("authorization")), ["Token none"]);
    assert_eq!((sent.header("x-workspace"), other.last().header("x-workspace")), ("hush-hush", ""));
    assert!(!(finished.stdout + &finished.stderr).contains("hush"));
}

#[test]
fn a_fallbacks_own_fallback_is_asked_straight_after_it() {
    let model = Mock::with(|_| refusal("No."));
    let second = format!("{{ name = \"second\", base_url = \"{}/v1\", fallback = \"third\" }}", model.url);
    let config = format!("{FAST}[model]\nfallback = [{second}, \"fourth\"]");
    app(&[], &config).model(&model).ask("go").exits(1);
    let asked = Vec::from_iter(model.requests().iter().map(|request| request.body["model"].clone()));
    assert_eq!(asked, ["mock", "second", "third", "fourth"]);
}

#[test]
fn a_remote_embedder_is_retried() {
    let failures = std::sync::atomic::AtomicU32::new(0);
    let embedder = Mock::with(move |request| match failures.fetch_add(1, std::sync::atomic::Ordering::Relaxed) {
        0 => Reply::http(429, json!({})),
        1 => Reply::http(503, json!({})),
        _ => {
            let count = request.body["input"].as_array().unwrap().len();
            Reply::http(200, json!({"data": vec![json!({"embedding": [1.0, 0.0]}); count]}))
        }
    });
    let config = format!("[embeddings]\nprovider = \"openai\"\nmodel = \"e\"\nbase_url = \"{}/v1\"", embedder.url);
    let app = app(&[], &config);
    app.policy("intent_guards/refunds", "triggers: {natural_language: [refund my order]}", "No.");
    app.terret(&["check"]).exits(0);
    assert!(embedder.count() > 2);
}
