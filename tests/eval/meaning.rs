//! How well guards and `find_tools` match by meaning, with no chat model.

use serde_json::{Value, json};
use terret::{Agent, AgentBuilder, Failure, Request, ToolSpec};

/// `TERRET_EVAL_EMBEDDINGS` names another model than the default.
fn app() -> tempfile::TempDir {
    let app = tempfile::tempdir().unwrap();
    let model =
        std::env::var("TERRET_EVAL_EMBEDDINGS").map(|name| format!("embeddings.model = {name:?}")).unwrap_or_default();
    std::fs::write(app.path().join("agent.toml"), format!("instructions = \"\"\n{model}")).unwrap();
    app
}

pub async fn intents() {
    let data: Value = serde_json::from_str(&crate::data("intents.json")).unwrap();
    let app = app();
    let guard =
        |(name, examples)| json!({"type": "intent_guard", "name": name, "triggers": {"natural_language": examples}});
    let guards: Vec<_> = data["examples"].as_object().unwrap().iter().map(guard).collect();
    std::fs::create_dir(app.path().join(".terret")).unwrap();
    std::fs::write(app.path().join(".terret/guards.json"), json!(guards).to_string()).unwrap();
    let agent = Agent::load(&app).await.unwrap();
    let mut own = 0;
    let mut with_intent = 0;
    let mut stray = 0;
    let mut other_pairs = 0;
    for request in data["requests"].as_array().unwrap() {
        for firing in agent.explain(request[0].as_str().unwrap()).await.unwrap().iter().filter(|firing| firing.fires) {
            *if request[1] == firing.name { &mut own } else { &mut stray } += 1;
        }
        with_intent += usize::from(!request[1].is_null());
        other_pairs += guards.len() - usize::from(!request[1].is_null());
    }
    println!("requests that fire their own guard: {}", crate::share(own, with_intent));
    println!("other pairs that fire: {}", crate::share(stray, other_pairs));
}

pub async fn tool_search() {
    let data: Value = serde_json::from_str(&crate::data("tool-search.json")).unwrap();
    let app = app();
    let builder = data["tools"].as_object().unwrap().iter().fold(
        AgentBuilder::from_app(&app).unwrap(),
        |builder, (name, about)| {
            builder.tool(ToolSpec::new(name, about.as_str().unwrap(), json!({})), |_: Value| async {
                Ok::<_, Failure>(())
            })
        },
    );
    let agent = builder.build().await.unwrap();
    let queries = data["queries"].as_array().unwrap();
    let mut found = 0;
    for query in queries {
        let outcome = agent.run(Request::call("find_tools", &json!({"query": query[0]}))).await.unwrap();
        found += usize::from(
            outcome.answer["data"]["tools"].as_array().unwrap().iter().any(|tool| tool["name"] == query[1]),
        );
    }
    println!("queries with the right tool in their ten: {}", crate::share(found, queries.len()));
}
