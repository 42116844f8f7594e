//! A model server on loopback that answers at once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::Router;
use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::http::{HeaderMap, Method, Response, Uri};
use serde_json::Value;
use tokio::sync::oneshot;

use crate::wires::{self, Turn, list};
use crate::{Reply, say};

/// A request as the mock got it.
#[derive(Clone, Debug)]
pub struct Received {
    pub method: Method,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Value,
    pub text: String,
    pub bytes: usize,
    pub at: Instant,
}

impl Received {
    /// Empty if it was not sent.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn messages(&self) -> &[Value] {
        list(&self.body["messages"])
    }

    /// The envelopes in its tool messages.
    pub fn results(&self) -> Vec<Value> {
        let results = self.messages().iter().filter(|message| message["role"] == "tool");
        results.map(|message| serde_json::from_str(message["content"].as_str().unwrap()).unwrap()).collect()
    }

    /// The first line of its system prompt, which tells one agent from another.
    pub fn instructions(&self) -> &str {
        self.messages()[0]["content"].as_str().unwrap().lines().next().unwrap_or_default()
    }

    /// The newest thing that the user said, without the date that follows a request.
    pub fn request(&self) -> &str {
        let newest = self.messages().iter().rfind(|message| message["role"] == "user");
        without_date(newest.map_or("", |message| message["content"].as_str().unwrap()))
    }

    /// The text of its last message, whoever that is from.
    pub fn last_message(&self) -> String {
        self.messages().last().unwrap()["content"].as_str().unwrap().to_owned()
    }

    /// Whether it ends with a tool's result.
    pub fn follows_call(&self) -> bool {
        self.messages().last().is_some_and(|message| message["role"] == "tool")
    }

    pub fn tool_names(&self) -> Vec<&str> {
        list(&self.body["tools"]).iter().map(|tool| tool["function"]["name"].as_str().unwrap()).collect()
    }

    /// A turn as the bytes of its stream, in this request's format. Any other reply stays as it is.
    pub fn on_the_wire(&self, reply: Reply) -> Reply {
        let turn = match &reply {
            Reply::Broken(text) => Turn { text, calls: &[], cut_off: false, ends: false },
            Reply::Turn { text, calls, cut_off } => Turn { text, calls, cut_off: *cut_off, ends: true },
            _ => return reply,
        };
        let headers = vec![("content-type", "text/event-stream".into())];
        Reply::Raw { status: 200, headers, body: wires::stream(self, &turn) }
    }

    /// Whether any message holds this text.
    pub fn mentions(&self, text: &str) -> bool {
        self.messages().iter().any(|message| message["content"].as_str().is_some_and(|content| content.contains(text)))
    }
}

/// A user's message as it was before the harness added the date.
fn without_date(message: &str) -> &str {
    message.rsplit_once("\n\n(Today is ").map_or(message, |(request, _)| request)
}

pub struct Mock {
    /// Such as `http://127.0.0.1:1234`.
    pub url: String,
    received: Arc<Mutex<Vec<Arc<Received>>>>,
    _stop: oneshot::Sender<()>,
}

impl Mock {
    /// Gives these replies in order, and then says "done".
    pub fn script(replies: impl IntoIterator<Item = Reply>) -> Self {
        let replies = Mutex::new(replies.into_iter().collect::<Vec<_>>().into_iter());
        Self::with(move |_| replies.lock().unwrap().next().unwrap_or_else(|| say("done")))
    }

    /// Gives each agent, known by its instructions, its own replies in order. Then each says "done".
    pub fn team(scripts: impl IntoIterator<Item = (&'static str, Vec<Reply>)>) -> Self {
        let scripts: HashMap<_, _> =
            scripts.into_iter().map(|(agent, replies)| (agent, Mutex::new(replies.into_iter()))).collect();
        Self::with(move |request| {
            scripts
                .get(request.instructions())
                .and_then(|replies| replies.lock().unwrap().next())
                .unwrap_or_else(|| say("done"))
        })
    }

    /// The requests of the agent that has these instructions.
    pub fn requests_of(&self, instructions: &str) -> Vec<Received> {
        self.requests().into_iter().filter(|request| request.instructions() == instructions).collect()
    }

    pub fn with(respond: impl Fn(&Received) -> Reply + Send + Sync + 'static) -> Self {
        let respond = Arc::new(respond);
        let received = Arc::<Mutex<Vec<Arc<Received>>>>::default();
        let log = received.clone();
        let handle = move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let at = Instant::now();
            let bytes = body.len();
            let request = Arc::new(Received {
                method,
                uri,
                headers,
                body: serde_json::from_slice(&body).unwrap_or_default(),
                text: String::from_utf8_lossy(&body).into_owned(),
                bytes,
                at,
            });
            log.lock().unwrap().push(request.clone());
            encode(&request, wires::intercept(&request).unwrap_or_else(|| respond(&request))).await
        };
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let url = format!("http://{}", socket.local_addr().unwrap());
        let (listening, listens) = std::sync::mpsc::channel();
        let (stop, stopped) = oneshot::channel();
        std::thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
                let router = Router::new().fallback(handle).layer(DefaultBodyLimit::disable());
                tokio::spawn(axum::serve(socket.listen(4096).unwrap(), router).into_future());
                listening.send(()).unwrap();
                let _ = stopped.await;
            });
        });
        listens.recv().unwrap();
        Self { url, received, _stop: stop }
    }

    /// Such as `127.0.0.1:1234`.
    pub fn host(&self) -> &str {
        self.url.trim_start_matches("http://")
    }

    pub fn requests(&self) -> Vec<Received> {
        self.received.lock().unwrap().iter().map(|request| Received::clone(request)).collect()
    }

    /// For a long benchmark, whose requests would fill the memory.
    pub fn forget(&self) {
        self.received.lock().unwrap().clear();
    }

    pub fn count(&self) -> usize {
        self.received.lock().unwrap().len()
    }

    pub fn last(&self) -> Received {
        Received::clone(self.received.lock().unwrap().last().expect("the model was never asked"))
    }
}

async fn encode(request: &Received, mut reply: Reply) -> Response<String> {
    loop {
        reply = match reply {
            Reply::Held(gate, reply) => {
                let _ = gate.0.subscribe().wait_for(|is_open| *is_open).await;
                *reply
            }
            Reply::After(delay, reply) => {
                tokio::time::sleep(delay).await;
                *reply
            }
            Reply::Hang => std::future::pending().await,
            Reply::Raw { status, headers, body } => {
                let response =
                    headers.iter().fold(Response::builder(), |response, (name, value)| response.header(*name, value));
                return response.status(status).body(body).unwrap();
            }
            turn => request.on_the_wire(turn),
        };
    }
}
