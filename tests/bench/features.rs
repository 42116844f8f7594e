//! Each feature at a usual size and at ten times that, to show any whose cost grows faster than its input.

use std::time::Duration;

use serde_json::{Value, json};
use terret_test_support::{App, Mock, Reply, block, call, say, script, wait_until};

use crate::{median, timed};

const FAST: &str = "mode = \"fast\"\n";
const TIMES: usize = 5;
const MANY_STEPS: &str = "[limits]\nsteps = 1000\ntool_calls = 10000\n";

/// Gives the milliseconds that a feature takes at a size.
type Measure = fn(usize) -> f64;

pub fn at_ten_times() {
    let features: [(&str, usize, Measure); _] = [
        ("blocks of the code protocol in a run", 20, blocks),
        ("Python plugins that run from source", 5, drop_ins),
        ("operations of an API", 500, operations),
        ("documents in a folder", 200, documents),
        ("remembered facts", 100, facts),
        ("rows of an attached CSV file", 5000, attached_rows),
        ("objects in a typed answer", 1000, typed_answer),
        ("untrusted results before a guarded call", 50, untrusted_results),
        ("questions in a run", 10, questions),
        ("approvals in a run", 10, approvals),
        ("webhooks that are each notified", 100, webhooks),
        ("test cases", 10, cases),
    ];
    for (what, usual, measure) in features {
        let [small, large] = [usual, usual * 10].map(measure);
        println!("{usual} or {} {what}: {small:.0} ms, {large:.0} ms, {:.1}×", usual * 10, large / small);
    }
}

/// In milliseconds, with warm caches.
fn median_of(work: impl Fn()) -> f64 {
    work();
    // A file is trusted by its time once that is two seconds old.
    std::thread::sleep(Duration::from_secs(2));
    work();
    median((0..TIMES).map(|_| timed(&work)).collect())
}

fn time_command(app: &App, arguments: &[&str]) -> f64 {
    median_of(|| {
        let output = app.command(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    })
}

/// A run in which the model takes this one step, which must succeed, and then answers.
fn time_step(app: App, step: Reply, options: &[&str]) -> f64 {
    let model = Mock::with(move |request| match request.results().last() {
        Some(result) if result["ok"] == true => say("done"),
        Some(failure) => Reply::http(400, failure.clone()),
        None => step.clone(),
    });
    time_command(&app.model(&model), &[&["run", "Pay Acme."], options].concat())
}

fn blocks(count: usize) -> f64 {
    let model = Mock::with(move |request| match request.text.matches("# measured").count() {
        done if done < count => block(&format!("print(add(a={done}, b=1))  # measured")),
        _ => say("done"),
    });
    let app = crate::app(&["kit"], &format!("{FAST}{MANY_STEPS}[model]\ntool_calling = \"code\""));
    time_command(&app.model(&model), &["run", "go"])
}

fn drop_ins(count: usize) -> f64 {
    let app = crate::app(&[], FAST);
    for n in 0..count {
        let source =
            format!("from terret import tool\n@tool\ndef number_{n}() -> int:\n    'A number.'\n    return {n}");
        app.write(&format!("plugins/p{n}.py"), source);
    }
    time_step(app, call("number_0", json!({})), &[])
}

fn operations(count: usize) -> f64 {
    let app = crate::app(&["kit"], "[openapi.api]\nspec = \"api.json\"\nbase_url = \"http://127.0.0.1:0\"");
    app.write("api.json", crate::start::made_up_description(count).to_string());
    time_step(app, call("add", json!({"a": 1, "b": 2})), &[])
}

fn documents(count: usize) -> f64 {
    let app = crate::app(&[], "[documents.notes]\nfolder = \"notes\"").with_model_hub();
    (0..count)
        .for_each(|n| app.write(&format!("notes/{n}.md"), format!("Parcel {n} left the depot on day {}.", n % 30)));
    time_step(app, call("search_documents", json!({"query": "When did parcel 7 leave?"})), &[])
}

fn facts(count: usize) -> f64 {
    let remembering = Mock::script([script(&format!("for n in range({count}): remember(fact=f'Owns parcel {{n}}')"))]);
    let app = crate::app(&["kit"], &format!("{FAST}{MANY_STEPS}[memory]")).with_model_hub().model(&remembering);
    app.terret(&["run", "Remember."]).exits(0);
    assert_eq!(app.terret(&["memory", "--json"]).lines().len(), count);
    time_step(app, call("add", json!({"a": 1, "b": 2})), &[])
}

fn attached_rows(count: usize) -> f64 {
    let app = crate::app(&[], FAST);
    let rows = (0..count).map(|n| format!("{n},Customer {n},2026-03-01,{}.50\n", n % 900));
    app.write("sales.csv", format!("id,customer,day,amount\n{}", String::from_iter(rows)));
    time_step(app, script("print(sum(row['amount'] for row in sales))"), &["--attach", "sales.csv"])
}

fn typed_answer(count: usize) -> f64 {
    let app = crate::app(&[], FAST);
    let row = json!({"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]});
    app.write("rows.json", json!({"type": "array", "items": row}).to_string());
    let answer = script(&format!("final_answer([{{'id': n}} for n in range({count})])"));
    time_step(app, answer, &["--schema", "rows.json"])
}

fn untrusted_results(count: usize) -> f64 {
    let guard = "[untrusted]\ntools = [\"rows\"]\nask = \"destinations\"";
    let app = crate::app(&["kit"], &format!("{FAST}{guard}\n[plugins.kit]\nwrite = [\"out\"]"));
    let code = format!("for n in range({count}): rows(seed=n, bytes=2000)\nassert pay(to='Acme', amount=1)['ok']");
    time_step(app, script(&code), &[])
}

fn questions(count: usize) -> f64 {
    let app = crate::app(&[], &format!("{FAST}ask_user = true\n{MANY_STEPS}"));
    time_waits(app, count, call("ask_user", json!({"question": "Which?"})), "questions", json!({"answer": "That."}))
}

fn approvals(count: usize) -> f64 {
    let app = crate::app(&["kit"], &format!("{FAST}{MANY_STEPS}"));
    app.policy("approvals/add", "required_tools: [add]", "");
    time_waits(app, count, call("add", json!({"a": 1, "b": 2})), "approvals", json!({"approve": true}))
}

/// A served run that waits so many times. `kind` names both the list in its outcome and the route for a reply.
fn time_waits(app: App, count: usize, step: Reply, kind: &str, reply: Value) -> f64 {
    let model = Mock::with(move |request| if request.results().len() < count { step.clone() } else { say("done") });
    let app = app.model(&model);
    let server = app.serve(&[]);
    median_of(|| {
        let mut outcome = server.post("/v1/runs", json!({"input": "go"})).is(200);
        for _ in 0..count {
            let run = outcome["run"].as_str().unwrap();
            let id = outcome[kind][0]["id"].as_str().unwrap();
            outcome = server.post(&format!("/v1/runs/{run}/{kind}/{id}"), reply.clone()).is(200);
        }
        assert_eq!(outcome["status"], "answered");
    })
}

/// From the first delivery until the last notification has arrived.
fn webhooks(count: usize) -> f64 {
    let model = Mock::script([]);
    let receiver = Mock::with(|_| Reply::http(200, json!({})));
    let webhook = "scheme = \"bearer\"\nsecret = \"shared-secret\"\nprompt = \"Check it.\"\nnotify = [\"team\"]";
    let config = format!("{FAST}[webhooks.orders]\n{webhook}\n[notify.team]\nurl = {:?}", receiver.url);
    let app = crate::app(&[], &config).model(&model);
    let server = app.serve(&[]);
    let sender = server.bearing("shared-secret");
    median_of(|| {
        receiver.forget();
        (0..count).for_each(|n| drop(sender.post("/v1/webhooks/orders", json!({"order": n})).is(202)));
        wait_until("all are notified", || receiver.count() >= count);
    })
}

fn cases(count: usize) -> f64 {
    let app = crate::app(&["kit"], FAST);
    let replies = json!([{"calls": [{"name": "add", "arguments": {"a": 1, "b": 2}}]}, {"text": "3"}]);
    app.write("tests/sum.replies.json", json!({"version": 1, "replies": replies}).to_string());
    let case = "version = 1\nrequest = \"Add.\"\nrecording = \"sum.replies.json\"\nexpect.answer = \"3\"";
    (0..count).for_each(|n| app.write(&format!("tests/{n}.toml"), case));
    time_command(&app, &["test"])
}
