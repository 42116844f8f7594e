//! The time of `terret run` at a usual size and at ten times that.

use serde_json::json;
use terret_test_support::{App, Mock, Reply, call, guest, say, script};

fn measure(what: &str, app: App, step: Reply) {
    let model = Mock::with(move |request| if request.follows_call() { say("done") } else { step.clone() });
    let app = app.model(&model);
    assert_eq!(app.terret(&["run", "go", "--json"]).exits(0).codes().last().unwrap(), "ok");
    // A file is trusted by its time once that is two seconds old.
    std::thread::sleep(std::time::Duration::from_secs(2));
    let run = || assert!(app.command(&["run", "go"]).output().unwrap().status.success());
    println!("a run with {what}: {}", crate::summary((0..7).map(|_| crate::timed(run)).collect()));
}

pub fn tools() {
    let each = crate::app(&["kit"], "").terret(&["tools", "--json"]).lines().len();
    for tools in [200_usize, 2000] {
        let plugins = 0..tools.div_ceil(each);
        let app = crate::app(
            &[],
            &String::from_iter(plugins.clone().map(|n| format!("[plugins.p{n}]\nprefix = \"p{n}\"\n"))),
        );
        plugins.for_each(|n| app.write(&format!("plugins/p{n}.wasm"), std::fs::read(guest("kit")).unwrap()));
        // Without the embedding model, the search would be by words alone.
        let app = app.with_model_hub();
        measure(&format!("{tools} tools"), app, call("find_tools", json!({"query": "add two numbers"})));
    }
}

pub fn policies() {
    for policies in [1000, 10_000] {
        let app = crate::app(&["kit"], "");
        (0..policies).for_each(|n| {
            app.policy(&format!("intent_guards/{n}"), &format!("triggers: {{keywords: [topic{n}a, topic{n}b]}}"), "No.")
        });
        measure(&format!("{policies} policy files"), app, call("add", json!({"a": 1, "b": 2})));
    }
}

pub fn result() {
    for megabytes in [1, 10] {
        let code = format!("found = rows(seed=1, bytes={})['data']\nprint(len(found))", megabytes * 1_000_000);
        measure(&format!("a result of {megabytes} MB in a script"), crate::app(&["kit"], ""), script(&code));
    }
}
