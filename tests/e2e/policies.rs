//! Guards, playbooks, guides and formatters, and the files that they are written in.

use serde_json::{Value, json};
use terret_test_support::{App, Mock, call, say};

use crate::{FAST, app, assert_mentions};

pub fn fired(app: &App, text: &str) -> Vec<String> {
    let line = app.terret_with_input(&["policy", "explain", "--json"], text.as_bytes()).exits(0).last();
    line["fired"].as_array().unwrap().iter().map(|policy| policy["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_guard_refuses_before_the_model_and_leaves_nothing_in_the_thread() {
    let model = Mock::script([]);
    let app = app(&["kit"], "").model(&model);
    app.policy(
        "intent_guards/wipe",
        "name: No wiping\npriority: 1\ntriggers:\n  keywords: [delete]",
        "I {{cannot}} do that.",
    );
    app.policy("playbooks/any", "priority: 99\ntriggers: { always: true }", "Be brief.");
    let blocked = app.terret(&["run", "Delete it all", "--thread", "t", "--var", "doomed=1", "--json"]).exits(4);
    assert_eq!((&blocked.last()["answer"], model.requests().len()), (&json!("I {{cannot}} do that."), 0));
    let event = &blocked.events("policy")[0];
    assert_eq!(
        [&event["policy"], &event["decision"], &event["trigger"]],
        ["No wiping", "blocked", "keyword \"delete\""]
    );

    app.ask("do it anyway").exits(0);
    assert!(model.last().messages().len() == 2 && !model.last().mentions("Delete"));
    assert_mentions(&app.call("run_python", json!({"code": "doomed"})), "NameError");
}

#[test]
fn keywords_match_through_every_disguise() {
    let model = Mock::script([]);
    let app = app(&[], "").model(&model);
    app.policy("guards/any", "triggers: { keywords: [delete, straße, drop table, پاک کنید, no, 007, iptal] }", "");
    app.policy(
        "guards/exact",
        "triggers: { keywords: [IT, cat], operator: and, case_sensitive: true, whole_words: true }",
        "",
    );
    for text in [
        "ＤＥＬＥＴＥ",
        "de\u{200b}le\u{ad}te",
        "𝐝elete\u{e0041}",
        "STRASSE",
        "drop \u{a0}\ttable",
        "پاك كـنيد",
        "NO",
        "۰۰۷",
        "İPTAL",
    ] {
        assert_eq!(fired(&app, text), ["any"], "{text}");
        app.ask(text).exits(4);
    }
    assert_eq!(fired(&app, "IT has a cat."), ["exact"]);
    for text in ["it has a cat", "IT has a category", "IT 7"] {
        assert!(fired(&app, text).is_empty(), "{text}");
    }
}

#[test]
fn the_top_playbook_and_all_guides_apply_and_the_prompts_prefix_stays_fixed() {
    let model = Mock::script([]);
    let app = app(&["kit"], "").model(&model);
    let steps = "steps:\n  - { step_number: 2, instruction: Pay, tools_allowed: [kit_pay] }\n  \
        - { step_number: 1, instruction: Look }";
    app.policy("playbooks/top", &format!("priority: 60\ntriggers: {{ keywords: refund }}\n{steps}"), "Top advice.");
    app.policy("playbooks/low", "triggers: { keywords: refund }", "Low advice.");
    app.policy("tool_guides/always", "target_tools: [add]\nprepend: yes", "Mind the sign.");
    app.policy("tool_guides/some", "target_apps: kit\ntriggers: { keywords: refund }", "Use cents.");
    app.policy("guards/soft", "allow_override: true\ntriggers: { keywords: refund }", "");
    app.ask("hello").exits(0);
    let finished = app.ask("a refund").exits(0);

    let [plain, guided] = &model.requests()[..] else { panic!() };
    assert_eq!((&plain.body["tools"], &plain.messages()[0]), (&guided.body["tools"], &guided.messages()[0]));
    assert_mentions(&plain.body["tools"], "Mind the sign.\\n\\nAdds two numbers.");
    assert!(
        ["Top advice.\n1. Look\n2. Pay Use only: pay", "Use cents."]
            .iter()
            .all(|words| guided.mentions(words) && !plain.mentions(words))
    );
    assert!(!guided.mentions("Low advice."));
    assert_eq!(finished.events("plan")[0]["steps"][0]["text"], "Look");
    let decisions: Vec<_> = finished.events("policy").iter().map(|event| event["decision"].clone()).collect();
    assert_eq!(
        (decisions, &finished.last()["answer"]),
        (["applied", "applied", "outranked", "recorded", "applied"].map(Value::from).to_vec(), &json!("done"))
    );
}

#[test]
fn data_from_a_formatter_has_no_fence() {
    let model = Mock::script([say("The draft."), say("```csv\na,b\n1,2\n```")]);
    let app = app(&[], FAST).model(&model);
    app.policy("formatters/f", "format_type: csv\ntriggers: { always: true }", "");
    assert_eq!(app.terret(&["run", "go"]).exits(0).stdout, "a,b\n1,2\n");
}

#[test]
fn a_formatters_draft_is_never_shown_and_history_keeps_the_final_answer() {
    let forms = [
        ("format_type: direct", "Fixed.", "Fixed."),
        ("", "Shout.", "REWRITTEN"),
        ("format_type: table", "", "REWRITTEN"),
    ];
    for (front, body, answer) in forms {
        let model = Mock::script([say("The draft."), say("REWRITTEN")]);
        let app = app(&[], FAST).model(&model);
        app.policy(
            "formatters/f",
            &format!("{front}\ntriggers: {{ keywords: [draft], target: agent_response }}"),
            body,
        );
        let finished = app.ask("go").exits(0);
        assert!(finished.last()["answer"] == answer && !finished.stdout.contains("The dr"), "{}", finished.stdout);
        app.ask("more").exits(0);
        assert!(model.last().mentions(answer) && !model.last().mentions("The draft."));
    }
}

#[test]
fn json_that_breaks_its_schema_is_retried_and_otherwise_fails() {
    let wrong = || say(r#"{"total": "five"}"#);
    let model =
        Mock::script([say("Five."), wrong(), wrong(), say("prose"), wrong(), say("```json\n{\"total\": 5}\n```")]);
    let app = app(&[], FAST).model(&model);
    app.policy("output_formatters/f", "format_type: json_schema", r#"{"properties": {"total": {"type": "integer"}}}"#);
    assert!(!app.ask("go").exits(1).complains(&["after 3 tries"]).stdout.contains("ive"));
    assert_eq!(app.terret(&["resume"]).exits(0).stdout, "{\"total\":5}\n");
    assert!(model.last().mentions("`total`: \"five\" is not of type"));
}

#[test]
fn a_cuga_folder_loads_in_every_form_that_is_found_in_the_wild() {
    let model = Mock::script([call("pay", json!({"to": "a", "amount": 1}))]);
    let app = app(&["kit"], FAST).model(&model);
    app.write(
        ".cuga/guards/saved.md",
        "\u{feff}---  \r\nname: Saved\r\n\
        response: { response_type: json, content: Nope }\r\ntriggers:\r\n  keywords: one\r\n--- \r\nNotes.",
    );
    app.write(".cuga/guards/README.md", "Our guards.");
    app.write(
        ".cuga/playbooks/typed.md",
        "---\nname: Listed\ntype: intent_guard\ntriggers:\n  \
        - { type: keyword, value: [two, three] }\n  - { type: app, value: kit }\n---",
    );
    for id in ["a", "b"] {
        app.write(
            &format!(".cuga/guides/{id}.md"),
            format!(
                "---\nid: {id}\nname: Copy\nguide_content: Once.\n\
            triggers: {{ tool_match: [add], target: tools }}\n---\nUnused."
            ),
        );
    }
    let guarded = json!({
        "policy_type": "tool_guide", "name": "Coded", "triggers": [], "target_tools": ["pay"],
        "target_apps": null, "guide_content": "", "tool_guards": {"pay": {"policy_code": "pass"}},
    });
    let formatter = json!({
        "type": "output_formatter", "name": "Form",
        "triggers": [{"type": "keyword", "value": ["four"]}], "format_type": "json_schema",
        "format_config": {"type": "object"},
    });
    app.write(".cuga/export.json", json!({"enablePolicies": true, "policies": [guarded, formatter]}).to_string());
    app.write(".cuga/settings.json", "{}");

    assert_eq!(app.terret(&["check"]).exits(0).stderr.replace("compiling kit, once…\n", ""), "");
    assert_eq!(app.terret(&["run", "one"]).exits(4).stdout, "Nope\n");
    assert_eq!(fired(&app, "two"), ["Coded", "Coded", "Copy"]);
    assert_eq!(fired(&app, "two three four")[3..], ["Form", "Listed"]);
    assert_mentions(&app.ask("go").exits(3).last()["approvals"][0]["message"], "Port the guard to a custom policy");
    assert_mentions(&model.last().body["tools"], "Adds two numbers.\\n\\nOnce.\"");
    assert!(!app.path(".cuga/state").exists());
}

#[test]
fn a_broken_policy_stops_the_app_and_is_named_with_its_line() {
    let nested = |inside: &str| format!("{}{inside}{}", "[".repeat(100), "]".repeat(100));
    let deep_by_alias = format!("name: &a {}\nid: {}", nested("x"), nested("*a"));
    let cases = [
        ("guards", &*deep_by_alias, "x.md:3: the front matter is nested too deep"),
        ("guards", "name: a\ndescription: b: c", "x.md:3: this is not valid YAML"),
        ("guards", "name: a", "x.md:2: this policy has no triggers"),
        ("guards", "triggers:\n  keyword: [a]", "x.md:3: unknown key `keyword`; did you mean `keywords`?"),
        ("guards", "triggers:\nkeywords: [a]", "x.md:3: `keywords` belongs under `triggers`"),
        ("guards", "triggers: { keywords: [a] }\ntriggers: { keywords: [b] }", "x.md:3: `triggers` is given twice"),
        ("guards", "triggers: { keywords: [''] }", "x.md:2: a keyword is empty"),
        ("guards", "triggers: { always: true }\nenabled: maybe", "x.md:3: `enabled` must be true or false"),
        ("guards", "triggers:\n  natural_language: a\n  threshold: 70", "x.md:4: `threshold` must be from 0 to 1"),
        ("approvals", "required_tool: [pay]", "did you mean `required_tools`?"),
        ("approvals", "required_tools: [pya]", "`pya` (did you mean `pay`?)"),
        (
            "formatters",
            "format_type: json_schema\nformat_config: '{'",
            "x.md:3: the formatter's JSON Schema is not JSON",
        ),
        ("intent_guard", "triggers: { always: true }", "did you mean `intent_guards`?"),
    ];
    for (folder, front, complaint) in cases {
        let app = app(&["kit"], "");
        app.policy(&format!("{folder}/x"), front, "");
        app.terret(&["call", "increment"]).exits(2).complains(&[complaint]);
    }
}

#[test]
fn words_with_commas_between_are_a_list_and_a_slip_in_one_is_reported_at_every_start() {
    let app = app(&["kit"], "");
    app.policy("guards/g", "triggers:\n  keywords: refund, chargeback", "");
    app.policy("approvals/a", "required_tools: add, pya", "");
    assert_eq!(fired(&app, "a chargeback"), ["a", "g"]);
    app.terret(&["call", "add", r#"{"a": 1, "b": 1}"#]).exits(3).complains(&["did you mean `pay`?"]);
}

#[test]
fn check_warns_of_policies_that_can_never_fire() {
    let app = app(&["kit"], "");
    app.policy("guards/late", "triggers: { keywords: [a], target: agent_response }", "");
    app.policy("guides/lost", "target_tools: [gone]", "x");
    app.policy("approvals/timed", "required_tools: [pay]\nauto_approve_after: 5", "");
    app.terret(&["check"]).exits(0).complains(&[
        "`late` can never fire",
        "`lost` can never fire",
        "`auto_approve_after` is ignored",
    ]);
}
