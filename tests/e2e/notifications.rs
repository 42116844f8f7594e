//! Notifications: what they say, and that none is lost.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};

use serde_json::{Map, Value, json};
use terret_test_support::{App, Mock, Reply, call, calls, say, wait_until};

use crate::serve::path_of;
use crate::webhooks::{SECRET, standard_webhooks};
use crate::{FAST, WRITABLE, app, assert_mentions};

/// It answers with whatever status the test has last set.
fn receiver(status: u16) -> (Mock, Arc<AtomicU16>) {
    let status = Arc::new(AtomicU16::new(status));
    let current = status.clone();
    (Mock::with(move |_| Reply::http(current.load(Ordering::Relaxed), Value::Null)), status)
}

fn outbox(app: &App) -> Vec<Value> {
    app.terret(&["notifications", "--json"]).exits(0).lines()
}

#[test]
fn the_official_library_verifies_one_and_the_models_words_in_it_mention_nobody() {
    let answer = "<!channel> & @here, see <https://example.com|this>";
    let model = Mock::script([say(answer)]);
    let (team, _) = receiver(200);
    let tables = format!(
        "[schedules.digest]\nevery = \"9d\"\nprompt = \"Sum up\"\nnotify = [\"team\"]\n\
         [notify.team]\nurl = \"{}/hook\"\nsecret = \"{SECRET}\"",
        team.url
    );
    let app = app(&[], &format!("{FAST}{tables}")).model(&model);
    let finished = app.terret(&["schedules", "run", "digest", "--json"]).exits(0).last();
    app.ask("No table hears of this").exits(0);
    assert_eq!((team.count(), outbox(&app).len()), (1, 0));

    let sent = team.last();
    let headers = Map::from_iter(sent.headers.keys().map(|name| (name.to_string(), sent.header(name.as_str()).into())));
    let Some(body) = standard_webhooks(&app, SECRET, &json!({"body": sent.text, "headers": headers})) else { return };
    for key in ["type", "run", "status", "answer", "usage"] {
        assert_eq!(body[key], finished[key]);
    }
    let words = "&lt;!channel&gt; &amp; @\u{200b}here, see &lt;https://example.com|this&gt;";
    assert_mentions(&body["text"], &format!("agent: schedule:digest has answered\n{words}\nhttp://"));
}

#[test]
pub fn one_for_a_waiting_run_links_to_its_approval_and_is_sent_after_a_crash() {
    let pay = |to: &str| ("pay", json!({"to": to, "amount": 1}));
    let model = Mock::script([calls([pay("<!everyone>"), pay("b")])]);
    let (team, status) = receiver(503);
    let table = format!("[notify.team]\nurl = \"{}\"\non = [\"waiting\", \"cancelled\"]\n", team.url);
    let app = app(&["kit"], &format!("{FAST}public_url = \"https://agent.example.com/desk\"\n{table}{WRITABLE}"));
    let app = app.model(&model);
    app.policy("approvals/pay", "required_tools: [pay]", "Pay?");
    let server = app.serve(&[]);
    let run = server.post("/v1/runs", json!({"input": "Pay"})).is(200);
    wait_until("an attempt has failed", || outbox(&app).iter().any(|waiting| waiting["error"].is_string()));
    // It pauses again for the other, which is no news.
    server.post(&format!("{}/approvals/a1", path_of(&run)), json!({"approve": false})).is(200);
    server.post(&format!("{}/cancel", path_of(&run)), Value::Null).is(200);
    server.process.kill();
    assert_eq!(outbox(&app).len(), 2);

    let refused = team.requests();
    team.forget();
    status.store(200, Ordering::Relaxed);
    let _server = app.serve(&[]);
    wait_until("both are delivered", || outbox(&app).is_empty());
    let waiting = team.requests().into_iter().find(|sent| sent.body["status"] == "waiting").unwrap();
    assert_eq!(waiting.header("webhook-id"), refused[0].header("webhook-id"));
    assert_eq!([&refused[0], &waiting].map(|sent| sent.text.contains("(Settled since.)")), [false, true]);
    let link = format!("https://agent.example.com/desk/#run={}&approval=a1", run["run"].as_str().unwrap());
    assert_eq!((&waiting.body["link"], &waiting.body["approvals"]), (&json!(link), &run["approvals"]));
    assert_mentions(&waiting.body["text"], "waits for approval\nPay? pay {\"to\":\"&lt;!everyone&gt;\"");
    assert!(team.requests().iter().any(|sent| sent.body["status"] == "cancelled"));
}

#[test]
pub fn one_that_finally_fails_is_shown_and_can_be_sent_again_and_holds_up_no_other_target() {
    let model = Mock::script([call("remind", json!({"at": "1s", "prompt": "Tea"}))]);
    let (team, status) = receiver(500);
    let (gone, _) = receiver(410);
    let silent = Mock::with(|_| Reply::Hang);
    let table = |name: &str, url: &str, keys: &str| format!("[notify.{name}]\nurl = \"{url}/hunter2\"\n{keys}\n");
    let tables = table("a-silent", &silent.url, "on = [\"answered\"]")
        + &table("gone", &gone.url, "reminders = true")
        + &table("team", &team.url, "reminders = true\ngive_up_after = \"4s\"");
    let app = app(&[], &format!("{FAST}reminders = true\n{tables}")).model(&model);
    let server = app.serve(&[]);
    server.post("/v1/runs", json!({"input": "Remind me"})).is(200);
    let failed = || Vec::from_iter(outbox(&app).into_iter().filter(|each| each["next_attempt_at"].is_null()));
    wait_until("both have failed for good", || failed().len() == 2);
    assert_eq!(gone.count(), 1);
    assert!((2..=4).contains(&team.count()), "it backs off");
    let shown =
        app.terret(&["notifications"]).stdout + &server.get("/v1/notifications").text + &server.process.stderr();
    for words in ["team  failed, after", "it answered 500", "[notify.team] was never told of run_"] {
        assert!(shown.contains(words), "{words} is not in {shown}");
    }
    assert!(!shown.contains("hunter2"));

    status.store(204, Ordering::Relaxed);
    assert!(app.terret(&["notifications", "retry"]).exits(0).stdout.starts_with("queued 2 notifications"));
    wait_until("it is delivered", || outbox(&app).iter().all(|left| left["target"] != "team"));
    assert_eq!(team.last().body["trigger"]["kind"], "reminder");
    wait_until("the other has failed again", || failed().len() == 1);
    assert_eq!(app.terret(&["notifications", "clear"]).exits(0).stdout, "removed 1 notification\n");
    app.terret(&["store", "erase", "local", "--yes"]).exits(0);
    assert_eq!(outbox(&app).len(), 0);
}
