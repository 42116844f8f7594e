//! The agent card, with the fields of both versions. Anyone may read it, so it names no tool.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, header};
use serde_json::{Value, json};

use crate::access::text;
use crate::state::Server;

/// This server, as the caller reached it.
pub(super) fn origin(headers: &HeaderMap) -> String {
    let scheme = if text(headers, "x-forwarded-proto") == Some("https") { "https" } else { "http" };
    format!("{scheme}://{}", text(headers, header::HOST).unwrap_or_default())
}

const FILES_TAKEN: [&str; 10] = [
    "image/png",
    "image/jpeg",
    "image/gif",
    "image/webp",
    "application/pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    "text/csv",
    "text/html",
];

pub(crate) async fn card(State(server): State<Arc<Server>>, headers: HeaderMap) -> Json<Value> {
    let url = format!("{}/a2a", origin(&headers));
    let about = server.apps.current().about;
    let name = &about.name;
    let description = if about.description.is_empty() { name } else { &about.description };
    let modes = ["text/plain", "application/json"];
    let inputs = [&modes[..], &FILES_TAKEN].concat();
    let interfaces =
        ["1.0", "0.3"].map(|version| json!({"url": url, "protocolBinding": "JSONRPC", "protocolVersion": version}));
    let mut card = json!({
        "name": name,
        "description": description,
        "version": env!("CARGO_PKG_VERSION"),
        "supportedInterfaces": interfaces,
        "url": url,
        "protocolVersion": "0.3.0",
        "preferredTransport": "JSONRPC",
        "capabilities": {"streaming": true, "pushNotifications": false},
        "defaultInputModes": inputs,
        "defaultOutputModes": modes,
        "skills": [{
            "id": "ask",
            "name": name,
            "description": description,
            "tags": ["agent"],
            "examples": about.examples,
        }],
    });
    if server.identities.need_tokens(&server.apps.current().auth) {
        card["securitySchemes"] =
            json!({"token": {"type": "http", "scheme": "bearer", "httpAuthSecurityScheme": {"scheme": "bearer"}}});
        card["securityRequirements"] = json!([{"schemes": {"token": {"list": []}}}]);
        card["security"] = json!([{"token": []}]);
    }
    Json(card)
}
