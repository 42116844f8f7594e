//! What the binary embeds.

/// The script interpreter, as a WebAssembly component.
pub static INTERPRETER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/interpreter.wasm"));
