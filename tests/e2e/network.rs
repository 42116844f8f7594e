//! Outbound HTTP and secrets, against servers on loopback.

use serde_json::{Value, json};
use terret_test_support::{App, Mock, Reply, Running, guest, peers};

use crate::{assert_mentions, conformance_app};

const SECRET: &str = "s3cr3t/with+odd=bits";
const PLACEHOLDER: &str = "terret-secret-KEY-placeholder";

fn granted(hosts: &[&str], more: &str) -> App {
    conformance_app(&guest("conformance"), &format!("http = {hosts:?}\n{more}")).env("KEY", SECRET)
}

fn get(app: &App, url: &str) -> Value {
    app.call("fetch_url", json!({"url": url}))
}

/// Echoes what it is sent, or redirects to the `to` of its query.
fn echo() -> Mock {
    Mock::with(|request| match request.uri.query().and_then(|query| query.strip_prefix("to=")) {
        Some(to) => Reply::Raw { status: 302, headers: vec![("location", to.into())], body: String::new() },
        None => Reply::Raw {
            status: 200,
            headers: vec![("x-echo", request.header("x-key").into())],
            body: format!("{} {} {:?} {}", request.method, request.uri, request.headers, request.text),
        },
    })
}

#[test]
fn a_host_that_was_not_granted_is_never_dialled_and_the_user_sees_the_line_to_add() {
    let server = echo();
    let other = echo();
    let refused = get(&granted(&[other.host()], ""), &server.url);
    assert_eq!(refused["code"], "permission_denied");
    assert_mentions(
        &refused["error"],
        &format!("[plugins.conformance]\n    http = {:?}", [other.host(), server.host()]),
    );
    assert!(server.requests().is_empty());
}

#[test]
fn a_wildcard_does_not_reach_loopback_however_it_is_written_nor_through_a_proxy() {
    let server = echo();
    let proxy = echo();
    let port = server.host().rsplit(':').next().unwrap();
    let app = granted(&["*"], "").env("HTTP_PROXY", &proxy.url);
    for host in ["127.0.0.1", "localhost", "LOCALHOST", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"] {
        assert_eq!(get(&app, &format!("http://{host}:{port}/"))["code"], "permission_denied", "{host}");
    }
    assert!(server.requests().is_empty() && proxy.requests().is_empty());
    assert_eq!(get(&granted(&["*", "localhost"], ""), &format!("http://localhost:{port}/"))["data"]["status"], 200);
}

#[test]
fn a_redirect_is_checked_like_a_new_request_and_takes_no_credentials_along() {
    let first = echo();
    let second = echo();
    let request = json!({
        "url": format!("{}/?to={}/end", first.url, second.url),
        "method": "POST",
        "body": "b",
        "headers": {"authorization": "mine"},
    });
    assert_eq!(granted(&[first.host(), "*"], "").call("fetch_url", request.clone())["code"], "permission_denied");
    assert!(second.requests().is_empty());
    assert_mentions(
        &granted(&[first.host(), second.host()], "").call("fetch_url", request)["data"]["body"],
        "GET /end",
    );
    assert_eq!((second.last().header("authorization"), second.last().bytes), ("", 0));
}

#[test]
fn a_response_that_is_too_large_too_slow_or_endless_gives_an_envelope() {
    let server = Mock::with(|request| match request.uri.path() {
        "/large" => Reply::Raw { status: 200, headers: Vec::new(), body: "x".repeat(17 << 20) },
        "/loop" => Reply::Raw { status: 307, headers: vec![("location", "/loop".into())], body: String::new() },
        _ => Reply::Hang,
    });
    let app = granted(&[server.host()], "");
    assert_eq!(get(&app, &format!("{}/large", server.url))["code"], "too_large");
    assert_mentions(&get(&app, &format!("{}/loop", server.url))["error"], "LoopDetected");
    assert_eq!(get(&granted(&[server.host()], "timeout = \"300ms\""), &server.url)["code"], "timeout");
}

#[test]
fn a_secret_reaches_its_host_and_everyone_else_sees_only_the_placeholder() {
    let own = echo();
    let other = echo();
    let app = granted(&[own.host(), other.host()], &format!("secrets = {{ KEY = [{:?}] }}", own.host()));
    let printed = app.terret(&["call", "variable", r#"{"name":"KEY"}"#]).complains(&[PLACEHOLDER]);
    assert_eq!(printed.last()["data"], PLACEHOLDER);

    // `u:` and the placeholder, and `u:` and the value.
    let basic = "Basic dTp0ZXJyZXQtc2VjcmV0LUtFWS1wbGFjZWhvbGRlcg==";
    let real_basic = "Basic dTpzM2NyM3Qvd2l0aCtvZGQ9Yml0cw==";
    let send = |server: &Mock| {
        let headers =
            json!({"x-key": PLACEHOLDER, "authorization": basic, "accept-encoding": "gzip", "range": "bytes=0-3"});
        let url = format!("{}/{PLACEHOLDER}?key={PLACEHOLDER}", server.url);
        app.call("fetch_url", json!({"url": url, "method": "PUT", "headers": headers, "body": PLACEHOLDER}))
    };
    let echoed = send(&own);
    let seen = own.last();
    let encoded = "s3cr3t%2Fwith%2Bodd%3Dbits";
    assert_eq!(seen.uri.to_string(), format!("/{encoded}?key={encoded}"));
    assert_eq!([seen.header("x-key"), seen.header("authorization"), &seen.text], [SECRET, real_basic, PLACEHOLDER]);
    assert_eq!([seen.header("accept-encoding"), seen.header("range")], ["identity", ""]);
    assert_eq!(echoed["data"]["headers"]["x-echo"], PLACEHOLDER);
    assert_mentions(&echoed["data"]["body"], basic);

    send(&other);
    let bounced = format!("{}/?to={}/{PLACEHOLDER}", own.url, other.url);
    app.call("fetch_url", json!({"url": bounced, "headers": {"x-key": PLACEHOLDER}}));
    assert_eq!(other.last().uri.path(), format!("/{PLACEHOLDER}"));
    let everything = format!("{echoed} {:?} {}", other.requests(), app.stored_bytes());
    assert!(!everything.contains("s3cr3t") && !everything.contains(real_basic));
}

#[test]
fn https_is_verified() {
    let Some(python) = peers::python() else { return };
    let app = granted(&["127.0.0.1"], "");
    let mut server = app.beside(&python);
    server.arg(peers::source("tls_server.py")).arg("ca.pem");
    let (_server, url) = Running::listening(server);
    let request = json!({"url": url, "method": "POST", "body": "x"});
    assert_mentions(&app.call("fetch_url", request.clone())["error"], "Certificate");
    assert_mentions(&app.env("SSL_CERT_FILE", "ca.pem").call("fetch_url", request)["data"]["body"], "Secure.");
}

#[test]
fn a_bad_network_grant_says_how_to_write_it() {
    granted(&["https://example.com/v1"], "").terret(&["check"]).exits(2).complains(&["like \"example.com\""]);
    granted(&["*"], "secrets = { KEY = [\"*\"] }").terret(&["check"]).exits(2).complains(&["name the hosts"]);
    let unset = granted(&[], "secrets = { OTHER = [\"example.com\"] }");
    unset.terret(&["check"]).exits(0).complains(&["OTHER, which is not set"]);
    assert_eq!(unset.call("variable", json!({"name": "OTHER"}))["data"], Value::Null);
}
