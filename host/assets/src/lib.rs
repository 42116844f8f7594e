//! What the binary embeds: the Python interpreter, the readers of files, the standard plugins, the SDKs, the examples
//! and the web page.

/// Each by its path in the project, or as `built/NAME.wasm`.
pub static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// The BLAKE3 hash of the component `interpreter`.
pub const INTERPRETER_DIGEST: &str = env!("INTERPRETER_DIGEST");

/// The files under a folder of the project, such as `sdk/python`, by their paths within it.
pub fn folder(path: &str) -> impl Iterator<Item = (&'static str, &'static [u8])> {
    FILES.iter().filter_map(move |(name, content)| Some((name.strip_prefix(path)?.strip_prefix('/')?, *content)))
}

/// A text file of the project, such as `wit/plugin.wit`.
pub fn text(path: &str) -> Option<&'static str> {
    file(path).and_then(|content| std::str::from_utf8(content).ok())
}

/// The interpreter, a reader, a standard plugin or an example's crate, as it was built.
pub fn component(name: &str) -> Option<&'static [u8]> {
    file(&format!("built/{name}.wasm"))
}

fn file(path: &str) -> Option<&'static [u8]> {
    FILES.iter().find(|(name, _)| *name == path).map(|(_, content)| *content)
}
