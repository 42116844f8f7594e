//! The model acts by writing blocks of Python.

use serde_json::json;
use terret_test_support::{App, Mock, block, call, say, script};

use crate::{BOSS, FAST, WRITABLE, app, assert_mentions};

fn coding(config: &str, model: &Mock) -> App {
    app(&["kit"], &format!("{FAST}{WRITABLE}{config}")).model(model).env("LLM_TOOL_CALLING", "code")
}

#[test]
fn tools_are_functions_that_return_their_data_and_the_last_value_is_shown() {
    let model = Mock::script([block("total = add(a=20, b=22)\ntotal"), say("It is 42.")]);
    let run = coding("", &model).ask("Add them.").exits(0);
    assert_eq!(run.last()["answer"], "It is 42.");
    assert!(model.last().body.get("tools").is_none());
    assert!(model.last().mentions("def add(a: "));
    assert_eq!(model.last().last_message(), "Output:\n42\n\nThe request: Add them.");

    let [outer, inner] = &run.events("tool_call")[..] else { panic!("{}", run.stdout) };
    assert_eq!([&outer["tool"], &inner["parent"]], [&json!("run_python"), &outer["id"]]);
}

#[test]
fn a_failure_is_raised_with_its_code() {
    let catching = "try:\n    look_up()\nexcept ToolError as error:\n    final_answer(error.code)";
    assert_eq!(coding("", &Mock::script([block(catching)])).ask("go").exits(0).last()["answer"], "not_found");
}

#[test]
fn what_follows_the_block_is_neither_run_nor_kept() {
    let model = Mock::script([say("So:\n```python\nprint(1)\n```\nOutput: invented\n```python\npay('a', 1)\n```")]);
    let app = coding("", &model);
    let run = app.ask("go").exits(0);
    assert!(!model.last().mentions("invented") && !run.stdout.contains("invented"));
    assert_eq!(app.read("out/payments"), "");
}

#[test]
fn final_answer_gives_code_and_works_without_its_fence() {
    let code = "```python\nprint(1)\n```";
    let model = Mock::script([block(&format!("final_answer('''{code}''')")), say("final_answer([1, None])")]);
    let app = coding("", &model);
    assert_eq!(app.ask("Write it.").exits(0).last()["answer"], code);
    assert_eq!(app.ask("And now?").exits(0).last()["answer"], json!([1, null]));
}

#[test]
fn imports_functions_and_values_of_any_type_last_for_the_thread() {
    let first = "import decimal as d\ndef double(x): return add(x, x)\nday = date(2024, 2, 28)\nseen = {1, 2}";
    let second = "final_answer([double(2), str(day + timedelta(2)), sorted(seen), str(d.Decimal('0.10'))])";
    let model = Mock::script([block(first), say("Ready."), block(second)]);
    let app = coding("", &model);
    app.ask("Prepare.").exits(0);
    assert_eq!(app.ask("Go on.").exits(0).last()["answer"], json!([4, "2024-03-01", [1, 2], "0.10"]));
}

#[test]
fn a_block_waits_for_approval_and_goes_on_under_either_setting() {
    for resumed_with in ["code", "native"] {
        let model = Mock::script([block("n = add(1, 2)\npay('a', n)\nfinal_answer(n)")]);
        let app = coding("", &model);
        app.policy("approvals/pay", "required_tools: [pay]", "Pay?");
        assert_eq!(app.ask("go").exits(3).last()["approvals"][0]["arguments"], json!({"to": "a", "amount": 3}));
        let app = app.env("LLM_TOOL_CALLING", resumed_with);
        assert_eq!(app.terret(&["resume", "--approve"]).exits(0).stdout, "3\n");
        assert_eq!(app.read("out/payments"), "a 3\n");
    }
}

#[test]
fn a_waiting_script_keeps_its_envelopes_when_the_setting_becomes_code() {
    let model = Mock::script([script("final_answer(pay(to='a', amount=1)['ok'])")]);
    let app = coding("", &model).env("LLM_TOOL_CALLING", "native");
    app.policy("approvals/pay", "required_tools: [pay]", "Pay?");
    app.ask("go").exits(3);
    assert_eq!(app.env("LLM_TOOL_CALLING", "code").terret(&["resume", "--approve"]).exits(0).stdout, "true\n");
}

#[test]
fn a_thread_can_change_protocol_between_turns() {
    let adding = call("add", json!({"a": 1, "b": 2}));
    let model =
        Mock::script([adding, say("3"), block("four = add_1 + 1\nfour"), say("4"), script("final_answer(four)")]);
    let app = coding("", &model).env("LLM_TOOL_CALLING", "native");
    app.ask("first").exits(0);

    let app = app.env("LLM_TOOL_CALLING", "code");
    assert_eq!(app.ask("second").exits(0).last()["answer"], "4");
    assert!(model.last().mentions("print(add(a=1, b=2))") && !model.last().mentions("tool_call"));

    assert_eq!(app.env("LLM_TOOL_CALLING", "native").ask("third").exits(0).last()["answer"], 4);
}

#[test]
fn accurate_mode_reviews_and_checks_but_asks_for_no_plan() {
    let model = Mock::script([block("pay(to='x', amount=1)"), say("OK"), say("Paid."), say("OK")]);
    let app = coding("", &model);
    let run = app.terret(&["run", "go", "--mode", "accurate", "--json", "--record", "replies.json"]).exits(0);
    assert!(model.requests()[0].mentions("def pay("));
    assert!(run.events("plan").is_empty());
    let subjects: Vec<_> = run.events("reflection").iter().map(|event| event["subject"].clone()).collect();
    assert_eq!(subjects, ["calls", "answer"]);

    let replayed = app.terret(&["run", "go", "--mode", "accurate", "--replay", "replies.json"]).exits(0);
    assert_eq!(replayed.stdout, "Paid.\n");
    assert_eq!(model.count(), 4);
}

#[test]
fn only_a_clear_objection_sends_an_answer_back() {
    for (check, answer) in [("The agent did well.", "It is 3.\n"), ("NO, give the unit.", "It is 3 euros.\n")] {
        let model = Mock::script([block("add(1, 2)"), say("It is 3."), say(check), say("It is 3 euros."), say("OK")]);
        assert_eq!(coding("", &model).terret(&["run", "go", "--mode", "accurate"]).exits(0).stdout, answer);
    }
}

#[test]
fn a_recording_replays_in_its_own_protocol() {
    for (made_with, reply, replayed_with) in [
        ("code", block("final_answer(add(1, 2))"), "native"),
        ("native", script("final_answer(add(a=1, b=2)['data'])"), "code"),
    ] {
        let model = Mock::script([reply]);
        let app = coding("", &model).env("LLM_TOOL_CALLING", made_with);
        app.terret(&["run", "go", "--record", "replies.json"]).exits(0);
        let app = app.env("LLM_TOOL_CALLING", replayed_with);
        assert_eq!(app.terret(&["run", "go", "--replay", "replies.json"]).exits(0).stdout, "3\n");
    }
}

#[test]
fn auto_is_code_for_a_server_on_loopback_and_the_environment_overrides_it() {
    let model = Mock::script([]);
    let app = app(&["kit"], &format!("{FAST}model.tool_calling = \"auto\"")).model(&model);
    app.ask("go").exits(0);
    assert!(model.last().tool_names().is_empty() && model.last().mentions("def add("));
    app.env("LLM_TOOL_CALLING", "native").ask("go").exits(0);
    assert!(model.last().tool_names().contains(&"add"));
}

#[test]
fn an_agent_without_tools_is_told_nothing_of_blocks_and_may_answer_with_code() {
    let model = Mock::script([block("print(1)")]);
    let run = app(&[], FAST).model(&model).env("LLM_TOOL_CALLING", "code").ask("go").exits(0);
    assert_eq!(run.last()["answer"], "```python\nprint(1)\n```");
    assert_eq!(model.last().messages()[0]["content"], BOSS);
}

#[test]
fn a_block_can_plan_load_a_skill_and_delegate() {
    let planning = "update_plan([{'text': 'Ask', 'status': 'done'}])\nload_skill('tax')";
    let model = Mock::team([
        (BOSS, vec![block(planning), block("n = 20\nfinal_answer(delegate_to_sums('Double n.', ['n']))")]),
        ("sums", vec![block("final_answer(add(n, n))")]),
    ]);
    let specialist = "[agents.sums]\ndescription = \"Adds.\"\ninstructions = \"sums\"\ntools = [\"add\"]";
    let app = app(&["kit"], specialist).model(&model).env("LLM_TOOL_CALLING", "code");
    let body = "Keep receipts. ".repeat(1000);
    app.write("skills/tax/SKILL.md", format!("---\ndescription: About money.\n---\n{body}"));
    let run = app.ask("go").exits(0);
    assert_eq!((&run.last()["answer"], run.events("plan").len()), (&json!(40), 1));
    assert!(model.requests_of(BOSS)[1].mentions(body.trim()));
}

#[test]
fn among_many_tools_a_block_finds_one_and_calls_it() {
    let model = Mock::script([block("find_tools('tool_41')"), block("final_answer(tool_41())")]);
    let app = coding("", &model);
    let tools = (0..50).map(|n| format!("@tool\ndef tool_{n}():\n    'Gives {n}.'\n    return {n}\n"));
    app.write("plugins/many.py", format!("from terret import tool\n{}", String::from_iter(tools)));
    assert_eq!(app.ask("go").exits(0).last()["answer"], 41);
    assert!(!model.requests()[0].mentions("tool_41"));
    assert_mentions(&model.last().last_message().into(), "Gives 41.");
}
