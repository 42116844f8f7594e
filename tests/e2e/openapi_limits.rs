//! Where a call to an API may go, what it may carry, and how often and for how long it is tried.

use std::time::Duration;

use serde_json::{Value, json};
use terret_test_support::{App, Mock, Reply, call, say};

use crate::assert_mentions;
use crate::openapi::{agreeable, reply, shop};

const KEY: &str = "s3cr3t/with+odd=bits";
const CREDENTIALS: &str =
    "headers = { X-Key = \"${KEY}\", Cookie = \"session=${KEY}\" }\nquery = { key = \"${KEY}\" }\n";
const IN_QUERY: &str = "key=s3cr3t%2Fwith%2Bodd%3Dbits";

fn guarded(server: &Mock, more: &str) -> App {
    let places = [
        ("X-Key", "header"),
        ("Authorization", "header"),
        ("X-Note", "header"),
        ("key", "query"),
        ("filter", "query"),
        ("session", "cookie"),
        ("theme", "cookie"),
    ];
    let parameters = places.map(|(name, place)| json!({"name": name, "in": place}));
    let note = json!({"properties": {"key": {}, "text": {}}, "required": ["key"]});
    let paths = json!({
        "/orders/{id}": {"parameters": parameters, "get": {"operationId": "get"}, "post": {"operationId": "change"}},
        "/orders/all": {"post": {"requestBody": {"$ref": "unusable.yaml"}}},
        "/orders/{id}:cancel": {"post": {}},
        "/notes": {"post": {"requestBody": {"content": {"application/x-www-form-urlencoded": {"schema": note}}}}},
        "/orders/{id}/refund": {"post": {"operationId": "refund", "servers": [{"url": "http://127.0.0.1:0"}]}},
    });
    shop(server, paths, &format!("{CREDENTIALS}{more}")).env("KEY", KEY)
}

/// Redirects its first request, and answers the rest.
fn redirecting(status: u16, to: &str) -> Mock {
    Mock::script([reply(status, &[("location", to)], ""), reply(200, &[], "1")])
}

fn order() -> Value {
    json!({"id": "7"})
}

#[test]
fn no_argument_replaces_a_credential() {
    let server = agreeable();
    let app = guarded(&server, "");
    let attempts = [
        json!({"X-Key": "mine"}),
        json!({"Authorization": "mine"}),
        json!({"key": "mine"}),
        json!({"session": "mine"}),
        json!({"filter": {"KEY": "mine"}}),
        json!({"filter": {"key[]": "mine"}}),
        json!({"filter": {"_method": "DELETE"}}),
        json!({"theme": {"session": "mine"}}),
        json!({"X-Note": "a\r\nX-Key: mine"}),
    ];
    for mut attempt in attempts {
        attempt["id"] = json!("7");
        assert_eq!(app.call("shop_get", attempt.clone())["code"], "bad_input", "{attempt}");
    }
    for name in ["key", "_method"] {
        assert_eq!(app.call("shop_post_notes", json!({"body": {name: "mine"}}))["code"], "bad_input");
    }
    assert_eq!(server.count(), 0);
    assert_eq!(app.call("shop_post_notes", json!({"body": {"text": "hi"}}))["ok"], true);

    app.call("shop_get", json!({"id": "7?key=mine#", "filter": {"a&key": "&key=mine"}, "theme": "a; session=mine"}));
    let sent = server.last();
    assert_eq!(sent.uri.to_string(), format!("/v1/orders/7%3Fkey%3Dmine%23?a%26key=%26key%3Dmine&{IN_QUERY}"));
    assert_eq!(
        [sent.header("x-key"), sent.header("cookie")],
        [KEY, &format!("session={KEY}; theme=a%3B%20session=mine")]
    );
}

#[test]
fn no_argument_leaves_its_path() {
    let server = agreeable();
    let app = guarded(&server, "");
    for id in
        ["..", ".", "", "/", "../../admin", "..\\admin", "%2e%2e", "..;", "7/refund", "7/Refund/", "all", "7:cancel"]
    {
        assert_eq!(app.call("shop_change", json!({"id": id}))["code"], "bad_input", "{id}");
    }
    assert_eq!(server.count(), 0);
    for (id, path) in [
        ("team/7", "/v1/orders/team%2F7"),
        ("@elsewhere:80", "/v1/orders/%40elsewhere%3A80"),
        ("a..b", "/v1/orders/a..b"),
    ] {
        app.call("shop_change", json!({"id": id}));
        assert_eq!(server.last().uri.path(), path);
    }
    // Nor does the description send an operation elsewhere.
    assert_eq!(app.call("shop_refund", order())["ok"], true);
}

#[test]
fn a_redirect_is_followed_only_within_the_base_url() {
    let other = agreeable();
    let elsewhere = [
        &format!("{}/v1/orders/7", other.url),
        &format!("//{}/v1/", other.host()),
        "/admin",
        "/v1x",
        "/v1/../admin",
        "/v1/..%2Fadmin",
    ];
    for to in elsewhere {
        let server = redirecting(307, to);
        assert_eq!(guarded(&server, "").call("shop_get", order())["code"], "redirected", "{to}");
        assert_eq!((server.count(), other.count()), (1, 0));
    }
    let server = redirecting(302, "/v1/moved?key=theirs&page=2");
    assert_eq!(guarded(&server, "").call("shop_get", order())["data"], 1);
    assert_eq!(
        (server.last().uri.to_string(), server.last().header("x-key")),
        (format!("/v1/moved?page=2&{IN_QUERY}"), KEY)
    );
    let endless = Mock::with(|_| reply(302, &[("location", "/v1/again")], ""));
    assert_mentions(&guarded(&endless, "").call("shop_get", order())["error"], "without end");
}

#[test]
fn a_change_is_sent_again_only_where_a_redirect_says_that_it_was_not_served() {
    for (status, methods) in [(307, &["POST", "POST"][..]), (303, &["POST", "GET"]), (302, &["POST"])] {
        let server = redirecting(status, "/v1/next");
        assert_eq!(guarded(&server, "").call("shop_change", order())["ok"], methods.len() == 2);
        assert_eq!(Vec::from_iter(server.requests().iter().map(|request| request.method.to_string())), methods);
    }
    let server = Mock::with(|_| reply(503, &[("retry-after", "0")], ""));
    assert_eq!(guarded(&server, "").call("shop_change", order())["code"], "upstream");
    assert_eq!(server.count(), 1);
}

#[test]
fn a_change_whose_result_cannot_be_read_is_not_taken_for_one_that_failed() {
    let server = Mock::script([
        reply(303, &[("location", "/v1/next")], ""),
        reply(404, &[], ""),
        reply(200, &[("content-encoding", "gzip")], "?"),
        reply(201, &[("location", "/v1/orders/8")], ""),
    ]);
    let app = guarded(&server, "");
    assert_mentions(&app.call("shop_change", order())["error"], "The call was served, so do not make it again.");
    assert_mentions(&app.call("shop_change", order())["error"], "The API served the call");
    assert_eq!(app.call("shop_change", order())["data"], json!({"location": "/v1/orders/8"}));
}

#[test]
fn a_credential_that_the_api_echoes_reaches_nobody() {
    for status in [200, 403] {
        let server = Mock::with(move |request| {
            reply(status, &[], &json!([request.uri.to_string(), request.header("x-key")]).to_string())
        });
        let result = guarded(&server, "").call("shop_get", order()).to_string();
        assert!(result.contains("/v1/orders/7") && !result.contains("s3cr3t"), "{result}");
    }
}

#[test]
fn a_429_is_waited_out_by_a_read_and_by_whatever_the_model_sends_next() {
    let busy = || Mock::script([reply(429, &[("retry-after", "1")], ""), reply(200, &[], "1")]);
    let has_waited = |server: &Mock| server.requests()[1].at - server.requests()[0].at >= Duration::from_secs(1);
    let server = busy();
    assert_eq!(guarded(&server, "").call("shop_get", order())["data"], 1);
    assert!(has_waited(&server));

    let server = busy();
    let model = Mock::script([call("shop_change", order()), call("shop_change", order()), say("Done.")]);
    let results = guarded(&server, "").model(&model).ask("go").exits(0).results();
    assert_eq!([&results[0]["code"], &results[1]["data"]], [&json!("rate_limit"), &json!(1)]);
    assert!(has_waited(&server));
}

#[test]
fn a_wait_that_is_too_long_or_comes_too_often_is_a_failure() {
    let server = Mock::with(|_| reply(429, &[("retry-after", "900")], ""));
    let model = Mock::script([call("shop_get", order()), call("shop_get", json!({"id": "8"})), say("Later.")]);
    let run = guarded(&server, "").model(&model).ask("go").exits(0);
    assert_mentions(&run.results()[0]["error"], "a wait of 900 seconds");
    assert_eq!((run.codes(), server.count()), (vec!["rate_limit".to_owned(); 2], 1));

    let server = Mock::with(|_| reply(429, &[("retry-after", "0")], ""));
    assert_eq!(guarded(&server, "").call("shop_get", order())["code"], "rate_limit");
    assert_eq!(server.count(), 3);
}

#[test]
fn a_silent_a_huge_and_an_absent_api_each_fail_in_their_own_way() {
    let silent = Mock::with(|_| Reply::Hang);
    let failure = guarded(&silent, "timeout = \"1s\"").call("shop_change", order());
    assert_eq!(failure["code"], "timeout");
    assert_mentions(&failure["error"], "may still happen");
    let huge = Mock::with(|_| reply(200, &[], &"1".repeat(17 << 20)));
    assert_eq!(guarded(&huge, "").call("shop_get", order())["code"], "too_large");

    let app = guarded(&huge, "");
    app.write("agent.toml", app.read("agent.toml").replace(huge.host(), "127.0.0.1:0"));
    let failure = app.call("shop_get", order());
    assert!(failure["code"] == "unavailable" && !failure.to_string().contains("s3cr3t"), "{failure}");
}
