//! Reminders: set by the model, kept in the store, and fired in their own thread.

use serde_json::{Value, json};
use terret_test_support::{App, Mock, call, say, script, wait_until};

use crate::approvers::office;
use crate::serve::path_of;
use crate::{FAST, app, assert_mentions};

fn with_reminders(model: &Mock) -> App {
    app(&["kit"], &format!("{FAST}reminders = true\n")).model(model)
}

fn listed(app: &App) -> Vec<Value> {
    app.terret(&["reminders", "--json"]).exits(0).lines()
}

#[test]
pub fn a_reminder_outlasts_its_process_and_fires_once_in_its_thread() {
    let remind = |at: &str, prompt: &str| call("remind", json!({"at": at, "prompt": prompt}));
    let model = Mock::script([remind("1s", "Tea is ready."), remind("3d", "Buy more."), say("Set."), say("Tea!")]);
    let app = with_reminders(&model);
    assert_eq!(app.ask("Remind me").exits(0).codes(), ["ok", "ok"]);
    assert!(model.last().mentions("(The time is 20"));
    let [soon, later] = listed(&app).try_into().unwrap();
    assert_eq!((&soon["prompt"], &soon["thread"]), (&json!("Tea is ready."), &json!("t")));

    let hosts = [app.serve(&[]), app.serve(&[])];
    wait_until("it has fired", || listed(&app).len() == 1);
    let run = app.runs().remove(0);
    assert_eq!(hosts[0].events(&path_of(&run)).pop().unwrap()["answer"], "Tea!");
    assert_eq!((&run["thread"], &run["user"], &run["trigger"]["name"]), (&json!("t"), &json!("local"), &soon["id"]));
    assert!(run["started_at"].as_i64() >= soon["at"].as_i64());
    assert!(
        model.last().mentions("Remind me") && model.last().request().starts_with("Tea is ready.\n\nThis is a reminder")
    );

    assert_eq!(app.terret(&["store", "prune", "--older-than", "1ms"]).exits(0).stdout, "deleted 0 threads\n");
    let id = later["id"].as_str().unwrap();
    app.terret(&["reminders", "cancel", id, "--user", "sam"]).exits(2).complains(&["has no reminder"]);
    app.terret(&["reminders", "cancel", id]).exits(0);
    assert_eq!((listed(&app).len(), app.runs().len()), (0, 2));
}

#[test]
pub fn a_reminder_waits_for_a_busy_thread_and_has_no_more_power_than_the_run_that_set_it() {
    let model = Mock::with(|request| match request.request().lines().next().unwrap() {
        _ if request.follows_call() => say("Done."),
        "Later" => script("remind('1s', 'Pay now')\nremind('1s', 'Never')\npay('rent', 1)"),
        _ => call("pay", json!({"to": "later", "amount": 2})),
    });
    let app = office("reminders = true\n[schedules.pulse]\nevery = \"1s\"\nprompt = \"Pulse\"\n").model(&model);
    let server = app.serve(&[]);
    let leo = server.bearing("shop").with("terret-user", "leo");
    let first = leo.post("/v1/runs", json!({"input": "Later", "thread": "t"})).is(200);
    let reminders = || leo.get("/v1/reminders").is(200)["reminders"].take();
    let never = reminders().as_array().unwrap().iter().find(|each| each["prompt"] == "Never").unwrap().clone();
    let is_past = |run: &Value| run["started_at"].as_i64().unwrap() > never["at"].as_i64().unwrap() + 1500;
    wait_until("both are overdue", || app.runs().iter().any(is_past));
    assert_eq!(reminders().as_array().unwrap().len(), 2);
    assert_eq!(server.bearing("sam").get("/v1/reminders").is(200)["reminders"], json!([]));
    leo.delete(&format!("/v1/reminders/{}", never["id"].as_str().unwrap())).is(204);

    server.bearing("mia").post(&format!("{}/approvals/a1", path_of(&first)), json!({"approve": true})).is(200);
    wait_until("it has fired", || reminders() == json!([]));
    let fired = path_of(&leo.get("/v1/runs").is(200)["runs"][0]);
    let events = leo.events(&fired);
    assert_eq!((&events[0]["input"], &events[0]["via"]), (&json!("Pay now"), &json!("shop")));
    server.bearing("shop").post(&format!("{fired}/approvals/a1"), json!({"approve": true})).is(403);
    server.bearing("root").post(&format!("{fired}/cancel"), Value::Null).is(404);
}

#[test]
pub fn a_user_has_at_most_a_hundred_which_go_with_their_thread() {
    let code = "results = [remind('1h', f'marmalade {n}') for n in range(101)]\n\
                cancel_reminder(results[0]['data']['id'])\n\
                final_answer([results[100]['code'], len(list_reminders()['data'])])";
    let model = Mock::script([script(code)]);
    let app = with_reminders(&model);
    assert_eq!(app.ask("go").exits(0).last()["answer"], json!(["too_large", 99]));
    assert_mentions(&app.call("remind", json!({"at": "2020-01-01T00:00:00Z", "prompt": "x"}))["error"], "has passed");
    assert_eq!(app.call("remind", json!({"at": "1h", "prompt": " "}))["code"], "bad_input");
    app.serve(&[]).delete("/v1/threads/t").is(204);
    assert!(listed(&app).is_empty() && !app.stored_bytes().contains("marmalade"));
}

#[test]
pub fn an_admin_lists_and_cancels_those_that_a_schedule_has_set() {
    let model = Mock::script([call("remind", json!({"at": "2h", "prompt": "Again"}))]);
    let app = office("reminders = true\n[schedules.loop]\ncron = \"0 0 29 2 *\"\nprompt = \"Go\"\n").model(&model);
    app.terret(&["schedules", "run", "loop"]).exits(0);
    let path = format!("/v1/reminders/{}", listed(&app)[0]["id"].as_str().unwrap());
    let server = app.serve(&[]);
    assert_eq!(server.bearing("root").get("/v1/reminders").is(200)["reminders"][0]["user"], "trigger:loop");
    server.bearing("mia").delete(&path).is(404);
    server.bearing("root").delete(&path).is(204);
}

#[test]
fn an_app_without_them_is_not_offered_the_tools_or_told_the_time() {
    let model = Mock::script([]);
    app(&[], FAST).model(&model).ask("Hello").exits(0);
    assert!(!model.last().text.contains("remind") && model.last().request() == "Hello");
}
