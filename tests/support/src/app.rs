//! An app in a temporary folder, and the real program run on it.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

use crate::postgres::SHARED_STORE;
use crate::{Finished, Mock, Running};

/// Long enough for a first compile on a busy machine. It only turns a hang into a failure.
pub(crate) const PATIENCE: Duration = Duration::from_secs(600);

/// A component that `cargo xtask` has built.
pub fn guest(name: &str) -> PathBuf {
    guests().join(format!("{name}.wasm"))
}

fn guests() -> PathBuf {
    std::env::var_os("TERRET_GUESTS").expect("run this through `cargo xtask`, which builds the plugins").into()
}

/// Notes that a test is skipped for want of something, for `cargo xtask test` to count. In CI none may be.
pub fn skip<T>(needs: &str) -> Option<T> {
    assert!(std::env::var_os("CI").is_none(), "it needs {needs}");
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    // Not `eprintln!`, which the test runner would swallow.
    let _ = writeln!(std::io::stderr(), "skipped {test}: it needs {needs}");
    if let Some(list) = std::env::var_os("TERRET_SKIPPED") {
        let mut list = File::options().append(true).open(list).unwrap();
        list.write_all(format!("{test}\t{needs}\n").as_bytes()).unwrap();
    }
    None
}

pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

pub struct App {
    folder: TempDir,
    program: PathBuf,
    env: Vec<(String, String)>,
}

impl App {
    /// `config` follows a line of instructions in `agent.toml`.
    pub fn new(program: impl Into<PathBuf>, plugins: &[&str], config: &str) -> Self {
        let env = SHARED_STORE.with_borrow(|url| url.iter().map(|url| ("TERRET_STORE".into(), url.clone())).collect());
        let app = Self { folder: tempfile::tempdir().unwrap(), program: program.into(), env };
        app.configure(config);
        for name in plugins {
            app.install(name);
        }
        app
    }

    pub fn configure(&self, config: &str) {
        let name = SHARED_STORE.with_borrow(|url| url.as_ref().map(|_| format!("name = {:?}\n", self.folder.path())));
        self.write(
            "agent.toml",
            format!("{}instructions = \"You are under test.\"\n{config}", name.unwrap_or_default()),
        );
    }

    #[must_use]
    pub fn env(mut self, name: &str, value: impl Into<String>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    #[must_use]
    pub fn model(self, mock: &Mock) -> Self {
        self.env("OPENAI_BASE_URL", format!("{}/v1", mock.url)).env("LLM_MODEL", "mock")
    }

    /// Lets the program download embedding models, as the developer's own environment would.
    #[must_use]
    pub fn with_model_hub(mut self) -> Self {
        let is_for_downloads = |name: &str| {
            name.starts_with("HF_") || name.starts_with("SSL_CERT_") || name.to_lowercase().ends_with("_proxy")
        };
        self = self.env("HF_HUB_OFFLINE", "0");
        self.env.extend(std::env::vars().filter(|(name, _)| is_for_downloads(name)));
        self.env("NO_PROXY", "127.0.0.1")
    }

    /// Lets the program find compilers and install toolchains, as the developer's own environment would.
    #[must_use]
    pub fn with_toolchains(mut self) -> Self {
        let is_for_tools = |name: &str| {
            let name = name.to_uppercase();
            ["PATH", "HOME"].contains(&&*name)
                || ["PIP_", "NPM_", "NODE_", "RUSTUP_", "SSL_CERT_", "CARGO_HOME"]
                    .iter()
                    .any(|start| name.starts_with(start))
                || name.ends_with("_PROXY")
        };
        self.env.extend(std::env::vars().filter(|(name, _)| is_for_tools(name)));
        self.env("NO_PROXY", "127.0.0.1")
    }

    /// A source file as `terret build` builds it. Its app outlasts the test, so it is built and compiled
    /// again only when it or its SDK changes.
    pub fn built(&self, file: &str, source: &str) -> Option<PathBuf> {
        crate::peers::on_path(if file.ends_with(".py") { "python3" } else { "npm" })?;
        let folder = self.program.with_file_name("test-builds").join(file);
        fs::create_dir_all(folder.join("plugins")).unwrap();
        let turn = File::create(folder.join("agent.toml")).unwrap();
        turn.lock().unwrap();
        fs::write(folder.join("plugins").join(file), source).unwrap();
        let builder = Self::new(&self.program, &[], "").with_toolchains();
        builder.terret(&["build", "--app", folder.to_str().unwrap()]).exits(0);
        Some(folder.join("plugins").join(file).with_extension("wasm"))
    }

    /// Shared by all tests, so that each component is compiled once.
    pub fn cache(&self) -> PathBuf {
        self.program.with_file_name("test-cache")
    }

    /// Copies a component that `cargo xtask` has built into `plugins/`.
    pub fn install(&self, component: &str) {
        self.install_as(component, component);
    }

    pub fn install_as(&self, component: &str, name: &str) {
        self.write(&format!("plugins/{name}.wasm"), fs::read(guest(component)).unwrap());
    }

    /// Writes `.terret/<name>.md`.
    pub fn policy(&self, name: &str, front_matter: &str, body: &str) {
        self.write(&format!(".terret/{name}.md"), format!("---\n{front_matter}\n---\n{body}"));
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), content).unwrap();
    }

    /// Empty if there is no such file.
    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap_or_default()
    }

    /// All that is in the files of its own store, as text.
    pub fn stored_bytes(&self) -> String {
        let files = self
            .path(".terret/state")
            .read_dir()
            .into_iter()
            .flatten()
            .flat_map(|entry| fs::read(entry.unwrap().path()));
        String::from_utf8_lossy(&files.flatten().collect::<Vec<_>>()).into_owned()
    }

    /// With none of the developer's own variables, so that no test can reach a real provider.
    pub fn beside(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path()).stdin(Stdio::null()).env_clear();
        command.env("TERRET_CACHE", self.cache()).env("HF_HUB_OFFLINE", "1");
        // No server can have this port, so a developer's own Ollama is never found.
        command.env("OLLAMA_HOST", "127.0.0.1:0").envs(self.env.iter().cloned());
        command
    }

    /// For tests in another language, which it tells where the program and the built components are.
    pub fn test_runner(&self, runner: &Path) -> Command {
        let mut command = self.beside(runner);
        command.env("TERRET_PROGRAM", &self.program).env("TERRET_GUESTS", guests());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.beside(&self.program);
        command.args(arguments);
        command
    }

    pub fn spawn(&self, arguments: &[&str]) -> Running {
        Running::start(self.command(arguments))
    }

    pub fn terret(&self, arguments: &[&str]) -> Finished {
        self.spawn(arguments).finish()
    }

    pub fn terret_with_input(&self, arguments: &[&str], input: &[u8]) -> Finished {
        let mut command = self.command(arguments);
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, input).unwrap();
        command.stdin(File::open(&file).unwrap());
        Running::start(command).finish()
    }

    /// Types one text at once, and each answer at a prompt. What it gives as standard output is the screen.
    pub fn in_terminal(&self, python: &Path, command: &str, typed_ahead: &str, answers: &[&str]) -> Finished {
        let mut terminal = self.beside(python);
        terminal.arg(crate::peers::source("terminal.py")).arg(&self.program).args([command, typed_ahead]).args(answers);
        Running::start(terminal).finish()
    }

    /// `terret run --json`, in the thread `t`.
    pub fn ask(&self, request: &str) -> Finished {
        self.terret(&["run", request, "--json", "--thread", "t"])
    }

    /// The envelope that `terret call` prints.
    pub fn call(&self, tool: &str, arguments: Value) -> Value {
        self.terret(&["call", tool, &arguments.to_string(), "--thread", "t"]).last()
    }

    /// As `terret tools` lists them.
    pub fn tool_names(&self) -> Vec<Value> {
        self.terret(&["tools", "--json"]).exits(0).lines().into_iter().map(|mut tool| tool["name"].take()).collect()
    }

    pub fn runs(&self) -> Vec<Value> {
        self.terret(&["runs", "--json"]).lines()
    }

    pub fn latest_run(&self) -> String {
        self.runs()[0]["run"].as_str().unwrap().to_owned()
    }
}
