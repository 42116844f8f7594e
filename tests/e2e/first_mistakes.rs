//! Mistakes that are easy to make in a first app. Each gets a message that leads to the cause.

use serde_json::json;

use crate::{app, assert_mentions};

#[test]
fn a_file_that_is_granted_for_writing_is_pointed_out() {
    let app = app(&["kit"], "[plugins.kit]\nwrite = ['waivers.csv', 'out']");
    let checked = app.terret(&["check"]).exits(0).complains(&["`waivers.csv`, which has been made as a folder"]);
    assert!(!checked.stderr.contains("`out`"));
}

#[test]
fn a_file_outside_the_grants_is_told_from_one_that_is_missing() {
    let app = app(&[], "[plugins.reader]\nwrite = ['out']");
    let source =
        "from terret import tool\n@tool\ndef read(path: str) -> str:\n    'Reads.'\n    return open(path).read()";
    app.write("plugins/reader.py", source);
    app.write("hires.csv", "id\n1\n");
    assert_mentions(&app.call("read", json!({"path": "hires.csv"}))["error"], "agent.toml grants");
    let missing = app.call("read", json!({"path": "out/none.csv"}));
    assert!(missing["error"].as_str().unwrap().ends_with("'out/none.csv'"), "{missing}");
}

#[test]
fn check_warns_of_a_broken_test_case() {
    let app = app(&[], "");
    app.write("tests/bad.toml", "version = 1\nreqest = 'Hi'");
    app.terret(&["check"]).exits(0).complains(&["tests/bad.toml:2", "did you mean `request`"]);
}

#[test]
fn an_approval_that_leaves_a_word_out_of_a_name_is_told_the_tool() {
    let app = app(&["kit"], "[plugins.kit]\nprefix = 'shop_late'");
    app.policy("approvals/pay", "required_tools: [shop_pay]", "");
    app.terret(&["check"]).exits(2).complains(&["did you mean `shop_late_pay`"]);
}

#[test]
fn a_recorded_citation_of_a_document_that_has_changed_says_so() {
    let app = app(&[], "[documents.terms]\nfolder = 'terms'");
    app.write("terms/late.md", "The late fee is 40 pounds.");
    let found = app.terret(&["search", "late fee", "--json"]).exits(0).last();
    let search = json!({"calls": [{"name": "search_documents", "arguments": {"query": "late fee"}}]});
    let answer = json!({"text": format!("It is 40 pounds [{}].", found["id"].as_str().unwrap())});
    app.write("tests/fee.replies.json", json!({"version": 1, "replies": [search, answer]}).to_string());
    app.write(
        "tests/fee.toml",
        "version = 1\nrequest = 'Fee?'\nrecording = 'fee.replies.json'\nexpect.cites = ['late.md']",
    );
    app.terret(&["test"]).exits(0);
    app.write("terms/late.md", "The late fee is now 45 pounds.");
    assert!(app.terret(&["test"]).exits(1).stdout.contains("If a document has changed"));
}

#[test]
fn a_case_notices_a_wrong_value_even_deep_in_a_large_result() {
    let app = app(&[], "");
    let tool = |total: u32| {
        let result = format!("{{'rows': ['row'] * 50_000, 'last': {{'note': 'x' * 9000, 'total': {total}}}}}");
        format!("from terret import tool\n@tool\ndef ledger() -> dict:\n    'Reads.'\n    return {result}")
    };
    let replies = json!([{"calls": [{"name": "ledger", "arguments": {}}]}, {"text": "4"}]);
    app.write("tests/sum.replies.json", json!({"version": 1, "replies": replies}).to_string());
    let call = format!("{{ tool = 'ledger', data.last = {{ total = 4, note = '{}' }} }}", "x".repeat(9000));
    let case = format!("version = 1\nrequest = 'Sum?'\nrecording = 'sum.replies.json'\nexpect.calls = [{call}]");
    app.write("tests/sum.toml", case);
    app.write("plugins/books.py", tool(4));
    app.terret(&["test"]).exits(0);
    app.write("plugins/books.py", tool(40));
    let report = app.terret(&["test"]).exits(1).stdout;
    assert!(report.contains("expected a call of ledger that returns {") && report.contains("succeeded with {"));
}

#[test]
fn a_case_that_cannot_be_found_or_has_no_recording_is_named() {
    let app = app(&[], "");
    app.terret(&["test"]).exits(2).complains(&["this app has no test case", "tests/first.toml"]);
    app.write("tests/feed.toml", "version = 1\nrequest = 'Hi'\nrecording = 'feed.replies.json'");
    app.terret(&["test", "fede"]).exits(2).complains(&["no test case has `fede`", "the cases are: feed"]);
    assert!(app.terret(&["test"]).exits(1).stdout.contains("`terret test --record feed`"));
}
