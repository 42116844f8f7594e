//! Any front matter is a tree that can be stored, or a fault at one of its lines.

#![no_main]

#[path = "../../host/policy/src/files/node.rs"]
mod node;

libfuzzer_sys::fuzz_target!(|yaml: &str| {
    match node::Node::from_yaml(yaml, 0) {
        Ok(node) => drop(terret_core::json::parse_stored::<serde_json::Value>(&node.to_json().to_string()).unwrap()),
        Err((line, _)) => assert!(line <= yaml.split(['\n', '\r']).count() + 1),
    }
});
