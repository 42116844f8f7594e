//! What a mock model is to answer, in no provider's format. All of it is model-written.

use serde_json::Value;

#[derive(Clone, Debug)]
pub enum Reply {
    Turn {
        text: String,
        calls: Vec<(String, String)>,
        cut_off: bool,
    },
    /// The start of a turn, after which the stream just ends.
    Broken(String),
    /// These exact bytes, whatever the wire.
    Raw {
        status: u16,
        headers: Vec<(&'static str, String)>,
        body: String,
    },
    /// That reply, once the test lets it go.
    Held(Gate, Box<Reply>),
    /// That reply, after this long.
    After(std::time::Duration, Box<Reply>),
    /// No response, ever.
    Hang,
}

/// Holds replies back until it is opened.
#[derive(Clone, Debug, Default)]
pub struct Gate(pub(crate) tokio::sync::watch::Sender<bool>);

impl Gate {
    pub fn hold(&self, reply: Reply) -> Reply {
        Reply::Held(self.clone(), reply.into())
    }

    pub fn open(&self) {
        self.0.send_replace(true);
    }
}

pub fn say(text: &str) -> Reply {
    Reply::Turn { text: text.into(), calls: Vec::new(), cut_off: false }
}

pub fn call(tool: &str, arguments: Value) -> Reply {
    calls([(tool, arguments)])
}

pub fn script(code: &str) -> Reply {
    call("run_python", serde_json::json!({"code": code}))
}

/// A reply of the code protocol.
pub fn block(code: &str) -> Reply {
    say(&format!("```python\n{code}\n```"))
}

/// Arguments that are a string are sent as that text, so that they can be malformed.
pub fn calls<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> Reply {
    let as_text = |arguments: Value| arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
    let calls = calls.into_iter().map(|(tool, arguments)| (tool.to_owned(), as_text(arguments))).collect();
    Reply::Turn { text: String::new(), calls, cut_off: false }
}

impl Reply {
    pub fn http(status: u16, body: Value) -> Self {
        Self::Raw { status, headers: vec![("retry-after-ms", "1".into())], body: body.to_string() }
    }

    /// Server-sent events with these payloads.
    pub fn events(payloads: &[Value]) -> Self {
        Self::Raw {
            status: 200,
            headers: Vec::new(),
            body: payloads.iter().map(|data| format!("data: {data}\n\n")).collect(),
        }
    }

    /// The same turn, ended by the limit on output tokens.
    pub fn cut_off(mut self) -> Self {
        if let Self::Turn { cut_off, .. } = &mut self {
            *cut_off = true;
        }
        self
    }
}

/// A text in two parts, as a stream would bring it.
pub(crate) fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}
