//! A wall clock that a test sets, for the real program. libfaketime puts it in place of the system's.

use std::path::PathBuf;

use crate::App;

const FILE: &str = "clock";

fn library() -> Option<PathBuf> {
    let architectures = std::fs::read_dir("/usr/lib").ok()?.flatten();
    architectures.map(|folder| folder.path().join("faketime/libfaketimeMT.so.1")).find(|path| path.exists())
}

impl App {
    /// Its timers go on as they are, as they do when a real machine's clock is set.
    pub fn with_clock_at(self, time: &str) -> Option<Self> {
        let library = library().or_else(|| crate::skip("libfaketime"))?;
        self.set_clock(time);
        let file = self.path(FILE).display().to_string();
        let app = self.env("LD_PRELOAD", library.display().to_string()).env("FAKETIME_TIMESTAMP_FILE", file);
        Some(app.env("FAKETIME_NO_CACHE", "1").env("FAKETIME_DONT_FAKE_MONOTONIC", "1").env("NO_FAKE_STAT", "1"))
    }

    /// It runs on from this time, such as `2027-03-28T00:59:58Z`.
    pub fn set_clock(&self, time: &str) {
        let offset = time.parse::<jiff::Timestamp>().unwrap().duration_since(jiff::Timestamp::now()).as_secs();
        // Renamed into place, so that the program never reads half of it.
        self.write("clock.new", format!("{offset:+}"));
        std::fs::rename(self.path("clock.new"), self.path(FILE)).unwrap();
    }
}
