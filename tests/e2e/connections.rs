//! Proxies and certificates, between Terret and the servers that an app names.

use std::process::Command;

use terret_test_support::{App, Mock, Running, peers, say};

use crate::app;

#[test]
fn a_proxy_is_used_for_any_server_but_one_on_this_machine() {
    let proxy = Mock::with(|_| say("By proxy."));
    let server = Mock::with(|_| say("Direct."));
    let answer = |base: &str| {
        let app = app(&[], "").env("OPENAI_BASE_URL", format!("{base}/v1"));
        app.env("HTTP_PROXY", &proxy.url).env("ALL_PROXY", &proxy.url).ask("go").last()["answer"].take()
    };
    for host in ["127.0.0.1", "localhost"] {
        assert_eq!(answer(&server.url.replace("127.0.0.1", host)), "Direct.");
    }
    assert_eq!(proxy.count(), 0);
    assert_eq!(answer("http://model.invalid"), "By proxy.");
    assert_eq!(proxy.last().uri.host(), Some("model.invalid"));
}

#[test]
fn no_other_client_sends_a_proxy_what_is_for_this_machine() {
    let proxy = Mock::script([]);
    let server = Mock::with(|_| terret_test_support::Reply::http(404, serde_json::json!({})));
    let url = &server.url;
    let app = app(&[], &format!("[mcp.a]\nurl = \"{url}/mcp\"\n[agents.b]\na2a = \"{url}/a2a\"")).model(&server);
    let app = app.env("HTTP_PROXY", &proxy.url).env("OTEL_EXPORTER_OTLP_ENDPOINT", url);
    app.ask("go");
    app.terret(&["plugin", "inspect", &format!("{url}/p.wasm")]);
    app.terret(&["plugin", "inspect", &format!("{}/p:1", server.host())]);
    for path in ["/mcp", "/a2a/", "/v1/traces", "/p.wasm", "/v2/"] {
        assert!(server.requests().iter().any(|request| request.uri.path().starts_with(path)), "{path}");
    }
    assert_eq!(proxy.count(), 0);
}

/// An app whose model is behind TLS. The server makes its own authority, unless it is given a certificate and a key.
fn behind_tls(app: App, files: &[&str]) -> Option<(App, Running)> {
    let mut server = Command::new(peers::python()?);
    server.arg(peers::source("tls_server.py")).args(files.iter().map(|file| app.path(file)));
    let (server, url) = Running::listening(server);
    Some((app.env("OPENAI_BASE_URL", url), server))
}

fn trusting(app: App, file: &str) -> App {
    let path = app.path(file).display().to_string();
    app.env("SSL_CERT_FILE", path)
}

#[test]
fn a_custom_ca_bundle_is_honoured() {
    let Some((app, _server)) = behind_tls(app(&[], ""), &["ca.pem"]) else { return };
    app.ask("go").exits(1).complains(&["cannot reach", "certificate", "set SSL_CERT_FILE"]);
    let app = trusting(app, "missing.pem");
    app.ask("go").exits(1).complains(&["SSL_CERT_FILE", "missing.pem", "cannot be read"]);
    assert_eq!(trusting(app, "ca.pem").ask("go").last()["answer"], "Secure.");
}

/// Makes `NAME.pem` and `NAME.key` with the command that guides give, which marks the certificate as an authority's.
pub(crate) fn self_signed(app: &App, name: &str, more: &[&str]) -> Option<()> {
    let mut openssl = app.beside(&peers::on_path("openssl")?);
    openssl.args(["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", &format!("/CN={name}")]).args(more);
    openssl.args(["-out", &format!("{name}.pem"), "-keyout", &format!("{name}.key")]);
    Running::start(openssl).finish().exits(0);
    Some(())
}

#[test]
fn a_self_signed_certificate_works_once_it_is_trusted_or_the_error_says_why_not() {
    let files = app(&[], "");
    let for_loopback = ["-addext", "subjectAltName=IP:127.0.0.1"];
    let Some(()) = self_signed(&files, "own", &for_loopback).and(self_signed(&files, "other", &for_loopback)) else {
        return;
    };
    let Some((own, _server)) = behind_tls(files, &["own.pem", "own.key"]) else { return };
    own.ask("go").exits(1).complains(&["not trusted", "set SSL_CERT_FILE"]);
    let own = trusting(own, "other.pem");
    own.ask("go").exits(1).complains(&["not trusted"]);
    let own = trusting(own, "own.pem");
    assert_eq!(own.ask("go").last()["answer"], "Secure.");

    self_signed(&own, "nameless", &[]);
    let Some((nameless, _server)) = behind_tls(own, &["nameless.pem", "nameless.key"]) else { return };
    trusting(nameless, "nameless.pem").ask("go").exits(1).complains(&["SSL_CERT_FILE cannot help", "subjectAltName"]);
}
