//! What plugins add to the start of the process.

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
