//! Erasing a user, and the limits on each.

use serde_json::json;
use terret_test_support::{App, Client, Mock, Postgres, Reply, call, calls, peers, rpc, say, wait_until};

use crate::approvers::{approve, ask, await_end, office};
use crate::assert_mentions;

/// Leaves a user's word in every place that a store has: a finished run, a waiting one, one that goes on, a variable,
/// a file, plugin state, a fact, and a decision that has outlasted its thread.
fn fill(server: &Client, user: &str, word: &str) {
    let client = server.bearing("shop").with("terret-user", user);
    let file =
        json!({"name": format!("{word}.txt"), "data": terret_core::file::encode_base64(word.repeat(9000).as_bytes())});
    let start = json!({"input": word, "variables": {"a": word}, "metadata": {"b": word}, "attachments": [file]});
    client.post("/v1/runs", start).is(200);
    ask(&client, &format!("{word}-waits"));
    let run = ask(&client, &format!("{word}-paid"));
    approve(&server.bearing("mia"), &run, "a1").is(200);
    await_end(&client, &run);
    client.delete(&format!("/v1/threads/{word}-paid")).is(204);
    client.begin(&format!("{word}-hangs"), "busy");
}

fn assert_erases(app: App, stored: impl Fn(&App) -> String) {
    let model = Mock::with(|request| {
        let word = request.request().lines().next().unwrap();
        match word.rsplit('-').next().unwrap() {
            "hangs" => Reply::Hang,
            _ if request.follows_call() => say("Done."),
            "waits" | "paid" => call("pay", json!({"to": word, "amount": 5})),
            _ => calls([("note", json!({"text": word})), ("remember", json!({"fact": word}))]),
        }
    });
    app.write(
        "agent.toml",
        app.read("agent.toml").replace("[plugins.kit]", "[memory]\n[plugins.kit]\nstate = \"user\""),
    );
    let app = app.model(&model);
    let server = app.serve(&[]);
    for (user, word) in [("ingrid", "quokka"), ("oidc:a/b", "narwhal"), ("stays", "axolotl")] {
        fill(&server, user, word);
    }
    assert!(["quokka", "narwhal"].iter().all(|word| stored(&app).contains(word)));

    server.bearing("root").delete("/v1/users/oidc%3Aa%2Fb").is(204);
    app.terret(&["store", "erase", "ingrid"]).exits(2).complains(&["nothing was erased", "--yes"]);
    assert_eq!(app.terret(&["store", "erase", "ingrid", "--yes"]).exits(0).stdout, "erased ingrid, who had 3 runs\n");
    let left = stored(&app);
    for word in ["quokka", "narwhal", "ingrid", "oidc:a/b", "71756f6b6b61"] {
        assert!(!left.contains(word), "{word} is left");
    }
    assert_eq!((app.runs().len(), app.terret(&["approvals", "--decided", "--json"]).lines().len()), (3, 1));
    assert!(left.contains("axolotl"));
}

#[test]
fn nothing_of_an_erased_user_is_left_in_a_sqlite_file() {
    assert_erases(office(""), App::stored_bytes);
}

#[test]
fn nor_in_the_rows_of_postgresql() {
    let Some(postgres) = Postgres::start() else { return };
    let url = postgres.database();
    assert_erases(office("name = \"office\"\n").env("TERRET_STORE", &url), |_| postgres.dump(&url));
}

#[test]
fn a_terminal_asks_before_it_erases() {
    let Some(python) = peers::python() else { return };
    let app = office("");
    app.terret(&["call", "add", r#"{"a": 1, "b": 2}"#, "--user", "leo"]).exits(0);
    for (typed, status, left) in [("n\r", 2, 1), ("y\r", 0, 0)] {
        let screen = app.in_terminal(&python, "store erase leo", "", &[typed]).exits(status).stdout;
        assert_mentions(&screen.into(), "with 1 run");
        assert_eq!(app.runs().len(), left);
    }
}

#[test]
fn a_user_with_too_many_runs_is_refused_and_holds_up_nobody_else() {
    let model = Mock::with(|request| match request.request() {
        "pay" if !request.follows_call() => call("pay", json!({"to": "a", "amount": 5})),
        "hang" => Reply::Hang,
        _ => say("Done."),
    });
    let app = office("").model(&model);
    let server = app.serve(&["--max-user-runs", "1"]);
    let leo = server.bearing("leo");
    let waiting = ask(&leo, "pay");
    let mut hanging = None;
    wait_until("a run that waits has given up its place", || {
        let started = leo.post("/v1/runs", json!({"input": "hang", "wait": false}));
        hanging = (started.status == 202).then(|| crate::serve::path_of(&started.is(202)));
        hanging.is_some()
    });
    let message = json!({"message": {"parts": [{"text": "Hi"}]}});
    let over_a2a = rpc("SendMessage", message);
    for refused in [leo.post("/v1/runs", json!({"input": "Hi"})), leo.post("/a2a", over_a2a)] {
        assert_eq!(refused.headers["retry-after"], "1");
        assert_eq!(refused.is(429)["error"]["code"], "too_many_runs");
    }
    server.bearing("sam").post("/v1/runs", json!({"input": "Hi"})).is(200);
    approve(&server.bearing("mia"), &waiting, "a1").is(200);
    await_end(&leo, &waiting);
    leo.post(&format!("{}/cancel", hanging.unwrap()), json!({})).is(200);
    leo.post("/v1/runs", json!({"input": "Hi"})).is(200);
}

#[test]
fn a_user_who_asks_too_often_is_told_how_long_to_wait() {
    let app = office("");
    let server = app.serve(&["--max-user-requests", "2"]);
    let shop = server.bearing("shop");
    let ask_as = |user: &str| shop.with("terret-user", user).get("/v1/app");
    assert_eq!(["a", "a", "a", "b"].map(|user| ask_as(user).status), [200, 200, 429, 200]);
    let refused = ask_as("a");
    assert!((2..=30).contains(&refused.headers["retry-after"].to_str().unwrap().parse::<u32>().unwrap()));
    assert_eq!(refused.is(429)["error"]["code"], "too_many_requests");
    assert_eq!([shop.get("/v1/app").status, server.get("/healthz").status], [200, 200]);
}

#[test]
fn roles_follow_a_reload_but_a_server_never_opens_to_all_by_one() {
    let app = office("");
    let server = app.serve(&[]);
    let for_leo = server.bearing("shop").with("terret-user", "leo");
    assert_eq!(for_leo.get("/v1/app").is(200)["roles"], json!([]));
    server.bearing("shop").with("terret-user", "").get("/v1/app").is(400);
    app.configure("");
    wait_until("the back end has lost its role", || for_leo.get("/v1/threads").status == 403);

    let app = crate::app(&[], "description = \"old\"\n[auth]\noidc = \"http://127.0.0.1:1\"\naudience = \"a\"");
    let server = app.serve(&[]);
    app.configure("description = \"new\"");
    wait_until("it has reloaded", || server.get("/.well-known/agent-card.json").is(200)["description"] == "new");
    server.get("/v1/app").is(401);
}
