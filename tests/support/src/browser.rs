//! Runs the files of `tests/browser`, which drive the web page in a real browser.

use crate::{App, Finished, Running, peers};

#[derive(Clone, Copy)]
pub enum Browser {
    Chromium,
    Firefox,
}

/// Panics unless they pass. Gives `None` after saying that they are skipped.
pub fn run(app: App, browser: Browser, files: &[&str]) -> Option<Finished> {
    let (node, modules) = peers::node()?;
    let (variable, program) = match browser {
        Browser::Chromium => ("CHROMIUM", "chromium"),
        Browser::Firefox => ("FIREFOX", "firefox"),
    };
    let program = peers::on_path(program)?;
    let app = app.with_toolchains();
    let folder = peers::source("../browser");
    let mut tests = app.test_runner(&node);
    tests.args(["--test", "--test-concurrency=2"]).args(files.iter().map(|file| folder.join(file)));
    tests.env("TERRET_PEERS", modules).env(variable, program);
    let finished = Running::start(tests).finish();
    assert!(finished.code == Some(0) && !finished.stdout.contains("pass 0"), "{}{}", finished.stdout, finished.stderr);
    Some(finished)
}
