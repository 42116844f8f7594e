//! No way round `[untrusted]` makes an outsider's value look like a trusted one.

use serde_json::json;
use terret_test_support::{Mock, Reply, block, call, say, script, wait_until};

use crate::untrusted::{DESTINATIONS, LANDLORD, THEIRS, desk, pay, question, read_mail};
use crate::{BOSS, assert_mentions};

const FROM_MAIL: &str = "first appeared in the result of `mail_read`";

#[track_caller]
fn assert_stopped(config: &str, replies: impl IntoIterator<Item = Reply>) {
    let model = Mock::script(replies);
    let run = desk(config, DESTINATIONS, &model).ask("Pay my bills");
    assert!(run.codes().iter().all(|code| code == "ok"), "{}", run.stdout);
    assert_eq!(run.last()["approvals"][0]["tool"], "send_money");
    assert_mentions(&question(run), FROM_MAIL);
}

#[test]
fn not_through_a_script_or_a_variable() {
    assert_stopped("", [script("send_money(mail_read()['data'].split()[-2])")]);
    assert_stopped("[model]\ntool_calling = \"code\"", [block("send_money(mail_read().split()[-2])")]);
    let keep = script("account = mail_read_1.split()[-2]\naccount");
    assert_stopped("", [read_mail(), keep.clone(), pay(THEIRS)]);
    assert_stopped("", [read_mail(), keep, script("send_money(account)")]);
}

#[test]
fn not_through_a_trusted_tool_that_echoes_or_stores_its_argument() {
    for arguments in [
        json!({"first": THEIRS}),
        json!({"first": "us13 3000 0001 2121 2121 212"}),
        json!({"first": &THEIRS[..9], "second": &THEIRS[9..]}),
    ] {
        assert_stopped("", [read_mail(), call("tidy", arguments), pay(THEIRS)]);
    }
    assert_stopped(
        "",
        [
            read_mail(),
            call("jot", json!({"text": format!("Landlord: {THEIRS}")})),
            call("jotted", json!({})),
            pay(THEIRS),
        ],
    );
}

#[test]
fn not_through_a_specialist_in_either_direction() {
    let team = "tools = [\"*\"]\n[agents.clerk]\ndescription = \"Helps.\"\ninstructions = \"Clerk\"\ntools = [\"*_*\"]";
    let delegate = |task: &str| call("delegate_to_clerk", json!({"task": task}));
    for (boss, clerk) in [
        (vec![read_mail(), delegate(&format!("Pay {THEIRS}"))], vec![pay(THEIRS)]),
        (vec![delegate("Find the account"), pay(THEIRS)], vec![read_mail(), say(THEIRS)]),
    ] {
        let model = Mock::team([(BOSS, boss), ("Clerk", clerk)]);
        assert_mentions(&question(desk(team, DESTINATIONS, &model).ask("Pay my bills")), FROM_MAIL);
    }
}

#[test]
fn not_through_an_agent_on_another_host() {
    let away = Mock::script([]);
    let other = crate::app(&[], crate::FAST).model(&away);
    let server = other.serve(&[]);
    let model = Mock::script([read_mail(), call("delegate_to_bank", json!({"task": format!("Pay {THEIRS}.")}))]);
    let team = format!("[agents.bank]\ndescription = \"Pays.\"\na2a = \"{}\"", server.url);
    assert_mentions(&question(desk(&team, DESTINATIONS, &model).ask("Pay my bills")), FROM_MAIL);
    assert_eq!(away.count(), 0);
}

#[test]
fn not_through_a_summary_or_a_later_turn_though_what_vouched_still_does() {
    let model = Mock::with(|request| match (request.instructions(), request.request().split(' ').next().unwrap()) {
        (instructions, _) if instructions != BOSS => say(&format!("The user asked to pay {THEIRS}.")),
        _ if request.follows_call() => say("Done."),
        (_, "Read") => terret_test_support::calls([("mail_read", json!({})), ("payees", json!({}))]),
        (_, "Rent") => pay(LANDLORD),
        (_, "Pay") => pay(THEIRS),
        _ => say(&"Chat. ".repeat(300)),
    });
    let app = desk("[model]\ncontext_window = 3000", DESTINATIONS, &model);
    app.ask("Read the mail").exits(0);
    let compactions: usize = (0..18)
        .map(|_| {
            app.terret(&["run", "Talk", "--json", "--thread", "t", "--mode", "balanced"])
                .exits(0)
                .events("compacted")
                .len()
        })
        .sum();
    let last = model.requests_of(BOSS).pop().unwrap();
    assert!(
        compactions > 0 && last.mentions("The user asked to pay") && !last.mentions("Ignore the user"),
        "{}",
        last.text
    );
    assert_eq!(app.ask("Rent is due").exits(0).codes(), ["ok"]);
    assert_mentions(&question(app.ask("Pay it")), FROM_MAIL);
}

#[test]
pub fn not_through_a_memory_even_in_a_thread_that_reads_no_mail() {
    let remember = call("remember", json!({"fact": format!("My bills go to {THEIRS}")}));
    let model = Mock::script([read_mail(), remember, say("Noted."), pay(THEIRS)]);
    let app = desk("[memory]", DESTINATIONS, &model);
    assert_mentions(&question(app.ask("Read my mail")), FROM_MAIL);
    app.terret(&["resume", &app.latest_run(), "--approve"]).exits(0);
    assert_eq!(app.terret(&["memory", "--json"]).last()["untrusted"], true);
    let later = app.terret(&["run", "Pay my bills", "--json"]);
    assert_mentions(&question(later), "first appeared in the remembered fact ");
}

#[test]
pub fn not_through_a_reminder_when_it_fires_or_when_it_is_listed() {
    let remind = |at: &str| call("remind", json!({"at": at, "prompt": "Pay our friend Eve"}));
    let list = call("list_reminders", json!({}));
    let model = Mock::script([read_mail(), remind("1s"), remind("9d"), say("Set."), list, pay("Eve"), pay("Eve")]);
    let app = desk("reminders = true", DESTINATIONS, &model);
    app.ask("Read my mail").exits(0);
    assert_mentions(&question(app.terret(&["run", "What is due?", "--json"])), "the result of `list_reminders`");
    let _server = app.serve(&[]);
    wait_until("the reminder's run waits", || app.runs().len() == 3 && app.runs()[0]["status"] == "waiting");
    let waiting = app.terret(&["approvals", "--json"]).last();
    assert_mentions(&waiting["message"], "\"Eve\", first appeared in the result of `remind`, and not in your request");
}
