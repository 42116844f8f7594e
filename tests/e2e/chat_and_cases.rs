//! `terret chat` and `terret test`.

use serde_json::json;
use terret_test_support::{Mock, call, say};

use crate::app;

#[test]
fn chat_keeps_one_thread_until_told_otherwise() {
    let model = Mock::script(["one", "**two**", "three"].map(say));
    let finished = app(&[], "").model(&model).terret_with_input(&["chat"], b"first\n\nsecond\n/new\nthird\n");
    assert_eq!(finished.exits(0).complains(&["1 step · 0 calls · 110 tokens"]).stdout, "one\n**two**\nthree\n");
    assert_eq!(model.requests().iter().map(|request| request.messages().len()).collect::<Vec<_>>(), [2, 4, 2]);
}

#[test]
fn cases_are_recorded_replayed_and_held_to_their_expectations() {
    let model = Mock::script([call("increment", json!({})), call("add", json!({"a": 2, "b": 3})), say("It is 5.")]);
    let app = app(&["kit"], "").model(&model);
    let case =
        |expect: &str| format!("version = 1\nrequest = \"2 + 3?\"\nrecording = \"sum.json\"\n[expect]\n{expect}");
    app.write("tests/sum.toml", case("answer = \"It is 5.\"\ncalls = [{ tool = \"add\", arguments = { a = 2.0 } }]"));
    app.terret(&["test", "--record"]).exits(0);
    assert!(app.terret(&["test"]).exits(0).stdout.contains("1 passed, 0 failed"));
    assert_eq!((model.requests().len(), app.runs().len()), (3, 0));

    app.write(
        "tests/wrong.toml",
        case(
            "answer_contains = [\"6\"]\n\
        calls = [{ tool = \"add\" }, { tool = \"increment\" }]\nnever_calls = [\"add\"]",
        ),
    );
    let report = app.terret(&["test"]).exits(1).stdout;
    for words in
        ["FAILED wrong", "to contain \"6\"", "expected a call of increment", "no call of add", "1 passed, 1 failed"]
    {
        assert!(report.contains(words), "{report}");
    }
    app.write("tests/wrong.toml", case("anser = 5"));
    app.terret(&["test"]).exits(2).complains(&["wrong.toml:5", "did you mean `answer`?"]);
}

#[test]
fn the_demo_computes_its_answer_from_its_data() {
    let app = app(&[], "");
    let example = std::path::Path::new("../../examples/expenses");
    let case = ["tests/top-category.toml", "tests/top-category.replies.json"];
    for file in ["agent.toml", "plugins/ledger.py", "data/expenses.csv"].into_iter().chain(case) {
        app.write(file, std::fs::read(example.join(file)).unwrap());
    }
    app.terret(&["test"]).exits(0);
    app.write("data/expenses.csv", app.read("data/expenses.csv") + "2026-11-30,hardware,Laptop,2000\n");
    let answer = app.terret(&["run", "go", "--replay", "tests/top-category.replies.json"]).stdout;
    assert_eq!(answer, "Hardware cost the most in November 2026: 2119.99 of 3552.49 euros.\n");
}
