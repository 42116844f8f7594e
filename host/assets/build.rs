//! Lists the files to embed. The components among them are built for Wasm, unless `TERRET_GUESTS` names a
//! folder that holds them already.
//!
//! A packaged crate cannot reach the project's files, so it carries them, ready built, in `bundled/`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

const TARGET: &str = "wasm32-wasip2";
const READERS: [&str; 3] = ["read_office", "read_pdf", "read_text"];
const SOURCES: [&str; 4] = ["examples", "host/server/ui", "sdk", "wit"];
/// What running or testing something leaves in a checkout.
const LEFTOVERS: [&str; 10] = [
    "/target",
    "/out",
    "/node_modules",
    "/__pycache__",
    "_cache",
    "/.DS_Store",
    "/.env",
    "/.terret/state",
    "/.terret/sdk",
    ".wasm",
];

fn main() {
    // Cargo adds this file to a crate as it packages it.
    let is_packaged = Path::new("Cargo.toml.orig").exists();
    if let Err(error) = if is_packaged { embed_bundled() } else { embed_project() } {
        error.to_string().lines().for_each(|line| println!("cargo::error={line}"));
    }
}

fn embed_bundled() -> io::Result<()> {
    println!("cargo::rerun-if-changed=bundled");
    let names = std::fs::read_to_string("bundled/names.txt")
        .map_err(|_| io::Error::other("this package lacks its files; make it with `cargo xtask package`"))?;
    let folder = env::current_dir()?.join("bundled");
    let mut files = Vec::new();
    for (number, name) in names.lines().enumerate() {
        let path = folder.join(number.to_string());
        if name == "built/interpreter.wasm" {
            note_interpreter(&path)?;
        }
        files.push((name.to_owned(), format!("{path:?}")));
    }
    write_table(files)
}

fn embed_project() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=TERRET_GUESTS");
    let root = env::current_dir()?.join("../..");
    let mut sources = sources(&root)?;
    let mut components = Vec::new();
    for name in names_in(&root.join("plugins"))?
        .into_iter()
        .filter(|name| root.join(format!("plugins/{name}/plugin.toml")).exists())
    {
        sources.push(format!("plugins/{name}/plugin.toml"));
        components.push(name);
    }
    components.extend(READERS.map(String::from));
    let crates = sources
        .iter()
        .filter_map(|path| path.strip_prefix("examples/")?.split_once("/plugins/")?.1.strip_suffix("/Cargo.toml"));
    components.extend(crates.map(String::from));
    let built = match env::var_os("TERRET_GUESTS") {
        Some(folder) => PathBuf::from(folder),
        None => build(&out_folder(), &components)?,
    };
    note_interpreter(&built.join("interpreter.wasm"))?;
    components.push("interpreter".into());
    // From the crate's own folder, since checkouts that share a target folder also share this list.
    let sources = sources
        .iter()
        .map(|path| (path.clone(), format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/../../\", {path:?})")));
    let components = components
        .iter()
        .map(|name| (format!("built/{name}.wasm"), format!("{:?}", built.join(format!("{name}.wasm")))));
    write_table(sources.chain(components))
}

fn note_interpreter(file: &Path) -> io::Result<()> {
    println!("cargo::rerun-if-changed={}", file.display());
    println!("cargo::rustc-env=INTERPRETER_DIGEST={}", blake3::hash(&std::fs::read(file)?));
    Ok(())
}

/// Each file is its name, and a Rust expression for its path.
fn write_table(files: impl IntoIterator<Item = (String, String)>) -> io::Result<()> {
    let rows = files.into_iter().map(|(name, path)| format!("({name:?}, include_bytes!({path})),\n"));
    std::fs::write(out_folder().join("files.rs"), format!("&[{}]", String::from_iter(rows)))
}

fn out_folder() -> PathBuf {
    env::var_os("OUT_DIR").unwrap_or_default().into()
}

fn names_in(folder: &Path) -> io::Result<BTreeSet<String>> {
    folder.read_dir()?.map(|entry| Ok(entry?.file_name().display().to_string())).collect()
}

fn sources(root: &Path) -> io::Result<Vec<String>> {
    let mut found = Vec::new();
    let mut pending = Vec::from(SOURCES.map(String::from));
    pending.iter().for_each(|folder| println!("cargo::rerun-if-changed=../../{folder}"));
    while let Some(path) = pending.pop() {
        if LEFTOVERS.iter().any(|end| path.ends_with(end)) || (path.starts_with("sdk/") && path.ends_with("/tests")) {
            continue;
        }
        if root.join(&path).is_dir() {
            pending.extend(names_in(&root.join(&path))?.iter().map(|name| format!("{path}/{name}")));
        } else {
            found.push(path);
        }
    }
    Ok(found)
}

/// Gives the folder that holds them.
fn build(out: &Path, components: &[String]) -> io::Result<PathBuf> {
    println!("cargo::rerun-if-changed=../../plugins");
    println!("cargo::rerun-if-changed=../sandbox/wit");
    // OUT_DIR is <target>/<profile>/build/<crate>/out. Beside the profiles, one build serves them all.
    let target_folder = out.ancestors().nth(4).unwrap_or(out).join("guests");
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo
        .args(["build", "--locked", "--release", "--target", TARGET])
        .args(components.iter().map(|name| format!("-p{name}")));
    cargo.args(["--manifest-path", "../../plugins/Cargo.toml", "--target-dir"]).arg(&target_folder);
    // What the outer build was told is meant for the host.
    for outer in
        ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER", "CARGO_BUILD_BUILD_DIR"]
    {
        cargo.env_remove(outer);
    }
    let built = target_folder.join(TARGET).join("release");
    match cargo.status() {
        Ok(status) if status.success() => build_interpreter(&built).map(|()| built),
        failure => Err(io::Error::other(format!("cannot build the plugins: {failure:?}"))),
    }
}

fn build_interpreter(folder: &Path) -> io::Result<()> {
    let python = if cfg!(windows) { "python" } else { "python3" };
    match Command::new(python).arg("../../plugins/interpreter/componentize.py").arg(folder).status() {
        Ok(status) if status.success() => Ok(()),
        failure => Err(io::Error::other(format!(
            "cannot build the Python interpreter: {failure:?}\n\
             That needs {python} 3.10 or later, with venv. Install it, or set TERRET_GUESTS to a folder of built ones."
        ))),
    }
}
