//! Gathers the manual's Rust plugins, each block as a module.

use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut blocks = Vec::new();
    for page in ["../../../docs/reference/tools.md", "../../../docs/reference/policies.md"] {
        println!("cargo::rerun-if-changed={page}");
        let text = fs::read_to_string(page)?;
        blocks.extend(text.split("```rust").skip(1).filter_map(|rest| Some(rest.split_once("```")?.0.to_owned())));
    }
    let modules = blocks.iter().enumerate().map(|(number, code)| format!("mod block_{number} {{{code}}}\n"));
    fs::write(format!("{}/blocks.rs", env::var("OUT_DIR").unwrap_or_default()), String::from_iter(modules))
}
