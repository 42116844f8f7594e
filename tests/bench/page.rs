//! The web page's speed, which `page.js` measures in Chromium.

use terret_test_support::browser::{self, Browser};

pub fn long_runs_and_results() {
    let Some(finished) = browser::run(crate::app(&[], ""), Browser::Chromium, &["../bench/page.js"]) else { return };
    for line in finished.stdout.lines().filter(|line| line.contains("median")) {
        println!("{}", line.trim_start_matches("# "));
    }
}
