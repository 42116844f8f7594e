//! Has the linker lay the command out for a quick start, on Linux. Most of a short run's time and memory goes on the
//! pages of the binary that it touches.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

/// A linker script that puts the functions of a short run side by side. `tests/bench/order_code.py` writes it.
const ORDER: &str = "start.ld";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_native_gnu =
        env::var("TARGET").is_ok_and(|target| target.ends_with("linux-gnu") && env::var("HOST") == Ok(target));
    if !is_native_gnu {
        return;
    }
    // An older C library cannot read packed relocations.
    if glibc().is_some_and(|version| version >= (2, 36)) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
    if env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        println!("cargo::rerun-if-changed={ORDER}");
        let option = format!("-T{}", Path::new(env!("CARGO_MANIFEST_DIR")).join(ORDER).display());
        if linker_takes(&option) {
            println!("cargo::rustc-link-arg-bins={option}");
        }
    }
}

/// Links an empty program as Cargo will link the command. Some linkers, such as mold, take no such scripts.
fn linker_takes(option: &str) -> bool {
    let folder = env::var_os("OUT_DIR").unwrap_or_default();
    let source = Path::new(&folder).join("empty.rs");
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.arg(&source).arg("--out-dir").arg(&folder).arg(format!("-Clink-arg={option}"));
    rustc.args(flags.split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    let linked = std::fs::write(&source, "fn main() {}").and_then(|()| rustc.stderr(Stdio::null()).status());
    linked.is_ok_and(|status| status.success())
}

fn glibc() -> Option<(u32, u32)> {
    let printed = String::from_utf8(Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout).ok()?;
    let mut numbers = printed.trim().strip_prefix("glibc ")?.split('.').map(|number| number.parse().ok());
    Some((numbers.next()??, numbers.next()??))
}
