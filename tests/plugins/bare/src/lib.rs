//! A plugin written straight against the WIT, which can say what the SDK would not let it.

use exports::terret::plugin::tools::{Failure, Guest, Tool};
use wasip2::http::outgoing_handler;
use wasip2::http::types::{Fields, OutgoingRequest, Scheme};

wit_bindgen::generate!({ path: "../../../wit", world: "tool-plugin" });

struct Bare;

export!(Bare);

const NAMES: [&str; 14] = [
    "greet",
    "either",
    "not_json",
    "no_code",
    "giant",
    "deep",
    "deepest_allowed",
    "off_schema",
    "fetch",
    "connect",
    "a-b",
    "a_b",
    "docs.create",
    "sum",
];

const EITHER: &str = r##"{"$defs": {"id": {"type": "integer"}}, "anyOf": [
    {"type": "object", "properties": {"id": {"$ref": "#/$defs/id"}}, "required": ["id"]},
    {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}]}"##;

impl Guest for Bare {
    fn list_tools() -> Vec<Tool> {
        let long = "long_".repeat(20);
        let describe = |name: &str| Tool {
            name: name.into(),
            description: "For tests.".into(),
            input_schema: if name == "either" { EITHER } else { "{}" }.into(),
            output_schema: (name == "off_schema").then(|| r#"{"type":"integer"}"#.into()),
            annotations: "{}".into(),
        };
        NAMES.into_iter().chain([long.as_str()]).map(describe).collect()
    }

    fn call_tool(name: String, arguments: String) -> Result<String, Failure> {
        let nested = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
        // The arguments are `{"to":"host:port"}`.
        let address = arguments.split('"').nth(3).unwrap_or_default();
        let failed = |error: String| Failure { code: "upstream".into(), error };
        match name.as_str() {
            "not_json" => Ok("<html>".into()),
            "no_code" => Err(Failure { code: String::new(), error: "It went wrong.".into() }),
            "giant" => Ok("1".repeat(100_000_000)),
            "deep" => Ok(nested(200_000)),
            "deepest_allowed" => Ok(nested(128)),
            "fetch" => fetch(address).map_err(failed),
            "connect" => {
                std::net::TcpStream::connect(address).map(|_| "true".into()).map_err(|error| failed(error.to_string()))
            }
            _ => Ok(format!("\"{name}\"")),
        }
    }
}

fn fetch(authority: &str) -> Result<String, String> {
    let request = OutgoingRequest::new(Fields::new());
    request.set_scheme(Some(&Scheme::Http)).and(request.set_authority(Some(authority))).map_err(|()| "bad address")?;
    request.set_path_with_query(Some("/")).map_err(|()| "bad path")?;
    let pending = outgoing_handler::handle(request, None).map_err(|error| error.to_string())?;
    pending.subscribe().block();
    let response = pending.get().and_then(Result::ok).ok_or("no response")?;
    Ok(response.map_err(|error| error.to_string())?.status().to_string())
}
