//! The Python and TypeScript clients against the real server. Their tests are in `tests/clients`.

use terret_test_support::{Running, peers};

use crate::app;

#[test]
fn the_python_client_passes_its_tests() {
    let Some(python) = peers::python() else { return };
    let app = app(&[], "").with_toolchains();
    let mut tests = app.test_runner(&python);
    tests.args(["-B", "-m", "unittest"]).current_dir(peers::source("../clients/python"));
    tests.env("PYTHONPATH", peers::source("../../clients/python"));
    let finished = Running::start(tests).finish();
    assert!(finished.code == Some(0) && finished.stderr.ends_with("\nOK\n"), "{}", finished.stderr);
}

#[test]
fn the_typescript_client_passes_its_tests() {
    let Some((node, modules)) = peers::node() else { return };
    let app = app(&[], "").with_toolchains();
    let mut tests = app.test_runner(&node);
    tests.args(["--test", "--test-concurrency=2", "--test-timeout=300000"]);
    tests.arg(peers::source("../clients/typescript").join("*.test.js")).env("TERRET_PEERS", modules);
    let finished = Running::start(tests).finish();
    assert!(finished.code == Some(0) && !finished.stdout.contains("pass 0"), "{}{}", finished.stdout, finished.stderr);
}

#[test]
fn the_clients_generated_files_are_not_stale() {
    let Some(python) = peers::from_npm("node-ready").and_then(|_| peers::python()) else { return };
    let app = app(&[], "").with_toolchains();
    let mut check = app.beside(&python);
    check.arg("-B").arg(peers::source("../../clients/generate")).args([env!("CARGO_BIN_EXE_terret"), "--check"]);
    let finished = Running::start(check).finish();
    assert!(finished.code == Some(0), "{}", finished.stderr);
}
