//! Scripts run on CPython, with its standard library, and see the same world in every replay.

use serde_json::{Value, json};
use terret_test_support::{App, Mock, peers, script};

use crate::{FAST, WRITABLE, app};

/// Model-written scripts, with a line of `# ---` between them.
const EVERYDAY: &str = include_str!("everyday_scripts.txt");

fn run(app: &App, code: &str) -> Value {
    app.terret_with_input(&["call", "run_python", "-"], json!({"code": code}).to_string().as_bytes()).last()
}

#[test]
fn everyday_scripts_print_what_cpython_prints() {
    let Some(python) = peers::on_path("python3") else { return };
    let app = app(&[], "");
    for code in EVERYDAY.split("# ---\n") {
        let expected = std::process::Command::new(&python).args(["-I", "-X", "utf8", "-c", code]).output().unwrap();
        assert!(expected.status.success(), "{code}\n{}", String::from_utf8_lossy(&expected.stderr));
        assert_eq!(run(&app, code), json!({"ok": true, "data": String::from_utf8(expected.stdout).unwrap()}), "{code}");
    }
}

#[test]
fn time_zones_are_there() {
    let code = "from datetime import datetime\nfrom zoneinfo import ZoneInfo\n\
        print(datetime(2026, 7, 1, 12, tzinfo=ZoneInfo('Europe/Oslo')).astimezone(ZoneInfo('Asia/Tokyo')))";
    assert_eq!(run(&app(&[], ""), code)["data"], "2026-07-01 19:00:00+09:00\n");
}

#[test]
fn a_replay_has_the_same_clock_randomness_and_order_of_sets_and_another_run_does_not() {
    let code = "import os, random, secrets, time, uuid
seen = [random.random(), random.Random().random(), str(uuid.uuid4()), secrets.token_hex(), os.urandom(4).hex(),
        time.time(), time.perf_counter(), list(set('abcdefgh')), id(object())]
pay(to=str(seen), amount=1)
final_answer(seen)";
    let model = Mock::with(move |_| script(code));
    let app = app(&["kit"], &format!("{FAST}{WRITABLE}")).model(&model);
    app.policy("approvals/pay", "required_tools: [pay]", "Pay?");
    let answers = [(); 2].map(|()| {
        app.terret(&["run", "go"]).exits(3);
        app.terret(&["resume", "--approve"]).exits(0).last()
    });
    assert_eq!(app.read("out/payments").lines().count(), 2);
    assert!((0..5).all(|place| answers[0][place] != answers[1][place]), "{answers:?}");
}

#[test]
fn a_script_cannot_go_on_after_its_answer() {
    let model = Mock::script([script("try:\n    final_answer(1)\nexcept BaseException:\n    pay('x', 1)")]);
    let app = app(&["kit"], WRITABLE).model(&model);
    assert_eq!((app.ask("go").exits(0).last()["answer"].take(), app.read("out/payments")), (json!(1), String::new()));
}

#[test]
fn values_that_are_not_json_are_sent_as_their_nearest_json() {
    let code = "import dataclasses, datetime, decimal
@dataclasses.dataclass
class Row:
    day: datetime.date
final_answer([Row(datetime.date(2026, 1, 2)), decimal.Decimal('1.10'), {3: {4}}, 2 ** 70, (n for n in range(2))])";
    let answer = app(&["kit"], "").model(&Mock::script([script(code)])).ask("go").last()["answer"].take();
    assert_eq!(answer, json!([{"day": "2026-01-02"}, 1.1, {"3": [4]}, "1180591620717411303424", [0, 1]]));
}

#[test]
fn the_interpreters_own_memory_is_not_the_scripts() {
    let app = app(&[], "limits.script_memory = \"8MiB\"");
    assert_eq!(run(&app, "len('x' * 1_000_000)")["data"], "1000000");
    assert_eq!(run(&app, "len('x' * 50_000_000)")["code"], "out_of_memory");
}
