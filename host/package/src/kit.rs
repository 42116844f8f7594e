//! Unpacks the SDKs and the WIT from the binary, in the places that they have in the project.

use std::path::{Path, PathBuf};

use crate::{Result, disk};

/// Puts one SDK and the WIT under a folder, and gives the SDK's own folder.
pub(crate) fn unpack(sdk: &str, under: &Path) -> Result<PathBuf> {
    let sdk = format!("sdk/{sdk}");
    for folder in [sdk.as_str(), "wit"] {
        for (name, content) in terret_assets::folder(folder) {
            let path = under.join(folder).join(name);
            if name.ends_with("Cargo.toml") {
                disk::update(&path, without_workspace(content))?;
            } else {
                disk::update(&path, content)?;
            }
        }
    }
    for folder in ["sdk", "wit"] {
        disk::update(&under.join(folder).join(".gitignore"), "# Unpacked by `terret build`.\n*\n")?;
    }
    Ok(under.join(sdk))
}

/// Changes whenever anything that `unpack` writes does.
pub(crate) fn digest(sdk: &str) -> String {
    let mut hasher = blake3::Hasher::new();
    let folder = format!("sdk/{sdk}");
    for (name, content) in terret_assets::folder(&folder).chain(terret_assets::folder("wit")) {
        hasher.update(name.as_bytes()).update(content);
    }
    hasher.finalize().to_hex()[..16].to_owned()
}

/// A crate's manifest without the line that ties it to the project's own workspace.
pub(crate) fn without_workspace(manifest: &[u8]) -> String {
    String::from_utf8_lossy(manifest).split_inclusive('\n').filter(|line| !line.starts_with("workspace = ")).collect()
}
