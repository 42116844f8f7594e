//! A program that a test has started, and what it printed.

use std::fs;
use std::io::Write;
use std::process::{Child, Command};

use serde_json::Value;
use tempfile::NamedTempFile;

use crate::wait_until;

/// Killed when dropped, so that a failing test leaves nothing behind.
pub struct Running {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    pub fn start(mut command: Command) -> Self {
        let stdout = NamedTempFile::new().unwrap();
        let stderr = NamedTempFile::new().unwrap();
        let child = command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap()).spawn().unwrap();
        Self { child, stdout, stderr }
    }

    /// Starts a server that prints its address once it listens, and gives that address too.
    pub fn listening(command: Command) -> (Self, String) {
        let mut server = Self::start(command);
        wait_until("it listens", || server.stdout().ends_with('\n') || server.has_ended());
        assert!(!server.has_ended(), "{}", server.stderr());
        let address = server.stdout().trim().to_owned();
        (server, address)
    }

    pub fn stdout(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stdout).unwrap()).into_owned()
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stderr).unwrap()).into_owned()
    }

    /// Types a line, if its standard input is a pipe.
    pub fn send(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// Such as "TERM".
    pub fn signal(&self, name: &str) {
        assert!(Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.id())).status().unwrap().success());
    }

    pub fn interrupt(self) -> Finished {
        self.signal("INT");
        self.finish()
    }

    pub fn kill(mut self) -> Finished {
        self.child.kill().unwrap();
        self.finish()
    }

    pub fn finish(mut self) -> Finished {
        wait_until("the program ends", || self.has_ended());
        let code = self.child.wait().unwrap().code();
        Finished { code, stdout: self.stdout(), stderr: self.stderr() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{:.3000}\n{:.3000}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn complains(self, words: &[&str]) -> Self {
        for word in words {
            assert!(self.stderr.contains(word), "{word:?} is not in:\n{}", self.stderr);
        }
        self
    }

    pub fn lines(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}")))
            .collect()
    }

    #[track_caller]
    pub fn last(&self) -> Value {
        self.lines().pop().unwrap_or_else(|| panic!("nothing was printed:\n{}", self.stderr))
    }

    pub fn events(&self, kind: &str) -> Vec<Value> {
        self.lines().into_iter().filter(|event| event["type"] == kind).collect()
    }

    /// The envelopes of its `tool_result` events, in the order that they came.
    pub fn results(&self) -> Vec<Value> {
        self.events("tool_result").into_iter().map(|mut event| event["result"].take()).collect()
    }

    /// Each result's failure code, or "ok".
    pub fn codes(&self) -> Vec<String> {
        self.results().iter().map(|result| result["code"].as_str().unwrap_or("ok").to_owned()).collect()
    }
}
