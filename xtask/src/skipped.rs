//! Counts the tests that could not run because a program is missing.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::process::target_folder;

pub struct Skipped {
    /// A file to which each skipped test adds a line: its name, a tab, and what it needs.
    pub list: PathBuf,
}

impl Skipped {
    pub fn start() -> Result<Self> {
        let list = target_folder().join("skipped-tests.txt");
        std::fs::write(&list, "")?;
        Ok(Self { list })
    }

    /// In CI, nothing may be skipped.
    pub fn add(&self, tests: &str, needs: &str) -> Result<()> {
        ensure!(std::env::var_os("CI").is_none(), "{tests} need {needs}");
        writeln!(std::fs::File::options().append(true).open(&self.list)?, "{tests}\t{needs}")?;
        Ok(())
    }

    pub fn summary(&self) -> Result<String> {
        let list = std::fs::read_to_string(&self.list)?;
        // A test that lacks two programs counts once.
        let tests: BTreeMap<_, _> = list.lines().filter_map(|line| line.split_once('\t')).collect();
        if tests.is_empty() {
            return Ok("No test was skipped.".into());
        }
        let mut by_need = BTreeMap::<_, usize>::new();
        for needs in tests.values() {
            *by_need.entry(needs).or_default() += 1;
        }
        let lines: String = by_need.iter().map(|(needs, count)| format!("\n  {needs}, for {count}")).collect();
        Ok(format!(
            "Tests skipped: {}. They are listed in {}. To run them, install:{lines}",
            tests.len(),
            self.list.display()
        ))
    }
}
