//! After a crash, nothing finished is lost or done twice.

use std::time::Duration;

use serde_json::{Value, json};
use terret_test_support::{App, Mock, Reply, call, calls, say, script, wait_until};

use crate::{FAST, WRITABLE, app, assert_mentions};

/// Does as the host advises: after an interruption, it looks before it repeats.
const BOOK: &str = "import datetime
def book(line):
    result = append(path='out/log', line=line, millis=5)
    if not result['ok'] and line not in read_file(path='out/log').get('data', '').split():
        book(line)
echo(value=datetime.datetime.now())
for part in parallel([(increment, {}), (increment, {})]):
    seen = seen + 1
for n in range(3):
    book(f'{seen}-{n}')";

/// Its replies follow from the request alone, so it does not mind being asked again.
fn planner(seed: u64) -> Mock {
    Mock::with(move |request| match request.results().len() {
        0 => calls([("rows", json!({"seed": seed, "bytes": 100_000})), ("increment", json!({}))]),
        2 => script("seen = rows_1[7]['amount']"),
        3 | 4 => script(BOOK),
        _ => script("final_answer([seen, increment()['data'], read_file(path='out/log')['data']])"),
    })
}

fn task(model: &Mock) -> App {
    app(&["kit"], &format!("{FAST}{WRITABLE}")).model(model)
}

/// Makes the store fail at a record, which stops a run just as a crash before that record would.
fn stop_at(app: &App, record: Option<u64>) {
    let trigger = record.map_or("DROP TRIGGER stop".into(), |seq| {
        format!(
            "CREATE TRIGGER stop BEFORE INSERT ON records WHEN NEW.place & 0xffffffff = {seq} BEGIN SELECT RAISE(ABORT, \
            'stopped'); END"
        )
    });
    store(app).execute_batch(&trigger).unwrap();
}

fn store(app: &App) -> rusqlite::Connection {
    if !app.path(".terret/state/store.db").exists() {
        app.terret(&["call", "surroundings"]).exits(0);
    }
    rusqlite::Connection::open(app.path(".terret/state/store.db")).unwrap()
}

pub fn assert_every_call_has_one_result(app: &App) {
    let shown = app.terret(&["show", &app.latest_run(), "--json"]);
    let ids = |kind| {
        let mut ids: Vec<_> = shown.events(kind).iter().map(|event| event["id"].to_string()).collect();
        ids.sort();
        ids
    };
    assert_eq!(ids("tool_call"), ids("tool_result"));
    assert!(ids("tool_call").windows(2).all(|pair| pair[0] != pair[1]));
    assert!(shown.lines().iter().zip(1..).all(|(event, seq)| event["seq"] == seq));
}

fn undisturbed(model: &Mock) -> Value {
    let answer = task(model).ask("go").exits(0).last()["answer"].take();
    assert_eq!((&answer[1], answer[2].as_str().unwrap().lines().count()), (&json!(6), 6));
    answer
}

#[test]
fn a_run_stopped_at_any_record_resumes_to_the_same_answer() {
    let model = planner(fastrand::Rng::with_seed(1).u64(..1000));
    let expected = undisturbed(&model);
    for record in 2.. {
        let app = task(&model);
        stop_at(&app, Some(record));
        if app.ask("go").code == Some(0) {
            return assert!(record > 40, "the run has only {record} records");
        }
        stop_at(&app, None);
        assert_eq!(app.terret(&["resume", "--json"]).exits(0).last()["answer"], expected, "stopped at record {record}");
        assert_every_call_has_one_result(&app);
    }
}

#[test]
fn a_run_killed_at_random_moments_resumes_to_the_same_answer() {
    let model = planner(5);
    let mut random = fastrand::Rng::with_seed(2);
    let expected = undisturbed(&model);
    let mut kills = 0;
    for _ in 0..5 {
        let app = task(&model);
        let mut run = app.spawn(&["run", "go", "--json"]);
        loop {
            let events = random.usize(1..12);
            wait_until("the run gets on", || {
                run.stdout().lines().count() >= events || run.stdout().contains("run_finished")
            });
            std::thread::sleep(Duration::from_micros(random.u64(..5000)));
            run.kill();
            if app.runs()[0]["status"] != "interrupted" {
                break;
            }
            kills += 1;
            run = app.spawn(&["resume", "--json"]);
        }
        assert_eq!(app.terret(&["show", &app.latest_run(), "--json"]).last()["answer"], expected);
        assert_every_call_has_one_result(&app);
    }
    assert!(kills >= 5);
}

#[test]
pub fn a_call_in_flight_is_not_repeated_and_only_one_process_resumes() {
    let model =
        Mock::script([call("append", json!({"path": "out/log", "line": "once", "millis": 3_600_000})), Reply::Hang]);
    let app = task(&model);
    let run = app.spawn(&["run", "go"]);
    wait_until("the call begins", || !app.read("out/log").is_empty());
    run.kill();

    let _first = app.spawn(&["resume"]);
    wait_until("the model is asked again", || model.requests().len() == 2);
    app.terret(&["resume", &app.latest_run()]).exits(1).complains(&["busy"]);
    assert_mentions(
        &model.last().results()[0],
        "\"interrupted\",\"error\":\"The host stopped during this call, so it may have happened",
    );
    assert_eq!(app.read("out/log"), "once\n");
}

#[test]
fn a_replay_that_diverges_fails_and_runs_nothing_else() {
    let model = Mock::script([script("pay(to='a', amount=1)\npay(to='b', amount=1)")]);
    let app = task(&model);
    stop_at(&app, Some(9));
    app.ask("go").exits(1);
    stop_at(&app, None);
    // As if the script's first run had chosen another payee.
    assert_eq!(
        store(&app).execute(
            r#"UPDATE records SET body = replace(body, '"to":"a"', '"to":"z"') WHERE body LIKE '%"to":"a"%'"#,
            []
        ),
        Ok(1)
    );
    assert_mentions(&app.terret(&["resume", "--json"]).exits(0).results()[0]["error"], "diverged");
    assert_eq!(app.read("out/payments"), "a 1\n");
}

#[test]
pub fn a_run_that_failed_on_its_provider_resumes_and_an_answered_one_does_not() {
    let model = Mock::script([call("increment", json!({})), Reply::http(401, json!({})), say("One.")]);
    let app = task(&model);
    app.ask("go").exits(1);
    assert_eq!(app.terret(&["resume"]).exits(0).stdout, "One.\n");
    assert_eq!(model.last().results().len(), 1);
    app.terret(&["resume"]).exits(2).complains(&["no run to resume"]);
    app.terret(&["resume", &app.latest_run()]).exits(2).complains(&["has ended (answered)"]);
}
