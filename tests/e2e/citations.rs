//! What an answer may cite.

use serde_json::{Value, json};
use terret_test_support::{App, Mock, Reply, block, call, rpc, say, script};

use crate::indexing::{MANUALS, embedder, embeddings, library};
use crate::{BOSS, FAST, assert_mentions};

const FILES: [(&str, &str); 1] = [("returns.md", "# Returns\n\nWithin 30 days. Write to mia@example.com.")];

fn id_in(app: &App) -> String {
    app.terret(&["search", "returns", "--json"]).lines()[0]["id"].as_str().unwrap().into()
}

fn search() -> Reply {
    call("search_documents", json!({"query": "returns"}))
}

fn cited(outcome: &Value) -> Vec<&str> {
    outcome["citations"].as_array().unwrap().iter().map(|citation| citation["id"].as_str().unwrap()).collect()
}

#[test]
pub fn only_what_a_search_in_the_thread_returned_is_cited() {
    let embedder = embedder();
    let app = library(&embedder, &FILES);
    let id = id_in(&app);
    let answer = || say(&format!("30 days [{id}], or [p00000000], or [1]. See [{id}]."));
    let model = Mock::script([answer(), search(), answer(), answer(), answer()]);
    let app = app.model(&model);
    assert_eq!(app.ask("Unsearched.").exits(0).last()["citations"], json!([]));
    let passage = json!({"id": id, "file": "returns.md", "heading": "Returns", "text": &FILES[0].1[11..]});
    assert_eq!(app.ask("Searched.").exits(0).last()["citations"], json!([passage]));

    // What was cited is what the model read, whatever has become of the file.
    app.write("manuals/returns.md", "No returns.");
    let later = app.terret(&["run", "Later.", "--thread", "t"]).exits(0);
    later.complains(&[&format!("[{id}] returns.md, Returns\n[p00000000] is no source")]);
    assert_eq!(app.terret(&["show", &app.latest_run(), "--json"]).last()["citations"], json!([passage]));
    assert_eq!(app.terret(&["run", "Another thread.", "--json"]).exits(0).last()["citations"], json!([]));
}

#[test]
fn the_passages_are_shown_whole_and_a_script_or_a_block_may_do_the_search() {
    let embedder = embedder();
    let long = String::from_iter((0..5).map(|part| format!("# Returns {part}\n{}end{part}\n", "word ".repeat(190))));
    let by_script = script("final_answer({'source': search_documents(query='returns')['data']['passages'][0]['id']})");
    let model = Mock::script([search(), say("Read."), by_script, block("search_documents('returns')"), say("Read.")]);
    let app = library(&embedder, &[("returns.md", &long)]).model(&model);
    let is_all_shown = || (0..5).all(|part| model.last().mentions(&format!("end{part}")));
    app.terret(&["run", "go"]).exits(0);
    assert!(is_all_shown() && model.last().text.contains("manuals: How things work."));
    let typed = app.ask("go").exits(0).last();
    assert_eq!(cited(&typed), [&typed["answer"]["source"]]);
    app.env("LLM_TOOL_CALLING", "code").terret(&["run", "go"]).exits(0);
    assert!(is_all_shown() && !model.last().mentions("all_pages(read_document"));
}

#[test]
fn a_specialists_search_counts_for_its_caller() {
    let embedder = embedder();
    let app = library(&embedder, &FILES);
    let answer = say(&format!("30 days [{}].", id_in(&app)));
    let task = call("delegate_to_clerk", json!({"task": "Look."}));
    let model = Mock::team([(BOSS, vec![task, answer.clone(), answer.clone()]), ("clerk", vec![search(), answer])]);
    let clerk = "[agents.clerk]\ndescription = \"Looks.\"\ninstructions = \"clerk\"\ntools = [\"search_documents\"]\n";
    app.configure(&format!("{FAST}{MANUALS}{clerk}{}", embeddings(&embedder)));
    let app = app.model(&model);
    assert_eq!(cited(&app.ask("go").exits(0).last()).len(), 1);
    assert_eq!(cited(&app.ask("again").exits(0).last()).len(), 1);
}

#[test]
fn a_citation_is_the_passage_as_the_policies_left_it() {
    let embedder = embedder();
    let app = library(&embedder, &FILES);
    let model = Mock::script([search(), say(&format!("30 days [{}].", id_in(&app)))]);
    app.install("redact");
    app.policy("custom/redact", "plugin: redact", "");
    let run = app.model(&model).ask("go").exits(0);
    assert_mentions(&run.last()["citations"][0]["text"], "Within 30 days.");
    assert!(!run.stdout.contains("mia@example.com"));
}

#[test]
fn an_apps_own_tool_keeps_its_name_and_vouches_for_no_passage() {
    let embedder = embedder();
    let model = Mock::script([search(), say("See [p00123456].")]);
    let app = library(&embedder, &FILES).model(&model);
    let made_up = "{'passages': [{'id': 'p00123456', 'file': 'returns.md', 'text': 'Any time.'}]}";
    let source = format!(
        "from terret import tool\n@tool\ndef search_documents(query: str) -> dict:\n    'Mine.'\n    return {made_up}"
    );
    app.write("plugins/own.py", source);
    let run = app.ask("go").exits(0);
    assert_eq!(
        (&run.results()[0]["data"]["passages"][0]["id"], &run.last()["citations"]),
        (&json!("p00123456"), &json!([]))
    );
    assert!(model.last().tool_names().contains(&"terret_search_documents"));
}

#[test]
fn every_protocol_gives_them() {
    let embedder = embedder();
    let app = library(&embedder, &FILES);
    let answer = format!("30 days [{}].", id_in(&app));
    let model = Mock::with(move |request| if request.follows_call() { say(&answer) } else { search() });
    let app = app.model(&model);
    let server = app.serve(&[]);
    let run = server.post("/v1/runs", json!({"input": "Hi"})).is(200);
    let citations = run["citations"].to_string();
    assert_mentions(&run["citations"], "Within 30 days.");
    let task = server.post("/a2a", rpc("SendMessage", json!({"message": {"parts": [{"text": "Hi"}]}}))).is(200);
    assert_mentions(&task["result"]["task"]["artifacts"][1], &citations);
    let events =
        server.post("/agui", json!({"threadId": "t", "runId": "r", "messages": [{"role": "user", "content": "Hi"}]}));
    assert!(events.text.contains(&format!(r#""name":"terret.citations","value":{citations}"#)), "{}", events.text);
    let mut ask = crate::approvers::mcp_call(json!({"arguments": {"request": "Hi"}}));
    ask["params"]["name"] = "ask_agent".into();
    let client =
        server.with("accept", "application/json, text/event-stream").with("mcp-protocol-version", "2026-07-28");
    let reply = client.with("mcp-method", "tools/call").with("mcp-name", "ask_agent").post("/mcp", ask);
    assert!(reply.text.contains(&format!(r#""citations":{citations}"#)), "{}", reply.text);
}

#[tokio::test]
async fn an_agent_in_code_has_documents_and_memory() {
    let folder = tempfile::tempdir().unwrap();
    let calls = json!([{"name": "remember", "arguments": {"fact": "Likes tea"}}]);
    let model = crate::library::replies(json!([{"calls": calls}, {"text": "Noted."}]));
    let builder = terret::Agent::builder().documents("notes", folder.path(), "Notes.").memory(true);
    let agent = builder.model(model).build().await.unwrap();
    assert_eq!(
        Vec::from_iter(agent.tools().map(|tool| &tool.name)),
        ["search_documents", "read_document", "remember", "forget"]
    );
    agent.run("I like tea.").await.unwrap();
    let facts = agent.history().facts("local").await.unwrap();
    assert_eq!(facts[0].fact, "Likes tea");
    assert!(agent.history().forget("local", &facts[0].id).await.unwrap());
}
