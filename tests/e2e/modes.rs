//! Planning, reflection, limits and compaction.

use std::sync::Mutex;

use serde_json::{Value, json};
use terret_test_support::{Mock, Received, Reply, call, calls, say, script};

use crate::{FAST, WRITABLE, app, assert_mentions};

fn pay(to: &str) -> Reply {
    call("pay", json!({"to": to, "amount": 1}))
}

fn verdicts(events: Vec<Value>) -> Vec<String> {
    events
        .iter()
        .map(|event| format!("{} {}", event["subject"].as_str().unwrap(), event["verdict"].as_str().unwrap()))
        .collect()
}

#[test]
fn balanced_reflects_once_after_a_failed_or_empty_step_and_fast_never() {
    let steps = || {
        [call("add", json!({"a": 1, "b": 1})), call("look_up", json!({})), call("echo", json!({"value": {"hits": []}}))]
    };
    let model = Mock::script(steps());
    app(&["kit"], FAST).model(&model).ask("go").exits(0);
    assert_eq!(model.requests().len(), 4);

    let [fine, failing, empty] = steps();
    let model = Mock::script([fine, failing, say("Try another name."), empty, say("{\"odd\": [")]);
    let finished = app(&["kit"], "").model(&model).ask("go").exits(0);
    assert_eq!(verdicts(finished.events("reflection")), ["step advised", "step advised"]);
    assert_eq!(finished.events("reflection")[0]["tools"], json!(["look_up"]));
    assert!(model.requests()[2].mentions("Nothing is there.") && model.requests()[2].tool_names().is_empty());
    assert!(model.last().mentions("Try another name.") && model.last().mentions("{\"odd\": ["));
}

#[test]
fn accurate_plans_reviews_changes_and_checks_the_answer() {
    let model = Mock::script([
        say("1. Add\n2. Pay"),
        call("add", json!({"a": 1, "b": 1})),
        script("pay(to='wrong', amount=1)"),
        say("NO: that is the wrong payee."),
        pay("right"),
        say("OK"),
        say("Paid 5."),
        say("NO, it was 1."),
        say("Paid 1."),
        say("OK."),
    ]);
    let app = app(&["kit"], &format!("mode = \"accurate\"\n{WRITABLE}")).model(&model);
    let finished = app.ask("go").exits(0);
    assert_eq!(
        finished.events("plan")[0]["steps"],
        json!([{"text": "Add", "done": false}, {"text": "Pay", "done": false}])
    );
    assert_eq!(
        verdicts(finished.events("reflection")),
        ["calls objected", "calls approved", "answer objected", "answer approved"]
    );
    let tools = Vec::from_iter(finished.events("reflection").iter().map(|event| event["tools"].clone()));
    assert_eq!(json!(tools), json!([["run_python"], ["pay"], null, null]));
    assert_eq!((app.read("out/payments"), &finished.last()["answer"]), ("right 1\n".into(), &json!("Paid 1.")));
    assert!(["[ ] Pay", "wrong payee", "it was 1."].iter().all(|words| model.requests()[8].mentions(words)));
    assert!(!finished.stdout.contains("Paid 5."));
}

#[test]
fn a_reviewer_that_rambles_or_fails_never_fails_the_run() {
    for aside in [say("Hmm, who can say?"), say(""), call("add", json!({})), Reply::http(400, json!({}))] {
        let model = Mock::with(move |request| match request.results().len() {
            _ if request.tool_names().is_empty() => aside.clone(),
            0 => pay("x"),
            1 => call("look_up", json!({})),
            _ => say("Paid."),
        });
        let app = app(&["kit"], WRITABLE).model(&model);
        assert_eq!(app.terret(&["run", "go", "--mode", "accurate"]).exits(0).stdout, "Paid.\n");
        assert_eq!(app.read("out/payments"), "x 1\n");
    }
}

#[test]
fn the_planner_keeps_a_plan_in_either_form() {
    let model =
        Mock::script([call("update_plan", json!({"steps": ["[x] Look", {"step": "Leap", "status": "pending"}]}))]);
    let finished = app(&["kit"], "").model(&model).ask("go").exits(0);
    assert_eq!(
        finished.events("plan")[0]["steps"],
        json!([{"text": "Look", "done": true}, {"text": "Leap", "done": false}])
    );
}

#[test]
fn the_third_identical_failure_is_refused_and_a_stubborn_error_gets_a_warning() {
    let look_up = |name: &str| call("look_up", json!({"name": name}));
    let model = Mock::script(
        ["a", "a", "a", "a", "b", "c", "d"].map(look_up).into_iter().chain([script("for i in range(4): look_up()")]),
    );
    let finished = app(&["kit"], FAST).model(&model).ask("go").exits(0);
    assert_eq!(finished.codes()[..5], ["not_found", "not_found", "repeated", "repeated", "not_found"]);
    assert_eq!(finished.codes()[7..11], ["not_found"; 4]);
    let warned: Vec<_> = model.last().results().iter().map(|result| result.get("warning").is_some()).collect();
    assert_eq!(warned, [false, false, false, false, false, false, true, false]);
}

#[test]
fn an_empty_reply_is_nudged_but_not_forever() {
    let model = Mock::script([say(""), say(" \n"), say("Here.")]);
    assert_eq!(app(&[], FAST).model(&model).ask("go").last()["answer"], "Here.");
    let model = Mock::with(|_| say(""));
    app(&[], FAST).model(&model).ask("go").exits(1).complains(&["empty"]);
    assert_eq!(model.requests().len(), 3);
}

#[test]
fn at_a_limit_the_run_fails_naming_it_and_can_go_on_once_it_is_raised() {
    for (limit, named) in [("steps = 3", "3 steps"), ("tool_calls = 3", "3 tool calls"), ("tokens = 300", "300 tokens")]
    {
        let model = Mock::script(
            vec![call("increment", json!({})); 4].into_iter().chain([script("final_answer(increment_3)")]),
        );
        let app = app(&["kit"], &format!("{FAST}[limits]\n{limit}")).model(&model);
        assert_mentions(&app.ask("go").exits(1).last()["error"], named);
        app.configure(FAST);
        assert_eq!(app.terret(&["resume"]).exits(0).stdout, "3\n");
    }
}

#[test]
fn a_script_cannot_pass_the_limit_on_calls() {
    let model = Mock::script([script("while True: pay(to='x', amount=1)")]);
    let app = app(&["kit"], &format!("{WRITABLE}[limits]\ntool_calls = 5")).model(&model);
    assert_eq!(app.ask("go").exits(1).codes(), ["ok", "ok", "ok", "ok", "cancelled"]);
}

#[test]
fn a_script_that_a_limit_stopped_goes_on_from_there_when_it_is_raised() {
    let code =
        "import random, time\nto = f'{random.random()}-{time.time()}'\nfor n in range(9): pay(to, n)\nprint('all')";
    let model =
        Mock::script([calls([("run_python", json!({"code": code})), ("pay", json!({"to": "last", "amount": 9}))])]);
    let app = app(&["kit"], &format!("{WRITABLE}[limits]\ntool_calls = 4")).model(&model);
    app.ask("go").exits(1);
    app.terret(&["resume"]).exits(1).complains(&["4 tool calls"]);
    app.configure(&format!("{WRITABLE}[limits]\ntool_calls = 8"));
    app.terret(&["resume"]).exits(1).complains(&["8 tool calls"]);
    app.configure(&format!("{WRITABLE}[limits]\ntool_calls = 11"));
    app.terret(&["resume"]).exits(0);

    let payments = app.read("out/payments");
    let (payees, amounts): (Vec<_>, Vec<_>) = payments.lines().map(|line| line.split_once(' ').unwrap()).unzip();
    assert_eq!(amounts.concat(), "0123456789");
    assert!(payees[..9].iter().all(|payee| *payee == payees[0]), "{payments}");
    assert_eq!(model.count(), 2);
    let results = model.last().results();
    assert_eq!((results.len(), &results[0]["data"], &results[1]["ok"]), (2, &json!("all\n"), &json!(true)));
    crate::crashes::assert_every_call_has_one_result(&app);
}

/// Plans, fetches thirty results that are shown whole, and then uses the first.
fn long_task(refuses: impl Fn(&Received) -> bool + Send + Sync + 'static) -> Mock {
    let fetches = (0..30).map(|seed| call("rows", json!({"seed": seed, "bytes": 2000})));
    let steps = [call("update_plan", json!({"steps": ["Mind the gap"]}))].into_iter().chain(fetches);
    let steps = Mutex::new(steps.chain([script("final_answer(rows_1[1]['amount'])")]));
    Mock::with(move |request| match request {
        _ if refuses(request) => {
            Reply::http(400, json!({"error": {"message": "This model's maximum context length is 9."}}))
        }
        _ if request.tool_names().is_empty() => say("A model-written summary."),
        _ => steps.lock().unwrap().next().unwrap_or(say("done")),
    })
}

#[test]
fn history_is_compacted_before_the_window_fills_or_when_the_provider_refuses() {
    for (config, mode, refused_over) in [("model.context_window = 8000", "balanced", usize::MAX), ("", "fast", 24_000)]
    {
        let model = long_task(move |request| request.bytes > refused_over);
        let app = app(&["kit"], &format!("mode = \"{mode}\"\ntools = [\"rows\"]\n{config}")).model(&model);
        let finished = app.ask("Find the needle.").exits(0);
        assert_eq!(finished.last()["answer"], 1);
        assert!((2..10).contains(&finished.events("compacted").len()), "{}", finished.events("compacted").len());
        assert!(["Find the needle.", "Mind the gap", "rows_1,"].iter().all(|kept| model.last().mentions(kept)));
        assert_eq!(model.last().mentions("A model-written summary."), mode != "fast");
        assert!(model.requests().iter().all(|request| request.bytes < 28_000));
        app.ask("And then?").exits(0);
    }
}

#[test]
fn a_request_that_can_never_fit_fails_with_a_remedy() {
    let model = long_task(|request| !request.results().is_empty() || request.mentions("removed"));
    app(&["kit"], FAST).model(&model).ask("go").exits(1).complains(&["too long", "larger window"]);
    assert!(model.requests().len() <= 5);
}

#[test]
fn past_forty_tools_they_are_found_by_words_and_called_by_name() {
    let find = call("find_tools", json!({"query": "counting nights on my trips"}));
    let indirect = call("call_tool", json!({"name": "c_add", "arguments": "{\"a\": \"1\", \"b\": 2}"}));
    let model = Mock::script([find, indirect, call("b_add", json!({"a": 2, "b": 2}))]);
    let app = app(
        &[],
        &format!(
            "{FAST}limits.inline_result = 100\n{}",
            ["a", "b", "c", "d"].map(|p| format!("plugins.{p}.prefix = \"{p}\"\n")).concat()
        ),
    );
    for copy in ["a", "b", "c", "d"] {
        app.install_as("kit", copy);
    }
    app.model(&model).ask("go").exits(0);
    assert_eq!(model.last().tool_names(), ["run_python", "find_tools", "call_tool"]);
    let results = model.last().results();
    let found = results[0]["data"]["tools"].as_array().unwrap();
    assert_eq!(
        (found.len(), &found[0]["name"], &found[0]["input_schema"]["required"]),
        (10, &json!("a_nights"), &json!(["stops"]))
    );
    assert_eq!(
        results[1..],
        [json!({"ok": true, "data": 3, "variable": "c_add_1"}), json!({"ok": true, "data": 4, "variable": "b_add_1"})]
    );
}
