//! A mock model that answers every harness at once, each in the form that it asks for.

use std::collections::HashMap;
use std::sync::Mutex;

use serde_json::{Value, json};
use terret_test_support::{Mock, Received, Reply, block, call, say, script};

/// Tells the replies that the mock has given from the examples in a prompt.
const MARK: &str = "# measured";

/// A request such as `<task add:20>` is for that many steps, then an answer. Each reply is worked out once, so that the
/// mock takes little of the cores.
pub fn start() -> Mock {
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
            "add" if request.body["tools"].is_array() => call("add", arguments),
            "add" => block(&format!("print(add(a={done}, b=1))  {MARK}")),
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
