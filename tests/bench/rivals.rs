//! Terret, CUGA and pydantic-ai on the same work, against one instant mock. `peers/` has the other two's side.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use terret_test_support::{App, Client, Mock, Received, Reply, call, say, script};

use crate::median;

const ROUNDS: usize = 3;
/// Tells the replies that the mock has given from the examples in a prompt.
const MARK: &str = "# measured";

/// A request such as `<task add:20>` is for that many steps, then an answer. Each reply is worked out once, so that the
/// mock takes little of the cores.
fn instant_model() -> Mock {
    let known = Mutex::new(HashMap::new());
    Mock::with(move |request| {
        let (task, _) =
            request.text.split_once("<task ").and_then(|(_, rest)| rest.split_once('>')).unwrap_or(("add:0", ""));
        let is_step = |message: &&Value| {
            message["role"] == "tool"
                || (message["role"] == "assistant"
                    && message["content"].as_str().is_some_and(|text| text.contains(MARK)))
        };
        let done = request.messages().iter().filter(is_step).count();
        let key = (task.to_owned(), done, request.body["stream"] == true, request.body["tools"].is_array());
        known.lock().unwrap().entry(key).or_insert_with(|| request.on_the_wire(respond(request, task, done))).clone()
    })
}

fn respond(request: &Received, task: &str, done: usize) -> Reply {
    let http = |body: Value| Reply::Raw {
        status: 200,
        headers: vec![("content-type", "application/json".into())],
        body: body.to_string(),
    };
    let (kind, steps) = task.split_once(':').map(|(kind, steps)| (kind, steps.parse::<usize>().unwrap())).unwrap();
    let arguments = json!({"a": done, "b": 1});
    let keep = format!("rows_of_{done} = await rows(seed={done}, bytes=20000)");
    if request.body["stream"] == true {
        return match kind {
            _ if done >= steps => say("done"),
            "add" => call("add", arguments),
            _ => script(&format!("{keep}\nprint(len(rows_of_{done}['data']))")),
        };
    }
    let message = match kind {
        _ if done >= steps => json!({"role": "assistant", "content": "done"}),
        _ if request.body["tools"].is_array() => {
            let function = json!({"name": "add", "arguments": arguments.to_string()});
            json!({"role": "assistant", "content": null, "tool_calls": [{"id": format!("c{done}"), "type": "function", "function": function}]})
        }
        "add" => {
            json!({"role": "assistant", "content": format!("```python\nprint(await add(a={done}, b=1))  {MARK}\n```")})
        }
        _ => {
            json!({"role": "assistant", "content": format!("```python\n{keep}\nprint(len(rows_of_{done}))  {MARK}\n```")})
        }
    };
    let reason = if message["tool_calls"].is_array() { "tool_calls" } else { "stop" };
    let usage = json!({"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2});
    let choices = json!([{"index": 0, "message": message, "finish_reason": reason}]);
    http(
        json!({"id": "r", "object": "chat.completion", "created": 1, "model": "mock", "choices": choices, "usage": usage}),
    )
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
    fn command(&self, who: &str, task: &str, runs: usize, at_once: usize) -> Command {
        let request = format!("<task {task}>");
        if who == "Terret" {
            return self.app.command(&["run", &request]);
        }
        let mut driver = self.app.beside(&self.peers.join(who).join("bin/python"));
        driver
            .arg(source(&format!("with_{}.py", who.replace('-', "_"))))
            .args([runs, at_once].map(|count| count.to_string()));
        driver.env("REQUEST", request).env("HOME", self.app.path(""));
        driver
    }

    fn trial(&self, who: &str, task: &str, runs: usize, at_once: usize) -> Trial {
        self.mock.forget();
        let start = Instant::now();
        let output = self.command(who, task, runs, at_once).stderr(Stdio::null()).output().unwrap();
        assert!(output.status.success(), "{who} failed at {task}");
        Trial {
            time: start.elapsed(),
            printed: String::from_utf8_lossy(&output.stdout).into(),
            requests: self.mock.requests(),
        }
    }

    fn runs_a_second(&self, who: &str) -> f64 {
        if who != "Terret" {
            return 100.0
                / self
                    .trial(who, "add:2", 100, 50)
                    .printed
                    .rsplit_once("seconds: ")
                    .unwrap()
                    .1
                    .trim()
                    .parse::<f64>()
                    .unwrap();
        }
        let server = self.app.serve(&[]);
        2500.0 / crate::serve::load_with(&server, "<task add:2>", 50, 50, "answered").as_secs_f64()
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
    fn report(&self, who: &str) -> [f64; 5] {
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
        let mock = instant_model();
        let app = crate::app(&["kit"], "tools = [\"add\", \"rows\"]\n[limits]\nsteps = 300").model(&mock);
        let peers = folder();
        // What the linker has just written is cached in large pieces, which count whole. A user's copy is read from disk.
        let program = env!("CARGO_BIN_EXE_terret");
        let forget = format!("sync {program:?} && dd if={program:?} iflag=nocache count=0 status=none");
        assert!(Command::new("sh").args(["-c", &forget]).status().unwrap().success());
        Self { mock, app, peers }
    }

    /// Takes the last 20 steps of a run of so many.
    fn time_steps(&self, who: &str, steps: usize, into: &mut Steps) {
        let requests = self.trial(who, &format!("add:{steps}"), 1, 1).requests;
        assert_eq!(requests.len(), steps + 1, "{who}");
        into.whole.extend(gaps(&requests[steps - 20..]));
        into.bare.extend(gaps(&self.bare(&requests[steps - 20..])));
    }

    /// The harnesses take turns, so that a machine whose speed drifts treats them alike.
    fn measure<const N: usize>(&self, harnesses: [&str; N]) -> [[f64; 5]; N] {
        let mut all = harnesses.map(|who| {
            // This also warms the caches. pydantic-ai has no scripts.
            let sent = self.trial(who, if who == "pydantic-ai" { "add:0" } else { "rows:20" }, 1, 1).requests;
            let bytes_sent = if sent.len() > 1 { sent.iter().map(|request| request.bytes).sum() } else { 0 };
            let megabytes = crate::peak_memory(&self.command(who, "add:1", 1, 1));
            (who, Samples { megabytes, bytes_sent, ..Samples::default() })
        });
        let mut late = Steps::default();
        for _ in 0..ROUNDS {
            for (who, samples) in &mut all {
                for _ in 0..if *who == "Terret" { 8 } else { 1 } {
                    samples.starts.push(self.trial(who, "add:1", 1, 1).time);
                    self.time_steps(who, 20, &mut samples.steps);
                }
                samples.runs.push(Duration::from_secs_f64(1.0 / self.runs_a_second(who)));
            }
            self.time_steps("Terret", 200, &mut late);
        }
        late.report("Terret: a step near the 200th");
        all.map(|(who, samples)| samples.report(who))
    }
}

/// Terret's side alone, for tuning.
pub fn alone() {
    Contest::new().measure(["Terret"]);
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
    let contest = Contest::new();
    install(&["cuga", "pydantic-ai"]);
    let [ours, cuga, pydantic] = contest.measure(["Terret", "cuga", "pydantic-ai"]);
    for (place, what) in ["start", "step", "runs", "memory", "bytes"].into_iter().enumerate() {
        let ratios = [cuga, pydantic].into_iter().filter(|theirs| theirs[place] > 0.0);
        println!("{what}:{}", String::from_iter(ratios.map(|theirs| format!(" {:.1}×", theirs[place] / ours[place]))));
    }
}
