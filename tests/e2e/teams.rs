//! A supervisor and its specialists.

use serde_json::{Value, json};
use terret_test_support::{App, Gate, Mock, Reply, call, calls, guest, say, script, wait_until};

use crate::{BOSS, FAST, WRITABLE, app, assert_mentions};

/// Its instructions are its name.
fn specialist(name: &str, more: &str) -> String {
    format!("[agents.{name}]\ndescription = \"Does {name}'s job.\"\ninstructions = \"{name}\"\n{more}\n")
}

fn team(model: &Mock, specialists: &[(&str, &str)]) -> App {
    let tables = String::from_iter(specialists.iter().map(|(name, more)| specialist(name, more)));
    app(&["kit"], &format!("{FAST}{WRITABLE}{tables}")).model(model)
}

fn task(text: &str) -> Value {
    json!({"task": text})
}

fn pay(to: &str) -> Reply {
    call("pay", json!({"to": to, "amount": 60}))
}

#[test]
fn a_specialist_has_its_own_tools_and_context_and_its_events_nest_under_its_call() {
    let model = Mock::team([
        (BOSS, vec![call("add", json!({"a": 1, "b": 1})), call("delegate_to_sums", task("Add 2 and 3."))]),
        ("sums", vec![script("final_answer({'sum': add(a=2, b=3)['data']})")]),
    ]);
    let run = team(&model, &[("sums", "tools = [\"add\"]\nmodel = \"small\"")]).ask("private words").exits(0);
    let boss = model.requests_of(BOSS).pop().unwrap();
    let sums = model.requests_of("sums").remove(0);
    assert_eq!(boss.results()[0]["code"], "unknown_tool");
    assert_eq!(boss.results()[1], json!({"ok": true, "data": {"sum": 5}, "variable": "delegate_to_sums_1"}));
    assert_eq!((sums.tool_names(), sums.request()), (vec!["run_python", "add"], "Add 2 and 3."));
    assert!(!sums.mentions("private") && sums.body["model"] == "small" && boss.body["model"] == "mock");

    let [_, delegation, script, add] = &run.events("tool_call")[..] else { panic!("{}", run.stdout) };
    assert_eq!(
        [&script["parent"], &add["parent"], &add["within"], &add["agent"]],
        [&delegation["id"], &script["id"], &delegation["id"], &json!("sums")]
    );
    assert_eq!(
        (run.events("run_finished").len(), &run.last()["usage"]["steps"], &run.last()["usage"]["tool_calls"]),
        (1, &json!(4), &json!(4))
    );
}

#[test]
fn seven_specialists_of_ten_tools_cost_the_supervisor_no_more_than_seven_tools() {
    let model = Mock::script([]);
    let names = ["a", "b", "c", "d", "e", "f", "g"];
    let tables = names.map(|name| {
        format!("[plugins.{name}]\nprefix = \"{name}\"\n{}", specialist(name, &format!("tools = [\"{name}_*\"]")))
    });
    let supervisor = app(&[], &tables.concat()).model(&model);
    names.iter().for_each(|name| supervisor.install_as("kit", name));
    supervisor.ask("go").exits(0);
    app(&["kit"], "tools = [\"add\", \"echo\", \"nights\", \"rows\", \"append\", \"meet\", \"pay\"]")
        .model(&model)
        .ask("go")
        .exits(0);
    let [team, alone] = &model.requests()[..] else { panic!() };
    assert!(
        team.tool_names().len() == alone.tool_names().len() && team.bytes <= alone.bytes,
        "{} {}",
        team.bytes,
        alone.bytes
    );
}

#[test]
fn delegations_run_side_by_side_from_a_reply_and_from_a_script() {
    // Each specialist's call returns only once the next has begun, so in turn they would never end.
    let model = Mock::with(|request| match (request.instructions(), request.follows_call(), request.request()) {
        (_, true, _) => say("done"),
        (BOSS, _, "reply") => calls(["a b", "b c", "c a"].map(|pair| ("delegate_to_meeter", task(pair)))),
        (BOSS, ..) => script("print(parallel([(delegate_to_meeter, {'task': t}) for t in ['x y', 'y z', 'z x']]))"),
        (.., pair) => call("meet", json!({"me": &pair[..1], "other": &pair[2..]})),
    });
    let app = team(&model, &[("meeter", "tools = [\"meet\"]")]);
    assert_eq!(app.ask("reply").exits(0).codes(), ["ok"; 6]);
    assert_eq!(app.ask("script").exits(0).codes(), ["ok"; 7]);
    assert!(["a b", "b c", "c a"].iter().all(|earlier| model.requests_of("meeter").last().unwrap().mentions(earlier)));
}

#[test]
pub fn a_megabyte_passes_between_specialists_exactly_and_enters_no_prompt() {
    let passing = "big = delegate_to_maker(task='make')['data']\nr = delegate_to_reader(task='read', variables=[\n  \
        'big',\n])\nfinal_answer(r['data'] == big)";
    let by_name = call("delegate_to_reader", json!({"task": "read", "variables": ["big"]}));
    let missing = call("delegate_to_reader", json!({"task": "read", "variables": ["bigg"]}));
    let model = Mock::team([
        (BOSS, vec![script(passing), missing, by_name, script("final_answer(delegate_to_reader_2 == big)")]),
        ("maker", vec![script("final_answer(rows(seed=9007199254740993, bytes=1100000)['data'])")]),
        ("reader", vec![script("final_answer(big)"); 2]),
    ]);
    let app = team(&model, &[("maker", "tools = [\"rows\"]"), ("reader", "")]);
    assert_eq!(app.ask("go").exits(0).last()["answer"], true);
    let second = app.ask("again").exits(0);
    assert_eq!((&second.last()["answer"], &*second.codes()[0]), (&json!(true), "bad_input"));
    assert!(model.requests().iter().all(|request| request.bytes < 12_000));
}

#[test]
fn a_specialist_remembers_within_its_thread_and_two_users_share_nothing() {
    let model = Mock::with(|request| match (request.instructions(), request.follows_call()) {
        (_, true) => say("done"),
        (BOSS, _) => call("delegate_to_clerk", task(request.request())),
        _ => call("note", json!({"text": request.request()})),
    });
    let app = team(&model, &[("clerk", "tools = [\"note\"]")]).env("TERRET_TOKENS", "first:1,second:2");
    let server = app.serve(&[]);
    let ask = |token: &str, thread: &str, input: &str| {
        server.bearing(token).post("/v1/runs", json!({"input": input, "thread": thread})).is(200);
        let seen = model.requests_of("clerk").pop().unwrap();
        (seen.text.contains("alpha"), seen.results().pop().unwrap()["data"].take())
    };
    ask("1", "t", "alpha");
    assert_eq!(ask("1", "t", "beta"), (true, json!(["alpha", "beta"])));
    assert_eq!(
        [ask("2", "t", "gamma"), ask("1", "u", "delta")],
        [(false, json!(["gamma"])), (false, json!(["delta"]))]
    );
}

#[test]
fn specialists_approvals_reach_the_user_together_and_resume_in_place() {
    let model = Mock::team([
        (
            BOSS,
            vec![script("final_answer(parallel([(delegate_to_a, {'task': 'go'}), (delegate_to_b, {'task': 'go'})]))")],
        ),
        ("a", vec![call("append", json!({"path": "out/log", "line": "once"})), pay("a"), say("A paid.")]),
        ("b", vec![pay("b"), say("B did not.")]),
    ]);
    let app = team(&model, &[("a", "tools = [\"pay\", \"append\"]"), ("b", "tools = [\"pay\"]")]);
    app.policy("approvals/pay", "required_tools: [pay]", "");
    let approvals = app.ask("go").exits(3).last()["approvals"].take();
    assert_eq!([&approvals[0]["agent"], &approvals[1]["agent"], &approvals[1]["arguments"]["to"]], ["a", "b", "b"]);
    app.terret(&["resume", "--approve", "--only", approvals[0]["id"].as_str().unwrap()])
        .exits(3)
        .complains(&["\n    a ✓ pay", "for b"]);
    let answer = app.terret(&["resume", "--deny", "--json"]).exits(0).last()["answer"].take();
    assert_eq!([&answer[0]["data"], &answer[1]["data"]], ["A paid.", "B did not."]);
    assert_eq!(
        (app.read("out/payments"), app.read("out/log"), model.requests().len()),
        ("a 60\n".into(), "once\n".into(), 6)
    );
}

#[test]
fn after_kill_9_a_specialist_goes_on_where_it_was() {
    let model =
        Mock::team([(BOSS, vec![call("delegate_to_a", task("go"))]), ("a", vec![pay("a"), Reply::Hang, say("Paid.")])]);
    let app = team(&model, &[("a", "tools = [\"pay\"]")]);
    let running = app.spawn(&["run", "go"]);
    wait_until("it has paid", || model.requests().len() == 3);
    running.kill();
    assert_eq!(app.terret(&["resume", "--json"]).exits(0).results(), [json!({"ok": true, "data": "Paid."})]);
    assert_eq!(app.read("out/payments"), "a 60\n");
}

#[test]
fn the_apps_policies_bind_specialists_and_see_values_and_a_specialists_own_bind_only_it() {
    let share = call("delegate_to_b", json!({"task": "read", "variables": ["contact"]}));
    let model = Mock::team([
        (
            BOSS,
            vec![
                call("delegate_to_a", task("go")),
                call("delegate_to_b", task("go")),
                call("delegate_to_b", task("forbidden")),
                call("delegate_to_a", task("forbidden")),
                share,
            ],
        ),
        ("a", vec![pay("a")]),
        ("b", vec![pay("b")]),
    ]);
    let app = team(&model, &[("a", "tools = [\"pay\"]\npolicies = \"rules\""), ("b", "tools = [\"pay\"]")]);
    for name in ["spending_cap", "judge"] {
        app.install(name);
    }
    app.policy("custom/cap", "plugin: spending_cap\nconfig: {limit: 100}", "");
    app.policy("custom/judge", "plugin: judge\nconfig: {stage: tool-call, does: deny, if: a@example.com}", "");
    app.write("rules/intent_guards/no.md", "---\ntriggers: {keywords: [forbidden]}\n---\nNot that.");
    let run = app.terret(&["run", "go", "--json", "--var", "contact=a@example.com"]).exits(0);
    assert_eq!(run.codes(), ["ok", "ok", "denied", "ok", "ok", "denied", "denied"]);
    assert_eq!([&run.results()[5]["error"], &run.results()[6]["error"]], ["Not that.", "The judge says no."]);
}

#[test]
fn cancelling_reaches_every_specialist_and_leaves_no_call_unanswered() {
    let wait = |line: &str| call("append", json!({"path": "out/log", "line": line, "millis": 20_000}));
    let model = Mock::team([
        (BOSS, vec![calls([("delegate_to_a", task("go")), ("delegate_to_b", task("go"))])]),
        ("a", vec![wait("a")]),
        ("b", vec![Gate::default().hold(wait("b"))]),
    ]);
    let app = team(&model, &[("a", "tools = [\"append\"]"), ("b", "tools = [\"append\"]")]);
    let running = app.spawn(&["run", "go", "--json", "--thread", "t"]);
    wait_until("both are at work", || app.read("out/log") == "a\n" && model.requests().len() == 3);
    assert_eq!(running.interrupt().exits(130).codes(), ["cancelled"; 3]);
    app.ask("go on").exits(0);
}

#[test]
fn a_failure_is_an_envelope_and_limits_count_the_whole_tree() {
    let refusal = Reply::http(400, json!({"error": {"message": "no such model"}}));
    let busy = (0..9).map(|number| call("add", json!({"a": number, "b": 1})));
    let model = Mock::team([
        (BOSS, vec![call("delegate_to_a", task("go")); 2]),
        ("a", [refusal].into_iter().chain(busy).collect()),
    ]);
    let app = team(&model, &[("a", "tools = [\"add\"]\n[limits]\nsteps = 5")]);
    let run = app.ask("go").exits(1).complains(&["limit of 5 steps"]);
    assert_eq!(
        (run.codes(), &run.last()["usage"]["steps"]),
        (["failed", "ok", "ok", "ok", "failed"].map(String::from).into(), &json!(5))
    );
    assert_mentions(&run.results()[0]["error"], "no such model");
}

#[test]
fn another_app_is_a_specialist_with_its_own_state_under_its_callers_approvals() {
    let model = Mock::team([
        (BOSS, vec![call("note", json!({"text": "boss's"})), call("delegate_to_other", task("go"))]),
        ("other", vec![call("note", json!({"text": "own"})), pay("a")]),
    ]);
    let app = app(&["kit"], &format!("{FAST}tools = [\"note\"]\n[agents.other]\napp = \"other\"")).model(&model);
    app.write("other/agent.toml", format!("{FAST}instructions = \"other\"\ndescription = \"Pays.\"\n{WRITABLE}"));
    app.write("other/plugins/kit.wasm", std::fs::read(guest("kit")).unwrap());
    app.policy("approvals/pay", "required_tools: [pay]", "");
    assert_eq!(app.ask("go").exits(3).results()[1]["data"], json!(["own"]));
    app.terret(&["resume", "--approve"]).exits(0);
    assert!(app.read("other/out/payments") == "a 60\n" && model.requests()[0].text.contains("Pays."));

    app.configure("[plugins.kit]\nwrite = [\"other\"]\n[agents.other]\napp = \"other\"");
    app.terret(&["check"]).exits(2).complains(&["cannot write `other`"]);
}

#[test]
fn a_cycle_too_much_depth_or_a_senseless_table_stops_the_app() {
    let app = app(&[], "[agents.next]\napp = \"1\"");
    let link = |from: u8, to: &str| {
        app.write(
            &format!("{from}/agent.toml"),
            format!("instructions = \"x\"\ndescription = \"x\"\n[agents.next]\napp = {to:?}"),
        )
    };
    link(1, "..");
    app.terret(&["check"]).exits(2).complains(&["makes a cycle"]);
    (1..=5).for_each(|number| link(number, &format!("../{}", number + 1)));
    app.terret(&["check"]).exits(2).complains(&["too deep"]);
    for (table, complaint) in [
        ("instructions = \"x\"", "needs a `description`"),
        ("", "exactly one of"),
        ("a2a = \"http://127.0.0.1:0\"\ntools = [\"x\"]", "its own `tools`"),
        ("tool = []", "did you mean `tools`"),
    ] {
        app.configure(&format!("[agents.a]\n{table}"));
        app.terret(&["check"]).exits(2).complains(&[complaint]);
    }
}

#[test]
fn specialists_that_ran_side_by_side_replay_truly() {
    let model = Mock::with(|request| match (request.instructions(), request.request()) {
        (BOSS, _) => script(
            "final_answer([r['data'] for r in parallel([(delegate_to_a, {'task': t}) for t in ['slow', 'quick']])])",
        ),
        (_, "slow") => Reply::After(std::time::Duration::from_millis(100), say("SLOW").into()),
        _ => say("QUICK"),
    });
    let app = team(&model, &[("a", "model = \"own\"")]);
    app.terret(&["run", "go", "--record", "replies.json"]).exits(0);
    assert_eq!(app.terret(&["run", "go", "--replay", "replies.json"]).exits(0).last(), json!(["SLOW", "QUICK"]));
    assert_eq!(model.requests().len(), 3);
}

#[tokio::test]
async fn the_builder_takes_specialists() {
    let replies = json!([{"calls": [{"name": "delegate_to_doubler", "arguments": {"task": "2"}}]}, {"text": "done"},
        {"agent": "doubler", "calls": [{"name": "double", "arguments": {"n": 2}}]}, {"agent": "doubler", "text": "4"}]);
    let double = |arguments: Value| async move { Ok(arguments["n"].as_i64().unwrap() * 2) };
    let builder = terret::Agent::builder()
        .model(crate::library::replies(replies))
        .tool(terret::ToolSpec::new("double", "Doubles.", json!({"type": "object"})), double)
        .specialist("doubler", terret::Specialist::new("Doubles numbers.", "You double.").tools(["double"]));
    let agent = builder.build().await.unwrap();
    assert_eq!(Vec::from_iter(agent.tools().map(|tool| &tool.name)), ["delegate_to_doubler"]);
    assert_eq!(agent.run("go").await.unwrap().usage.tool_calls, 2);
}

#[test]
fn a_specialists_own_results_do_not_overwrite_a_variable_that_it_was_given() {
    let echo = |value: &str| call("echo", json!({"value": value}));
    let model = Mock::team([
        (BOSS, vec![echo("given"), call("delegate_to_a", json!({"task": "go", "variables": ["echo_1"]}))]),
        ("a", vec![echo("own"), script("final_answer([echo_1, echo_2])")]),
    ]);
    let app =
        app(&["kit"], &format!("{FAST}tools = [\"echo\"]\n{}", specialist("a", "tools = [\"echo\"]"))).model(&model);
    assert_eq!(app.ask("go").exits(0).results().pop().unwrap()["data"], json!(["given", "own"]));
}

#[test]
fn a_specialist_that_runs_out_of_steps_shows_in_the_run() {
    let adding = (0..9).map(|n| call("add", json!({"a": n, "b": 1}))).collect();
    let model = Mock::team([(BOSS, vec![call("delegate_to_a", task("Add."))]), ("a", adding)]);
    let app = team(&model, &[]);
    app.configure(&format!("{FAST}limits.steps = 4\n{}", specialist("a", "tools = [\"add\"]")));
    let progress = app.terret(&["run", "go"]).stderr;
    let shown = app.terret(&["show", &app.latest_run()]).stdout;
    for text in [progress, shown] {
        assert!(text.contains("ran out of steps") && text.contains("the specialist `a` took 3"), "{text}");
    }
}
