//! Terret, CUGA, pydantic-ai and Rig on the same work, against one instant mock. `peers/` has the others' side.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use terret_test_support::{App, Client, Mock, Received};

use crate::{in_library, instant_model, median};

const ROUNDS: usize = 3;
const AT_ONCE: usize = 50;
const RIG: &str = "rig/release/with-rig";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Harness {
    /// The command, and for runs at once, its server.
    Terret,
    /// The same, under the code protocol.
    TerretWithCode,
    /// In a program's own process, as the peers are.
    TerretLibrary,
    Cuga,
    PydanticAi,
    Rig,
}

impl Harness {
    /// These take seconds to start, and so are measured less often.
    fn is_python(self) -> bool {
        matches!(self, Self::Cuga | Self::PydanticAi)
    }
}

struct Contest {
    mock: Mock,
    app: App,
    peers: PathBuf,
}

/// What one process did.
struct Trial {
    time: Duration,
    printed: String,
    requests: Vec<Received>,
}

impl Contest {
    fn command(&self, who: Harness, task: &str, runs: usize, at_once: usize) -> Command {
        let request = format!("<task {task}>");
        let python = |folder: &str, driver: &str| (self.peers.join(folder).join("bin/python"), Some(source(driver)));
        let (program, first_argument) = match who {
            Harness::Terret => return self.app.command(&["run", &request]),
            Harness::TerretWithCode => {
                let mut command = self.app.command(&["run", &request]);
                command.env("LLM_TOOL_CALLING", "code");
                return command;
            }
            Harness::TerretLibrary => (std::env::current_exe().unwrap(), Some(in_library::FLAG.into())),
            Harness::Cuga => python("cuga", "with_cuga.py"),
            Harness::PydanticAi => python("pydantic-ai", "with_pydantic_ai.py"),
            Harness::Rig => (self.peers.join(RIG), None),
        };
        let mut driver = self.app.beside(&program);
        driver.args(first_argument).args([runs, at_once].map(|count| count.to_string()));
        driver.env("REQUEST", request).env("HOME", self.app.path("")).env("OPENAI_API_KEY", "mock");
        driver
    }

    fn trial(&self, who: Harness, task: &str, runs: usize, at_once: usize) -> Trial {
        self.mock.forget();
        let start = Instant::now();
        let output = self.command(who, task, runs, at_once).stderr(Stdio::null()).output().unwrap();
        assert!(output.status.success(), "{who:?} failed at {task}");
        Trial {
            time: start.elapsed(),
            printed: String::from_utf8_lossy(&output.stdout).into(),
            requests: self.mock.requests(),
        }
    }

    /// The whole time of many runs of two calls each, over their number.
    fn time_of_one_among_many(&self, who: Harness) -> Duration {
        let runs = if who.is_python() { 100 } else { 2500 };
        let whole = if who == Harness::Terret {
            crate::serve::load_with(&self.app.serve(&[]), "<task add:2>", AT_ONCE, runs / AT_ONCE, "answered")
        } else {
            let printed = self.trial(who, "add:2", runs, AT_ONCE).printed;
            Duration::from_secs_f64(printed.rsplit_once("seconds: ").unwrap().1.trim().parse().unwrap())
        };
        whole / runs as u32
    }

    /// The same requests again, from a client that does nothing else.
    fn bare(&self, requests: &[Received]) -> Vec<Received> {
        let client = Client::new(&self.mock.url);
        self.mock.forget();
        for request in requests {
            client.post_text(request.uri.path(), request.text.clone());
        }
        self.mock.requests()
    }
}

fn source(name: &str) -> PathBuf {
    Path::new("../../tests/bench/peers").join(name).canonicalize().unwrap()
}

fn gaps(requests: &[Received]) -> Vec<Duration> {
    requests.windows(2).map(|pair| pair[1].at - pair[0].at).collect()
}

/// What one harness did, with an entry for each time that it was measured.
#[derive(Default)]
struct Samples {
    starts: Vec<Duration>,
    steps: Steps,
    /// The time of one run among many.
    runs: Vec<Duration>,
    megabytes: f64,
    bytes_sent: usize,
}

/// The gaps between a run's requests, and between the same requests from a bare client.
#[derive(Default)]
struct Steps {
    whole: Vec<Duration>,
    bare: Vec<Duration>,
}

impl Steps {
    /// The harness's own time in milliseconds, which it also prints.
    fn report(&self, what: &str) -> f64 {
        let whole = median(self.whole.clone());
        let bare = median(self.bare.clone());
        println!("{what} {:.2} ms, or {:.1} bare round trips of {bare:.2} ms", whole - bare, whole / bare - 1.0);
        whole - bare
    }
}

impl Samples {
    /// Prints its figures, and gives them so that less is better.
    fn report(&self, who: Harness) -> [f64; 5] {
        let who = format!("{who:?}");
        let start = median(self.starts.clone());
        let run = median(self.runs.clone());
        let kilobytes = self.bytes_sent / 1000;
        println!(
            "{who}: start to answer {start:.1} ms, peak {:.1} MB, {:.1} runs a second",
            self.megabytes,
            1000.0 / run
        );
        if kilobytes > 0 {
            println!("{who}: {kilobytes} KB sent for 20 scripts");
        }
        [start, self.steps.report(&format!("{who}: a step")), run, self.megabytes, kilobytes as f64]
    }
}

impl Contest {
    fn new() -> Self {
        let mock = instant_model::start();
        let app = crate::app(&["kit"], "tools = [\"add\", \"rows\"]\n[limits]\nsteps = 300").model(&mock);
        forget_cached_pages(Path::new(env!("CARGO_BIN_EXE_terret")));
        Self { mock, app, peers: folder() }
    }

    /// Takes the last 20 steps of a run of so many.
    fn time_steps(&self, who: Harness, steps: usize, into: &mut Steps) {
        let requests = self.trial(who, &format!("add:{steps}"), 1, 1).requests;
        assert_eq!(requests.len(), steps + 1, "{who:?}");
        into.whole.extend(gaps(&requests[steps - 20..]));
        into.bare.extend(gaps(&self.bare(&requests[steps - 20..])));
    }

    /// The harnesses take turns, so that a machine whose speed drifts treats them alike.
    fn measure<const N: usize>(&self, harnesses: [Harness; N]) -> [[f64; 5]; N] {
        let mut all = harnesses.map(|who| {
            // This also warms the caches.
            let has_scripts = matches!(who, Harness::Terret | Harness::Cuga);
            let sent = self.trial(who, if has_scripts { "rows:20" } else { "add:1" }, 1, 1).requests;
            let bytes_sent = if has_scripts { sent.iter().map(|request| request.bytes).sum() } else { 0 };
            let megabytes = crate::peak_memory(&self.command(who, "add:1", 1, 1));
            (who, Samples { megabytes, bytes_sent, ..Samples::default() })
        });
        let mut late = Steps::default();
        let mut blocks = Steps::default();
        let mut in_library = Vec::new();
        for _ in 0..ROUNDS {
            for (who, samples) in &mut all {
                for _ in 0..if who.is_python() { 1 } else { 8 } {
                    samples.starts.push(self.trial(*who, "add:1", 1, 1).time);
                    self.time_steps(*who, 20, &mut samples.steps);
                }
                samples.runs.push(self.time_of_one_among_many(*who));
            }
            self.time_steps(Harness::Terret, 200, &mut late);
            self.time_steps(Harness::TerretWithCode, 20, &mut blocks);
            in_library.push(self.time_of_one_among_many(Harness::TerretLibrary));
        }
        late.report("Terret: a step near the 200th");
        blocks.report("Terret: a step of the code protocol");
        println!("Terret: {:.1} runs a second in the library", 1000.0 / median(in_library));
        all.map(|(who, samples)| samples.report(who))
    }
}

/// What the linker has just written is cached in large pieces, which count whole. A user's copy is read from disk.
fn forget_cached_pages(program: &Path) {
    let forget = "sync \"$0\" && dd if=\"$0\" iflag=nocache count=0 status=none";
    assert!(Command::new("sh").args(["-c", forget]).arg(program).status().unwrap().success());
}

/// Terret's side alone, for tuning.
pub fn alone() {
    Contest::new().measure([Harness::Terret]);
}

/// Where the peers are installed.
fn folder() -> PathBuf {
    Path::new(env!("CARGO_BIN_EXE_terret")).ancestors().nth(2).unwrap().join("rivals")
}

/// Gives their folder.
pub fn install(peers: &[&str]) -> PathBuf {
    assert!(Command::new("sh").arg(source("install.sh")).arg(folder()).args(peers).status().unwrap().success());
    folder()
}

pub fn compare() {
    let peers = install(&["cuga", "pydantic-ai", "rig"]);
    forget_cached_pages(&peers.join(RIG));
    let [ours, theirs @ ..] =
        Contest::new().measure([Harness::Terret, Harness::Cuga, Harness::PydanticAi, Harness::Rig]);
    for (place, what) in ["start", "step", "runs", "memory", "bytes"].into_iter().enumerate() {
        let measured = theirs.iter().filter(|figures| figures[place] > 0.0);
        let ratios = measured.map(|figures| format!(" {:.2}×", figures[place] / ours[place]));
        println!("{what}:{}", String::from_iter(ratios));
    }
}
