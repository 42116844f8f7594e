//! What both stores must do alike, and moving from one to the other.

use std::sync::Arc;

use serde_json::json;
use terret_core::ids::RunId;
use terret_core::state::{StateChange, StateKey};
use terret_core::store::{Append, Opening, Store, StoreError, ThreadKey};
use terret_store::{PostgresStore, SqliteStore};
use terret_test_support::{App, Mock, Postgres, Running, call, calls, peers, script};

use crate::{FAST, WRITABLE, app};

#[test]
fn what_holds_on_sqlite_holds_on_postgresql() {
    let Some(postgres) = Postgres::start() else { return };
    for test in [
        crate::runs::a_thread_continues_across_commands_and_shares_nothing_with_another,
        crate::runs::a_running_thread_is_busy_until_another_process_cancels_its_run,
        crate::runs::a_killed_run_is_interrupted_and_its_thread_goes_on,
        crate::crashes::a_call_in_flight_is_not_repeated_and_only_one_process_resumes,
        crate::crashes::a_run_that_failed_on_its_provider_resumes_and_an_answered_one_does_not,
        crate::approvals::every_approval_is_listed_and_each_can_be_decided_alone,
        crate::custom_policies::the_spending_cap_holds_under_ten_payments_at_once,
        crate::sandbox::ten_parallel_increments_count_ten_and_a_failed_one_does_not_count,
        crate::sandbox::ten_processes_share_a_new_store_and_the_state_of_an_app,
        crate::sandbox::json_at_the_nesting_limit_can_be_stored_and_read_back,
        crate::serve::a_run_outlives_its_client_and_one_that_reconnects_misses_nothing,
        crate::serve::a_post_that_is_retried_with_its_key_runs_once_even_at_once_or_after_a_restart,
        crate::serve::an_approval_outlasts_kill_9_and_its_call_runs_once_though_approvals_race,
        crate::serve::sigterm_drains_and_what_is_left_resumes_at_the_next_start,
        crate::serve::a_thread_is_listed_read_and_deleted_without_a_trace,
        crate::serve_access::one_user_cannot_reach_anothers_thread_by_any_route,
        crate::teams::a_megabyte_passes_between_specialists_exactly_and_enters_no_prompt,
        crate::questions::over_http_it_outlasts_kill_9_and_is_answered_once,
        crate::documents::over_http_a_file_comes_with_an_answer_outlasts_kill_9_and_goes_with_its_thread,
        crate::images::a_tools_files_are_downloaded_by_their_owner_alone_and_go_with_their_thread,
        crate::approvers::an_approver_sees_only_the_call_and_their_decision_is_kept_when_its_thread_is_deleted,
        crate::approvers::the_queue_comes_in_pages_and_holds_only_what_its_reader_may_decide,
        crate::approvers::of_deciders_who_race_on_two_hosts_one_wins_and_it_is_never_the_requester,
        crate::approvers::an_approval_expires_though_the_host_that_asked_has_died,
        crate::citations::only_what_a_search_in_the_thread_returned_is_cited,
        crate::memory::a_fact_follows_its_users_later_requests_and_nobody_elses,
        crate::memory::the_nearest_facts_are_recalled_and_each_is_embedded_once_for_each_embedder,
        crate::memory::a_fact_is_kept_once_and_one_that_is_only_alike_is_pointed_out,
        crate::schedules::a_schedule_skips_while_its_thread_is_busy_and_never_answers_its_question,
        crate::schedules::an_admin_fires_a_schedule_and_decides_its_approval_unless_that_names_other_approvers,
        crate::webhooks::a_repeat_gets_its_run_at_once_and_another_delivery_gets_409_on_a_busy_thread,
        crate::reminders::a_reminder_outlasts_its_process_and_fires_once_in_its_thread,
        crate::reminders::a_reminder_waits_for_a_busy_thread_and_has_no_more_power_than_the_run_that_set_it,
        crate::reminders::an_admin_lists_and_cancels_those_that_a_schedule_has_set,
        crate::reminders::a_user_has_at_most_a_hundred_which_go_with_their_thread,
        crate::notifications::one_for_a_waiting_run_links_to_its_approval_and_is_sent_after_a_crash,
        crate::notifications::one_that_finally_fails_is_shown_and_can_be_sent_again_and_holds_up_no_other_target,
        crate::untrusted::the_approval_says_where_the_value_first_appeared_and_one_approval_runs_one_call,
        crate::laundering::not_through_a_memory_even_in_a_thread_that_reads_no_mail,
        crate::laundering::not_through_a_reminder_when_it_fires_or_when_it_is_listed,
        crate::threads::threads_are_searched_and_renamed_and_a_blocked_request_is_no_title,
        crate::threads::approvers_see_who_decided_and_a_late_one_is_told_so,
        old_threads_are_pruned_unless_a_run_in_them_has_yet_to_end,
    ] {
        postgres.stands_in(test);
    }
}

fn record(seq: u64) -> Append {
    let opens = (seq == 1).then(|| Opening { direct: false, input: "h\0i".into(), started_at: 0, trigger: None });
    Append { run: RunId::new("r"), seq, record: seq.to_string(), opens, ..Append::default() }
}

/// Two openings of one store, as two hosts would have.
async fn fences(first: Arc<dyn Store>, second: Arc<dyn Store>) {
    let thread = ThreadKey { owner: "user".into(), id: "t".into() };
    let mut old = first.claim(&thread).await.unwrap();
    first.append(&old, vec![record(1)]).await.unwrap();
    assert!(matches!(first.append(&old, vec![record(3)]).await, Err(StoreError::Superseded)));
    assert!(matches!(first.claim(&thread).await, Err(StoreError::Busy)));
    assert!(matches!(second.claim(&thread).await, Err(StoreError::Busy)));

    old.hold = Box::new(());
    let new = loop {
        match second.claim(&thread).await {
            Err(StoreError::Busy) => tokio::task::yield_now().await,
            claim => break claim.unwrap(),
        }
    };
    assert!(matches!(first.append(&old, vec![record(2)]).await, Err(StoreError::Superseded)));
    let key = StateKey { plugin: "p".into(), owner: None, thread: None };
    let odd = format!("\0{}", String::from_iter((0..9000).map(|n| n.to_string())));
    let lease = second.clone().lock_state(key.clone()).await.unwrap();
    let state = Some(StateChange { lease, writes: [(odd.clone(), Some("1".into()))].into() });
    second.append(&new, vec![Append { state, ..record(2) }]).await.unwrap();
    assert_eq!(first.records(&RunId::new("r"), 0).await.unwrap(), ["1", "2"]);
    assert_eq!(first.lock_state(key).await.unwrap().entries, [(odd, "1".into())].into());
}

#[tokio::test]
async fn checkpoints_beside_the_appends_lose_nothing_and_keep_nothing_that_was_deleted() {
    let app = crate::app(&[], "");
    let store = terret_store::SqliteStore::open(&app.path(".terret/state/store.db")).unwrap();
    let claim = store.claim(&ThreadKey::default()).await.unwrap();
    let texts: Vec<_> = (1..=4500).map(|seq| format!("private {seq}")).collect();
    for (text, seq) in texts.iter().zip(1..) {
        store.append(&claim, vec![Append { record: text.clone(), ..record(seq) }]).await.unwrap();
    }
    assert_eq!(store.records(&RunId::new("r"), 0).await.unwrap(), texts);
    // The last append has just set a checkpoint going.
    store.delete(&claim).await.unwrap();
    assert!(!app.stored_bytes().contains("private"));
}

#[tokio::test]
async fn an_append_needs_the_next_number_and_the_current_claim_in_either_store() {
    let folder = tempfile::tempdir().unwrap();
    let open = || Arc::new(SqliteStore::open(&folder.path().join("store.db")).unwrap());
    fences(open(), open()).await;
    let Some(postgres) = Postgres::start() else { return };
    let url = postgres.database();
    let open = async || Arc::new(PostgresStore::open(&url, "app").await.unwrap());
    fences(open().await, open().await).await;

    // A host that lost its lock while it was paused must not write over what another has written since.
    let store = open().await;
    let key = StateKey { plugin: "p".into(), owner: None, thread: None };
    let claim = store.claim(&ThreadKey { owner: "user".into(), id: "other".into() }).await.unwrap();
    let lease = store.clone().lock_state(key).await.unwrap();
    postgres.sql(&url, "UPDATE terret.states SET version = version + 1");
    let stale = Append {
        run: RunId::new("s"),
        state: Some(StateChange { lease, writes: [("k".into(), Some("2".into()))].into() }),
        ..record(1)
    };
    assert!(matches!(store.append(&claim, vec![stale]).await, Err(StoreError::Superseded)));
}

/// Its notifications stay in the outbox.
const UNHEARD: &str = "[notify.nobody]\nurl = \"${UNSET}\"\non = [\"waiting\"]";

fn named(name: &str, model: &Mock) -> App {
    let app = app(&["kit"], &format!("name = {name:?}\n{FAST}{WRITABLE}")).model(model);
    app.policy("approvals/pay", "required_tools: [pay]", "");
    app
}

#[test]
fn old_threads_are_pruned_unless_a_run_in_them_has_yet_to_end() {
    let model = Mock::script([
        call("note", json!({"text": "marmalade"})),
        terret_test_support::say("done"),
        call("pay", json!({"to": "a", "amount": 1})),
    ]);
    let app = app(&["kit"], FAST).model(&model);
    app.policy("approvals/pay", "required_tools: [pay]", "");
    app.ask("marmalade").exits(0);
    app.terret(&["run", "pay"]).exits(3);
    assert_eq!(app.terret(&["store", "prune", "--older-than", "1h"]).exits(0).stdout, "deleted 0 threads\n");
    assert_eq!(app.terret(&["store", "prune", "--older-than", "1ms"]).exits(0).stdout, "deleted 1 thread\n");
    assert!(app.runs().len() == 1 && !app.stored_bytes().contains("marmalade"));
    assert_eq!(app.call("note", json!({"text": "new"}))["data"], json!(["new"]));
}

#[test]
fn a_history_is_copied_whole_shares_its_database_and_leaves_nothing_when_it_is_deleted() {
    let Some(postgres) = Postgres::start() else { return };
    let keep = calls([("note", json!({"text": "marma\0lade"})), ("rows", json!({"seed": 1, "bytes": 2_000_000}))]);
    let model = Mock::script([
        keep,
        call("pay", json!({"to": "a", "amount": 1})),
        script("final_answer([len(rows_1), note(text='z')['data']])"),
    ]);
    let url = postgres.database();
    let app = named("one", &model);
    app.write("agent.toml", format!("reminders = true\n{}\n[memory]\n{UNHEARD}", app.read("agent.toml")));
    app.terret(&["call", "remind", r#"{"at": "9d", "prompt": "marmalade"}"#, "--thread", "t"]).exits(0);
    app.terret(&["call", "remember", r#"{"fact": "Likes tea"}"#, "--thread", "t"]).exits(0);
    app.ask("marmalade").exits(3);
    let facts = |app: &App| ["memory", "reminders", "notifications"].map(|list| app.terret(&[list, "--json"]).last());
    let seen = |app: &App| (app.runs(), app.terret(&["show", &app.latest_run(), "--json"]).lines(), facts(app));
    let before = seen(&app);
    let copy = ["store", "copy", ".terret/state/store.db", &url];
    assert!(app.terret(&copy).exits(0).stdout.starts_with("copied 3 runs"));
    app.terret(&copy).exits(1).complains(&["nothing was copied"]);
    let app = app.env("TERRET_STORE", &url);
    assert_eq!(seen(&app), before);
    assert_eq!(app.terret(&["resume", "--approve"]).exits(0).last(), json!([10_000, ["marma\0lade", "z"]]));

    let other = named("two", &model).env("TERRET_STORE", &url);
    assert_eq!((other.runs().len(), &other.call("note", json!({"text": "own"}))["data"]), (0, &json!(["own"])));
    app.serve(&[]).delete("/v1/threads/t").is(204);
    let left = "SELECT DISTINCT app FROM (SELECT app FROM terret.blobs UNION SELECT app FROM terret.states UNION \
        SELECT app FROM terret.runs) AS rows";
    assert!(postgres.sql(&url, left) == "two" && !postgres.dump(&url).contains("marma"));
    other.configure("");
    other.terret(&["runs"]).exits(2).complains(&["needs a name"]);
}

#[test]
fn a_database_from_a_newer_terret_is_refused_untouched_and_no_error_shows_a_password() {
    let Some(postgres) = Postgres::start() else { return };
    let url = postgres.database();
    let app = app(&["kit"], "name = \"one\"").env("TERRET_STORE", url.replace("terret@", "terret:hunter2@"));
    app.call("add", json!({"a": 1, "b": 1}));
    postgres.sql(&url, "UPDATE terret.format SET version = 99");
    let before = postgres.dump(&url);
    let refused = app.terret(&["call", "add", "{}"]).exits(1).complains(&["a newer Terret wrote it", "Upgrade"]);
    assert!(postgres.dump(&url) == before && !refused.stderr.contains("hunter2"));
    postgres.crash();
    assert!(
        !app.terret(&["runs"]).exits(1).complains(&["cannot reach the store at 127.0.0.1"]).stderr.contains("hunter2")
    );
}

#[test]
fn sslmode_means_what_it_does_to_libpq() {
    let Some((postgres, python)) = Postgres::start().zip(peers::python()) else { return };
    let url = postgres.database();
    let runs = |query: &str| app(&[], "name = \"one\"").env("TERRET_STORE", format!("{url}?{query}")).terret(&["runs"]);
    runs("sslmode=require").exits(1).complains(&["TLS"]);
    let files = app(&[], "");
    let mut issue = files.beside(&python);
    issue.args(["-m", "trustme", "--identities", "127.0.0.1"]);
    Running::start(issue).finish().exits(0);
    postgres.keep("server.crt", &files.path("server.pem"));
    postgres.keep("server.key", &files.path("server.key"));
    files.write("hba", "hostssl all all 127.0.0.1/32 trust");
    postgres.keep("pg_hba.conf", &files.path("hba"));
    postgres.configure("ssl = on");
    postgres.crash();
    postgres.resume();
    runs("sslmode=disable").exits(1).complains(&["no encryption"]);
    runs("sslmode=verify-full").exits(1).complains(&["certificate"]);
    for query in
        ["", "sslmode=require", &format!("sslmode=verify-full&sslrootcert={}", files.path("client.pem").display())]
    {
        runs(query).exits(0);
    }
    runs("sslrootcert=system").exits(1).complains(&["not trusted", "`sslrootcert`"]);
    let by_another_name = |mode: &str| {
        let url = format!("{url}?sslmode={mode}&sslrootcert={}", files.path("client.pem").display());
        app(&[], "name = \"one\"").env("TERRET_STORE", url.replace("127.0.0.1", "localhost")).terret(&["runs"])
    };
    by_another_name("verify-full").exits(1).complains(&["not valid for name"]);
    by_another_name("verify-ca").exits(0);

    let Some(()) = crate::connections::self_signed(&files, "terret", &[]) else { return };
    let path = |file: &str| files.path(file).display().to_string();
    runs(&format!("sslmode=verify-ca&sslrootcert={}", path("terret.pem"))).exits(1).complains(&["not trusted"]);
    postgres.keep("users.crt", &files.path("terret.pem"));
    files.write("hba", "hostssl all all 127.0.0.1/32 cert");
    postgres.keep("pg_hba.conf", &files.path("hba"));
    postgres.configure("ssl_ca_file = 'users.crt'");
    postgres.crash();
    postgres.resume();
    runs("").exits(1).complains(&["client certificate"]);
    runs(&format!("sslcert={}", path("terret.pem"))).exits(1).complains(&["`sslkey`"]);
    runs(&format!("sslcert={}&sslkey={}", path("terret.pem"), path("terret.key"))).exits(0);
}

#[test]
fn pgbouncer_works_with_whole_sessions_and_is_refused_where_it_shares_them() {
    let Some(postgres) = Postgres::start() else { return };
    for (settings, works) in [
        ("pool_mode = session", true),
        ("pool_mode = transaction", false),
        ("pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 4", false),
    ] {
        let Some((url, _pooler)) = postgres.behind_pgbouncer(settings) else { return };
        let model = Mock::script([]);
        let app = app(&[], "name = \"one\"").env("TERRET_STORE", url).model(&model);
        for _ in 0..2 {
            match works {
                true => app.ask("go").exits(0),
                false => app.ask("go").exits(1).complains(&["transaction mode", "pool_mode = session"]),
            };
        }
    }
}
