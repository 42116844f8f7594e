//! What plugins and APIs add to the start of the process.

use serde_json::{Value, json};
use terret_test_support::{Mock, guest};

/// Each is a component of its own, with a dozen tools.
pub fn with_fifty_plugins() {
    let none = crate::app(&[], "");
    let fifty = crate::app(&[], &String::from_iter((0..50).map(|n| format!("[plugins.p{n}]\nprefix = \"p{n}\"\n"))));
    for number in 0..50 {
        let custom_section = vec![0, 3, 1, b'n', number];
        fifty
            .write(&format!("plugins/p{number}.wasm"), [std::fs::read(guest("kit")).unwrap(), custom_section].concat());
    }
    // A file is trusted by its time once that is two seconds old.
    std::thread::sleep(std::time::Duration::from_secs(2));
    let model = Mock::script([]);
    for (name, app) in [("no plugins", none.model(&model)), ("50 plugins", fifty.model(&model))] {
        app.terret(&["run", "Warm the cache."]).exits(0);
        let run = || assert!(app.command(&["run", "Hello."]).output().unwrap().status.success());
        println!("start to answer, {name}: {}", crate::summary((0..50).map(|_| crate::timed(run)).collect()));
    }
}

/// `TERRET_BENCH_OPENAPI` names a description. Without it, one of 1,000 operations is made up.
pub fn with_a_large_api() {
    let description = match std::env::var_os("TERRET_BENCH_OPENAPI") {
        Some(file) => std::fs::read(file).unwrap(),
        None => made_up_description(1000).to_string().into(),
    };
    let none = crate::app(&[], "");
    let large = crate::app(&[], "[openapi.api]\nspec = \"api.json\"\nbase_url = \"http://127.0.0.1:0\"");
    large.write("api.json", description);
    let model = Mock::script([]);
    for (name, app) in [("no API", none.model(&model)), ("a large API", large.model(&model))] {
        let run = || assert!(app.command(&["run", "Hello."]).output().unwrap().status.success());
        let first = crate::timed(run);
        println!("start to answer, {name}: {}", crate::summary((0..50).map(|_| crate::timed(run)).collect()));
        let peak = crate::peak_memory(&app.command(&["run", "Hello."]));
        println!(
            "  {first:.0?} the first time; a peak of {peak:.0} MB; a first request of {} bytes",
            model.last().bytes
        );
    }
}

pub fn made_up_description(operations: usize) -> Value {
    let field =
        |number| (format!("field_{number}"), json!({"type": "string", "description": "Some words. ".repeat(5)}));
    let schema = json!({"type": "object", "properties": Value::from_iter((0..20).map(field))});
    let body = json!({"content": {"application/json": {"schema": schema}}});
    let operation = json!({"put": {"summary": "Saves a thing.", "requestBody": body, "responses": {"200": body}}});
    let paths = (0..operations).map(|number| (format!("/things{number}/{{id}}"), operation.clone()));
    json!({"openapi": "3.1.0", "paths": Value::from_iter(paths)})
}
