//! The agent card, with the fields of both versions. Anyone may read it, so it names no tool.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::{Extension, Json};
use serde_json::{Value, json};

use crate::access::{Access, text};
use crate::state::Server;

pub(crate) async fn card(
    State(server): State<Arc<Server>>,
    Extension(access): Extension<Arc<Access>>,
    headers: HeaderMap,
) -> Json<Value> {
    let scheme = if text(&headers, "x-forwarded-proto") == Some("https") { "https" } else { "http" };
    let url = format!("{scheme}://{}/a2a", text(&headers, header::HOST).unwrap_or_default());
    let about = server.apps.current().about;
    let name = &about.name;
    let description = if about.description.is_empty() { name } else { &about.description };
    let modes = ["text/plain", "application/json"];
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
        "defaultInputModes": modes,
        "defaultOutputModes": modes,
        "skills": [{
            "id": "ask",
            "name": name,
            "description": description,
            "tags": ["agent"],
            "examples": about.examples,
        }],
    });
    if access.has_tokens() {
        card["securitySchemes"] =
            json!({"token": {"type": "http", "scheme": "bearer", "httpAuthSecurityScheme": {"scheme": "bearer"}}});
        card["securityRequirements"] = json!([{"schemes": {"token": {"list": []}}}]);
        card["security"] = json!([{"token": []}]);
    }
    Json(card)
}
