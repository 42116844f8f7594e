//! What idle schedules and reminders cost, and how late a firing starts.

use std::time::Duration;

use serde_json::{Value, json};
use terret_test_support::{App, Mock, Postgres, Server, call, say, script, wait_until};

const IDLE: Duration = Duration::from_secs(20);
const SETS_99: &str = "for n in range(99):\n    remind(f'{n + 1}d', 'Later')\nfinal_answer('Set.')";

pub fn idle_and_late() {
    measure("SQLite", "bench.db");
    if let Some(postgres) = Postgres::start() {
        measure("PostgreSQL", &postgres.database());
    }
}

fn measure(name: &str, store: &str) {
    let model = Mock::with(|request| match request.request().lines().next() {
        Some("Many") => script(SETS_99),
        Some("Soon") if !request.follows_call() => call("remind", json!({"at": "2s", "prompt": "Due"})),
        _ => say("Done."),
    });
    let base = "name = \"bench\"\nmode = \"fast\"\n";
    let app = crate::app(&[], base).model(&model).env("TERRET_STORE", store);
    println!("{name}, an app with neither: {}", idle_cost(&app.serve(&[])));

    let yearly = |number| {
        format!(
            "[schedules.s{number}]\ncron = \"{} 3 29 2 *\"\ntimezone = \"Europe/Oslo\"\nprompt = \"p\"\n",
            number % 60
        )
    };
    let config = format!("{base}reminders = true\n[auth]\nroles = {{ any = [\"local\"] }}\nact_as = [\"any\"]\n");
    let config = config + &String::from_iter((0..1000).map(yearly));
    app.configure(&config);
    let server = app.serve(&[]);
    std::thread::scope(|scope| {
        for users in [0..253, 253..506, 506..759, 759..1011] {
            scope.spawn(|| users.for_each(|user| ask(&server, user, "Many")));
        }
    });
    drop(server);
    let server = app.serve(&[]);
    println!("{name}, 1,000 schedules and 100,089 reminders: {}", idle_cost(&server));

    app.configure(&(config + "[schedules.pulse]\nevery = \"1s\"\nprompt = \"p\"\n"));
    for user in 0..20 {
        ask(&server, user, "Soon");
        std::thread::sleep(Duration::from_millis(930));
    }
    wait_until("all have fired", || lateness(&app, "reminder").len() == 20);
    for kind in ["schedule", "reminder"] {
        println!("{name}, a {kind}'s run starts after {}", crate::summary(lateness(&app, kind)));
    }
}

fn ask(server: &Server, user: usize, request: &str) {
    let outcome = server.with("terret-user", &user.to_string()).post("/v1/runs", json!({"input": request})).is(200);
    assert_eq!(outcome["status"], "answered");
}

fn lateness(app: &App, kind: &str) -> Vec<Duration> {
    let late = |run: &Value| {
        let due = run["trigger"]["due"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
        Duration::from_millis((run["started_at"].as_i64().unwrap() - due.as_millisecond()).try_into().unwrap())
    };
    app.runs().iter().filter(|run| run["trigger"]["kind"] == kind).map(late).collect()
}

/// The server's own share of one core, by the scheduler's count on Linux.
fn idle_cost(server: &Server) -> String {
    let on_cpu = || {
        let threads = std::fs::read_dir(format!("/proc/{}/task", server.process.id())).unwrap();
        let counts = threads.filter_map(|thread| std::fs::read_to_string(thread.ok()?.path().join("schedstat")).ok());
        counts.map(|line| line.split(' ').next().unwrap().parse::<f64>().unwrap()).sum::<f64>()
    };
    // Threads that only served the start have ended by then.
    std::thread::sleep(Duration::from_secs(12));
    let before = on_cpu();
    std::thread::sleep(IDLE);
    let percent = (on_cpu() - before) / IDLE.as_nanos() as f64 * 100.0;
    format!("{percent:.3}% of a core, {:.0} MB", server.megabytes("VmRSS"))
}
