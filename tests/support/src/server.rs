//! `terret serve`, and a client of it.

use std::io::{BufRead, BufReader, Lines};

use reqwest::blocking::{RequestBuilder, Response};
use serde_json::Value;

use crate::{App, Running, wait_until};

pub struct Server {
    pub process: Running,
    pub client: Client,
}

impl App {
    /// On a free port of loopback.
    pub fn serve(&self, arguments: &[&str]) -> Server {
        Server::start(self.command(&[&["serve", "--listen", "127.0.0.1:0"], arguments].concat()))
    }
}

impl Server {
    /// The command must end in `terret serve`.
    pub fn start(command: std::process::Command) -> Self {
        let mut process = Running::start(command);
        let url =
            |process: &Running| Some(process.stderr().split_once("listening on ")?.1.split_once('\n')?.0.to_owned());
        wait_until("the server listens", || url(&process).is_some() || process.has_ended());
        let url = url(&process).unwrap_or_else(|| panic!("{}", process.stderr()));
        Self { process, client: Client::new(&url) }
    }

    /// A line of the process's status on Linux, such as `VmHWM`, in MB.
    pub fn megabytes(&self, key: &str) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap();
        let line = status.lines().find(|line| line.starts_with(key)).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6
    }
}

impl std::ops::Deref for Server {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

/// A JSON-RPC request, as A2A and MCP take it.
pub fn rpc(method: &str, params: Value) -> Value {
    serde_json::json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

#[derive(Clone)]
pub struct Client {
    pub url: String,
    http: reqwest::blocking::Client,
    headers: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: reqwest::header::HeaderMap,
    pub text: String,
}

impl Client {
    pub fn new(url: &str) -> Self {
        terret_net::prepare_tls();
        let http = reqwest::blocking::Client::builder().no_proxy().tls_certs_only([]).timeout(crate::app::PATIENCE);
        Self { url: url.into(), http: http.build().unwrap(), headers: Vec::new() }
    }

    /// With no work of its own on the body or the reply.
    pub fn post_text(&self, path: &str, body: String) -> Answer {
        Answer::of(self.request("POST", path, &Value::Null).body(body)).unwrap()
    }

    #[must_use]
    pub fn with(&self, header: &str, value: &str) -> Self {
        Self { headers: [&self.headers[..], &[(header.into(), value.into())]].concat(), ..self.clone() }
    }

    #[must_use]
    pub fn bearing(&self, token: &str) -> Self {
        self.with("authorization", &format!("Bearer {token}"))
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send("GET", path, &Value::Null).unwrap()
    }

    pub fn post(&self, path: &str, body: Value) -> Answer {
        self.send("POST", path, &body).unwrap()
    }

    pub fn delete(&self, path: &str) -> Answer {
        self.send("DELETE", path, &Value::Null).unwrap()
    }

    /// A null body is left out. `None` if the connection fails.
    pub fn send(&self, method: &str, path: &str, body: &Value) -> Option<Answer> {
        Answer::of(self.request(method, path, body))
    }

    /// A POST if there is a body.
    pub fn stream(&self, path: &str, body: Value) -> Events {
        let request = self.request(if body.is_null() { "GET" } else { "POST" }, path, &body);
        let response = request.header("accept", "text/event-stream").send().unwrap();
        assert_eq!(response.status(), 200, "{:?}", response.text());
        Events(BufReader::new(response).lines())
    }

    /// Starts a run without waiting, and gives its path.
    pub fn begin(&self, input: &str, thread: &str) -> String {
        let started =
            self.post("/v1/runs", serde_json::json!({"input": input, "thread": thread, "wait": false})).is(202);
        format!("/v1/runs/{}", started["run"].as_str().unwrap())
    }

    /// All the events of the run at a path, until it ends or pauses.
    pub fn events(&self, run: &str) -> Vec<Value> {
        self.stream(&format!("{run}/events"), Value::Null).collect()
    }

    fn request(&self, method: &str, path: &str, body: &Value) -> RequestBuilder {
        let request = self.http.request(method.parse().unwrap(), format!("{}{path}", self.url));
        let request =
            self.headers.iter().fold(request, |request, (name, value)| request.header(name, value.as_bytes()));
        if body.is_null() { request } else { request.header("content-type", "application/json").body(body.to_string()) }
    }
}

impl Answer {
    fn of(request: RequestBuilder) -> Option<Self> {
        let response = request.send().ok()?;
        Some(Self {
            status: response.status().into(),
            headers: response.headers().clone(),
            text: response.text().ok()?,
        })
    }

    /// Its JSON, if it has that status.
    #[track_caller]
    pub fn is(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{:.2000}", self.text);
        serde_json::from_str(&self.text).unwrap_or(self.text.into())
    }
}

/// The data of server-sent events, as they come.
pub struct Events(Lines<BufReader<Response>>);

impl Iterator for Events {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        self.0.by_ref().map_while(Result::ok).find_map(|line| serde_json::from_str(line.strip_prefix("data:")?).ok())
    }
}
