//! What goes on the wire to an API, as real servers that check it understand it.

use std::process::Command;

use serde_json::json;
use terret_test_support::{App, Mock, Running, block, call, peers, say, wait_until};

use crate::{FAST, app, assert_mentions};

fn fastapi() -> Option<(Running, App)> {
    let mut command = Command::new(peers::python()?);
    command.arg(peers::source("checking_api.py")).env_clear();
    let (server, url) = Running::listening(command);
    let table = "[openapi.api]\nspec = \"${API}/openapi.json\"\nbase_url = \"${API}\"\n\
        headers = { Authorization = \"Bearer ${TOKEN:-open-sesame}\" }";
    let app = app(&[], &format!("{FAST}{table}")).env("API", url);
    Some((server, app))
}

#[test]
fn fastapi_understands_each_kind_of_parameter_and_body() {
    let Some((_server, app)) = fastapi() else { return };
    let odd = "a b&c=d?é#%41+";
    let given = json!({
        "shelf": odd, "tags": [odd, "x,y"], "x-trace-id": "7", "theme": "a=b", "from": "2026-01-02", "exact": true,
    });
    let understood =
        json!({"shelf": odd, "tags": [odd, "x,y"], "trace": 7, "theme": "a=b", "from": "2026-01-02", "exact": true});
    assert_eq!(app.call("api_search", given)["data"], understood);

    let saved = app.call("api_save", json!({"id": 1, "body": {"id": 2, "made": null, "folders": [{"id": 3}]}}));
    assert_eq!([&saved["data"]["id"], &saved["data"]["folders"][0]["folders"][0]["id"]], [1, 3]);
    let form = json!({"name": odd, "ages": [4, 5]});
    assert_eq!(app.call("api_sign_up", json!({"body": form}))["data"], form);

    let files = json!(["hi", {"name": "Sør \"1\".csv", "text": "a"}]);
    let parts =
        json!({"title": odd, "files": files, "cover": {"name": "c", "base64": "AP8=", "media_type": "image/png"}});
    let received = json!([
        odd,
        ["files", "application/octet-stream", "6869"],
        ["Sør \"1\".csv", "text/csv", "61"],
        ["c", "image/png", "00ff"]
    ]);
    assert_eq!(app.call("api_upload", json!({"body": parts}))["data"], received);
}

#[test]
fn fastapis_refusals_are_failures_that_say_why() {
    let Some((_server, app)) = fastapi() else { return };
    assert_eq!(app.call("api_remove", json!({"id": 1})), json!({"ok": true, "data": null}));
    let missing =
        json!({"ok": false, "code": "not_found", "error": "HTTP 404 Not Found. {\"detail\":\"No such folder.\"}"});
    assert_eq!(app.call("api_remove", json!({"id": 2})), missing);
    let refused = app.call("api_save", json!({"id": 1, "body": {"id": 2, "made": "soon"}}));
    assert_eq!(refused["code"], "bad_input");
    assert_mentions(&refused["error"], "valid date");
    assert_eq!(app.env("TOKEN", "wrong").call("api_remove", json!({"id": 1}))["code"], "unauthorized");
}

#[test]
fn a_file_in_a_reply_can_be_downloaded_and_is_not_shown_to_the_model() {
    let Some((_server, app)) = fastapi() else { return };
    let model = Mock::script([call("api_report", json!({})), say("Here.")]);
    let app = app.model(&model);
    let run = app.ask("go").exits(0).last();
    let file = &run["files"][0];
    assert_eq!(
        [&file["name"], &file["media_type"], &file["bytes"]],
        [&json!("Q3 report.pdf"), &json!("application/pdf"), &json!(7)]
    );
    assert!(model.last().mentions("which the user can download") && !model.last().mentions("JVBERi"));
}

#[test]
fn a_block_knows_a_results_shape_and_may_use_pythons_names_for_the_arguments() {
    let Some((_server, app)) = fastapi() else { return };
    let code = "print(api_search('s', ['t'], x_trace_id=1, theme='dark', from_='2026-03-04')['from'] + '!')";
    let model = Mock::script([block(code), say("Found.")]);
    app.model(&model).env("LLM_TOOL_CALLING", "code").ask("go").exits(0);
    assert!(model.last().mentions("2026-03-04!") && model.last().mentions(r#"-> {"id": int, "made": str | None"#));
}

#[test]
fn prism_accepts_each_style() {
    let Some(prism) = peers::from_npm("node_modules/.bin/prism") else { return };
    let description = peers::source("styles.yaml");
    let mut command = Command::new(prism);
    command.args(["mock", "--host", "127.0.0.1", "--port", "0"]).arg(&description);
    let server = Running::start(command);
    let url = || Some(server.stdout().split_once("listening on ")?.1.split_once('\n')?.0.trim().to_owned());
    wait_until("it listens", || url().is_some());
    let app = app(&[], &format!("[openapi.api]\nspec = {description:?}\nbase_url = {:?}", url().unwrap()));

    let list = json!([1, 2]);
    let object = json!({"w": 3, "h": 4});
    let mut query = json!({"each": list, "commas": list, "pipes": list, "deep": object, "flat": object,
        "X-Ids": list, "X-Box": object});
    let calls = [
        ("api_paths", json!({"id": 1, "sizes": list, "codes": list})),
        ("api_queries", query.clone()),
        ("api_form", json!({"body": {"commas": list}})),
        ("api_json", json!({"body": {"w": 3, "h": 4, "lid": null}})),
    ];
    for (tool, arguments) in calls {
        assert_eq!(app.call(tool, arguments), json!({"ok": true, "data": "fine"}), "{tool}");
    }
    // Terret leaves formats to the server, so this shows that Prism does check.
    query["mail"] = json!("nobody");
    assert_mentions(&app.call("api_queries", query)["error"], "HTTP 422");
}
