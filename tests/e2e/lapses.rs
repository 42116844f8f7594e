//! With function calls, text that is not an answer is not taken for one.

use terret_test_support::{Mock, call, say};

use crate::{FAST, app};

const NOT_ANSWERS: [&str; 4] = [
    "Plan:\n1. Look up the order\n2. Add its lines",
    "Sure. Let me check that for you.",
    "```python\nprint(add(a=1, b=2))\n```",
    "final_answer(\"3\")",
];

#[test]
fn a_plan_a_promise_or_code_is_sent_back() {
    for text in NOT_ANSWERS {
        let model = Mock::script([say(text), call("add", serde_json::json!({"a": 1, "b": 2})), say("It is 3.")]);
        let finished = app(&["kit"], FAST).model(&model).ask("What is the total?").exits(0);
        assert_eq!(finished.last()["answer"], "It is 3.", "{text}");
        assert_eq!(finished.events("retry").len(), 1);
    }
}

#[test]
fn it_is_the_answer_if_the_user_asked_for_it_or_there_are_no_tools() {
    let [plan, _, code, _] = NOT_ANSWERS;
    let cases =
        [(&["kit"][..], "Make a plan.", plan), (&["kit"], "Write Python that adds.", code), (&[], "Add.", code)];
    for (plugins, request, text) in cases {
        assert_eq!(app(plugins, FAST).model(&Mock::script([say(text)])).ask(request).last()["answer"], text);
    }
}

#[test]
fn a_model_that_insists_is_believed() {
    let model = Mock::with(|_| say(NOT_ANSWERS[2]));
    assert_eq!(app(&["kit"], FAST).model(&model).ask("Skriv det.").exits(0).last()["answer"], NOT_ANSWERS[2]);
    assert_eq!(model.count(), 3);
}

#[test]
fn a_recording_replays_as_it_was_made_whether_or_not_that_sent_a_reply_back() {
    let model = Mock::script([say(NOT_ANSWERS[1]), say("Three.")]);
    let app = app(&["kit"], FAST).model(&model);
    app.terret(&["run", "go", "--record", "new.json"]).exits(0);
    assert_eq!(app.terret(&["run", "go", "--replay", "new.json"]).exits(0).stdout, "Three.\n");
    app.write("old.json", r#"{"version": 1, "replies": [{"text": "Let me check that."}]}"#);
    assert_eq!(app.terret(&["run", "go", "--replay", "old.json"]).exits(0).stdout, "Let me check that.\n");
}

#[test]
fn the_model_is_told_the_date_that_its_scripts_see_and_no_policy_takes_it_for_the_users_words() {
    let model = Mock::script([
        say("Hello."),
        terret_test_support::script("import time\nfinal_answer(time.strftime('%A, %F'))"),
    ]);
    let app = app(&["kit"], FAST).model(&model);
    app.policy("intent_guards/today", "name: Today\ntriggers:\n  keywords: [today]\n  target: chat_messages", "No.");
    app.ask("Hi.").exits(0);
    let date = app.ask("And?").exits(0).last()["answer"].take();
    assert!(model.last().mentions(&format!("And?\n\n(Today is {}.)", date.as_str().unwrap())));
    assert!(!model.last().messages()[0].to_string().contains("Today"));
}
