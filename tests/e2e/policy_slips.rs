//! A slip in a policy's file never leaves a tool unprotected in silence.

use terret_test_support::Mock;

use crate::{FAST, app};

const APPROVAL: &str = "---\nrequired_tools: [pay]\n---\nReally?";

#[test]
fn a_server_that_is_down_excuses_only_names_that_could_be_its_own() {
    let app = app(&["kit"], "[mcp.crm]\nurl = \"http://127.0.0.1:0\"");
    app.policy("approvals/pay", "required_tools: [paay]", "");
    app.terret(&["call", "add", r#"{"a": 1, "b": 1}"#]).exits(2).complains(&["`paay`", "did you mean `pay`?"]);
    app.configure("[plugins.kit]\nprefix = \"own\"\n[mcp.crm]\nurl = \"http://127.0.0.1:0\"");
    app.terret(&["call", "own_pay", "{}"]).exits(2).complains(&["`paay`", "SERVER_TOOL"]);
    app.configure("[mcp.crm]\nurl = \"http://127.0.0.1:0\"");
    app.policy("approvals/pay", "required_tools: [crm_delete]", "");
    assert!(!app.terret(&["call", "add", r#"{"a": 1, "b": 1}"#]).exits(0).stderr.contains("crm_delete"));
}

#[test]
fn an_approval_that_is_not_read_in_full_is_reported_at_every_load_and_fails_the_check() {
    for (file, content, words) in [
        ("approvals/pay.md.txt", APPROVAL, "pay.md.txt"),
        ("pay.md", APPROVAL, "pay.md"),
        ("mine/pay.md", APPROVAL, "pay.md"),
        ("mine/pay.md.txt", APPROVAL, "pay.md.txt"),
        ("mine/all.json", r#"{"policies": [{"required_tools": ["pay"]}]}"#, "all.json"),
        ("pay.json", r#"{"type": "tool_approval", "required_tools": ["pay"]}"#, "pay.json"),
        ("approvals/pay.md", "---\nrequired_tools: [note]\nrequire_apps: [kit]\n---\n", "require_apps"),
        ("approvals/pay.md", "---\nrequired_tools: [note]\nalso: [pay]\n---\n", "also"),
    ] {
        let app = app(&["kit"], "");
        app.write(&format!(".terret/{file}"), content);
        app.terret(&["tools"]).complains(&[words]);
        app.terret(&["check"]).exits(2).complains(&[words]);
    }
}

#[test]
fn a_note_among_the_policies_is_no_fault() {
    let app = app(&["kit"], "");
    app.write(".terret/README.md", "# Policies\nAsk before you change these.");
    app.terret(&["check"]).exits(0);
}

#[test]
fn keywords_work_with_the_quotes_and_commas_that_people_type() {
    let model = Mock::script([]);
    let app = app(&[], FAST).model(&model);
    for (keywords, request) in [
        ("[“refund”]", "a refund, please"),
        ("[‘return’, ‘refund’]", "a refund, please"),
        ("[退款，退货]", "我要退货"),
        ("[「退款」、「退货」]", "我要退款"),
    ] {
        app.policy("guards/refunds", &format!("triggers:\n  keywords: {keywords}"), "No refunds.");
        assert_eq!(app.ask(request).exits(4).last()["answer"], "No refunds.", "{keywords}");
    }
    app.ask("hello").exits(0);
}
