//! Writes every embedded file into `bundled/`, for `cargo xtask package`.
//!
//! The files are numbered, since Cargo leaves out of a package any folder that holds a `Cargo.toml`.

use std::path::Path;
use std::{fs, io};

use terret_assets::FILES;

fn main() -> io::Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("bundled");
    fs::create_dir_all(&folder)?;
    for (number, (_, content)) in FILES.iter().enumerate() {
        fs::write(folder.join(number.to_string()), content)?;
    }
    let names = FILES.iter().map(|(name, _)| format!("{name}\n"));
    fs::write(folder.join("names.txt"), String::from_iter(names))
}
