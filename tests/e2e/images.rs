//! Images on their way to a model, and the files that tools return.

use serde_json::{Value, json};
use terret_core::file::encode_base64;
use terret_test_support::{App, Mock, Reply, block, call, rpc, say, script};

use crate::providers::on;
use crate::serve::path_of;
use crate::{FAST, app, assert_mentions};

/// Only its first bytes matter to anything here.
fn png() -> Vec<u8> {
    [&b"\x89PNG\r\n\x1a\n"[..], &[7; 3000]].concat()
}

fn chart() -> Value {
    let report = json!({"uri": "file:///out/Q3 sums.csv", "mimeType": "text/csv", "text": "total\n7\n"});
    let image = json!({"type": "image", "mimeType": "image/png", "data": encode_base64(&png())});
    json!({"content": [image, {"type": "resource", "resource": report}]})
}

/// Its tool `chart` returns an image and a file.
fn charting(app: App) -> App {
    let source =
        format!("from terret import tool\n@tool\ndef chart() -> dict:\n    'Draws.'\n    return {}\n", chart());
    app.write("plugins/charts.py", source);
    app
}

fn attach_photo(app: &App) -> terret_test_support::Finished {
    app.write("my photo.jpg", png());
    app.terret(&["run", "What is it?", "--attach", "my photo.jpg", "--thread", "t", "--json"])
}

#[test]
fn each_provider_gets_an_image_in_its_own_form_in_this_turn_and_the_next() {
    let base64 = encode_base64(&png());
    let address = format!("data:image/png;base64,{base64}");
    let in_chat = json!({"type": "image_url", "image_url": {"url": address}});
    let source = json!({"type": "base64", "media_type": "image/png", "data": base64});
    let forms = [
        ("chat", "/messages/1/content/0", in_chat.clone()),
        ("watsonx", "/messages/1/content/0", in_chat),
        ("responses", "/input/0/content/0", json!({"type": "input_image", "image_url": address, "detail": "auto"})),
        ("anthropic", "/messages/0/content/0", json!({"type": "image", "source": source})),
        ("ollama", "/messages/1/images/0", json!(base64)),
    ];
    for (provider, place, form) in forms {
        let model = Mock::script([]);
        let app = on(provider, &model, "");
        assert_eq!(attach_photo(&app).exits(0).events("attachment")[0]["media_type"], "image/png");
        app.ask("And its colour?").exits(0);
        assert_eq!(model.last().body.pointer(place), Some(&form), "{provider}");
        assert!(model.last().text.contains("The image my_photo.jpg is attached."));
    }
}

#[test]
fn the_protocols_in_text_carry_images_and_a_model_with_no_vision_gets_a_note() {
    for protocol in ["text", "code"] {
        let model = Mock::script([]);
        attach_photo(&on("chat", &model, "").env("LLM_TOOL_CALLING", protocol)).exits(0);
        assert_eq!(model.last().messages().last().unwrap()["content"][0]["type"], "image_url", "{protocol}");
    }
    let model = Mock::script([]);
    attach_photo(&on("chat", &model, "model.vision = false")).exits(0);
    assert!(model.last().mentions("[The image my_photo.jpg cannot be shown to you.]"));
    assert!(!model.last().text.contains("base64"));
}

#[test]
fn an_image_that_the_provider_refuses_fails_one_run_and_not_its_thread() {
    let refusal = || Reply::http(400, json!({"error": {"message": "Could not process it"}}));
    let model = Mock::with(move |request| if request.text.contains("base64") { refusal() } else { say("Hello.") });
    let app = on("chat", &model, "");
    attach_photo(&app).exits(1).complains(&["Could not process it", "vision = false"]);
    app.ask("Never mind.").exits(0);
    assert!(model.last().mentions("could not be shown"));
}

#[test]
fn a_tools_image_reaches_the_model_as_an_image_and_a_script_as_it_was() {
    let length = encode_base64(&png()).len().to_string();
    let cases = [
        ("native", call("chart", json!({})), "which the user can download"),
        ("native", script("print(len(chart()['data']['content'][0]['data']))"), &length),
        ("code", block("print(len(chart()['content'][0]['data']))"), &length),
    ];
    for (protocol, reply, seen) in cases {
        let model = Mock::script([reply]);
        let app = charting(app(&[], FAST)).model(&model).env("LLM_TOOL_CALLING", protocol);
        assert_eq!(app.ask("Draw it.").exits(0).last()["files"].as_array().unwrap().len(), 2);
        let sent = model.last();
        assert_eq!(sent.messages().last().unwrap()["content"][0]["type"], "image_url", "{protocol}");
        assert_eq!(sent.text.matches(&encode_base64(&png())[..400]).count(), 1, "{protocol}");
        assert!(sent.text.contains(seen), "{}", sent.text);
    }
}

#[test]
pub fn a_tools_files_are_downloaded_by_their_owner_alone_and_go_with_their_thread() {
    let model = Mock::script([call("chart", json!({}))]);
    let app = charting(app(&[], FAST)).model(&model).env("TERRET_TOKENS", "mia:one,leo:two");
    let server = app.serve(&[]);
    let mia = server.bearing("one");
    let outcome = mia.post("/v1/runs", json!({"input": "Draw it.", "thread": "t"})).is(200);
    let [image, report] = [0, 1].map(|place| outcome["files"][place]["ref"].as_str().unwrap());
    let path = format!("{}/files/{report}", path_of(&outcome));
    let download = mia.get(&path);
    assert_eq!(download.headers["content-type"], "text/csv");
    assert_eq!(download.headers["content-disposition"], "attachment; filename*=UTF-8''Q3%20sums.csv");
    let policies = Vec::from_iter(download.headers.get_all("content-security-policy").iter());
    assert!(policies[0] == "sandbox" && policies[1].as_bytes().starts_with(b"default-src 'none'"), "{policies:?}");
    assert_eq!(download.headers["x-content-type-options"], "nosniff");
    assert_eq!(download.text, "total\n7\n");
    server.bearing("two").get(&path).is(404);

    let saved = app.command(&["show", outcome["run"].as_str().unwrap(), "--file", image]).output().unwrap();
    assert_eq!(saved.stdout, png());
    mia.delete("/v1/threads/t").is(204);
    mia.get(&path).is(404);
}

#[test]
fn a_file_in_a_result_that_a_policy_keeps_back_is_neither_shown_nor_listed() {
    let model = Mock::script([call("chart", json!({}))]);
    let app = charting(app(&[], FAST)).model(&model);
    let source = "from terret import Deny, policy\n@policy('tool-result')\ndef check(event):\n    return Deny('No.')\n";
    app.write("plugins/censor.py", source);
    app.policy("custom/censor", "plugin: censor", "");
    let finished = app.ask("Draw it.").exits(0);
    assert_eq!((finished.codes(), &finished.last()["files"]), (vec!["withheld".into()], &json!([])));
    assert!(!model.last().text.contains("base64"));
}

#[test]
fn an_mcp_servers_image_reaches_the_model_beside_its_note() {
    let shared = charting(app(&[], ""));
    let server = shared.serve(&[]);
    let model = Mock::script([call("far_chart", json!({}))]);
    let app = app(&[], &format!("{FAST}[mcp.far]\nurl = \"{}/mcp\"", server.url)).model(&model);
    let finished = app.ask("Draw it.").exits(0);
    assert_eq!(finished.last()["files"][1]["bytes"], png().len());
    assert_eq!(model.last().messages().last().unwrap()["content"][0]["type"], "image_url");
    assert!(!finished.stdout.contains(&encode_base64(&png())[..400]));
}

#[test]
fn ag_ui_and_a2a_take_images_and_say_where_a_tools_files_are() {
    let model =
        Mock::with(|request| if request.text.contains("download") { say("Here.") } else { call("chart", json!({})) });
    let app = charting(app(&[], FAST)).model(&model);
    let server = app.serve(&[]);
    let base64 = encode_base64(&png());
    let was_sent =
        || model.last().messages()[1]["content"][0]["image_url"]["url"] == format!("data:image/png;base64,{base64}");

    let image = json!({"type": "image", "source": {"type": "data", "value": base64, "mimeType": "image/png"}});
    let input =
        |part: &Value| json!({"threadId": "u", "runId": "r", "messages": [{"role": "user", "content": [part]}]});
    let files = server.stream("/agui", input(&image)).find(|event| event["name"] == "terret.files").unwrap();
    assert_eq!(files["value"]["files"][1]["name"], "Q3 sums.csv");
    assert!(was_sent());
    let linked = json!({"type": "image", "source": {"type": "url", "value": server.url}});
    assert_mentions(&server.post("/agui", input(&linked)).is(400), "no address is fetched");

    let forms = [
        ("SendMessage", json!({"raw": base64, "filename": "a.png"}), "/task/artifacts/2/parts/0/url"),
        ("message/send", json!({"kind": "file", "file": {"bytes": base64}}), "/artifacts/2/parts/0/file/uri"),
    ];
    for (method, part, place) in forms {
        let params = json!({"message": {"parts": [{"text": "Draw it."}, part]}});
        let reply = server.post("/a2a", rpc(method, params)).is(200);
        let address = reply["result"].pointer(place).unwrap().as_str().unwrap();
        assert_eq!(server.get(address.strip_prefix(&server.url).unwrap()).text, "total\n7\n");
        assert!(was_sent(), "{method}");
    }
}
