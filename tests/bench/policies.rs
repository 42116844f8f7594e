//! What matching a request against 1,000 policies costs, once the app is loaded.

use std::time::Instant;

use serde_json::{Value, json};

const REQUEST: &str = "Could you move my dentist appointment to Friday afternoon next week?";

pub fn matching() {
    let by_keyword = |n: u32| json!({"keywords": (0..5).map(|k| format!("topic{n}x{k}")).collect::<Value>()});
    let by_meaning =
        |n: u32| json!({"natural_language": (["cancel", "track", "change"].map(|verb| format!("{verb} order {n}")))});
    for (kind, triggers) in [("keyword", &by_keyword as &dyn Fn(u32) -> Value), ("meaning", &by_meaning)] {
        let app = crate::app(&[], "");
        let guards =
            (0..1000).map(|n| json!({"type": "intent_guard", "name": format!("guard {n}"), "triggers": triggers(n)}));
        app.write(".terret/guards.json", guards.collect::<Value>().to_string());
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let agent = terret::Agent::load(app.path("")).await.unwrap();
            let mut times = Vec::new();
            assert!(!agent.explain("track order 7, topic7x1").await.unwrap().is_empty());
            for _ in 0..200 {
                let start = Instant::now();
                agent.explain(REQUEST).await.unwrap();
                times.push(start.elapsed());
            }
            println!("1,000 policies by {kind}: {}", crate::summary(times));
        });
    }
}
