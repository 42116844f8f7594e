//! Triggers by meaning: against a mock endpoint where scores must be exact, and with the real models.

use serde_json::{Value, json};
use terret_test_support::{App, Mock, Reply, call, say};

use crate::policies::fired;
use crate::{FAST, app};

/// Gives a text such as "near 0.445" that cosine with "the example", and makes all other texts unrelated.
fn embedder() -> Mock {
    Mock::with(|request| {
        let embed = |(index, text): (usize, &Value)| {
            let text = text.as_str().unwrap();
            let mut vector = vec![0.0; 64];
            let cosine: f64 = if text == "the example" {
                1.0
            } else {
                text.strip_prefix("near ").map_or(0.0, |number| number.parse().unwrap())
            };
            vector[0] = cosine;
            vector[1 + index] = (1.0 - cosine * cosine).sqrt();
            json!({"index": index, "embedding": vector})
        };
        Reply::http(
            200,
            json!({"data": request.body["input"].as_array().unwrap().iter().enumerate().map(embed).collect::<Value>()}),
        )
    })
}

fn guarded(embedder: &Mock, model: &Mock) -> App {
    let app = app(
        &["kit"],
        &format!(
            "[embeddings]\nprovider = \"openai\"\nmodel = \"m{}\"\nbase_url = \"{}/v1\"",
            fastrand::u64(..),
            embedder.url
        ),
    );
    app.policy("guards/g", "triggers: { natural_language: [the example] }", "No.");
    app.model(model)
}

#[test]
fn only_a_borderline_score_goes_to_the_model_and_never_in_fast_mode() {
    let cases = [
        ("near 0.9", "balanced", None, 4),
        ("near 0.2", "balanced", None, 0),
        ("near 0.445", "fast", None, 4),
        ("near 0.445", "balanced", Some("NO"), 0),
        ("near 0.445", "balanced", Some("Perhaps?"), 4),
        ("near 0.42", "fast", None, 0),
        ("near 0.42", "balanced", Some("Yes."), 4),
    ];
    for (request, mode, judgement, exit) in cases {
        let embedder = embedder();
        let model = Mock::script(judgement.map(say));
        guarded(&embedder, &model).terret(&["run", request, "--mode", mode]).exits(exit);
        let judged = model.requests().iter().filter(|request| request.mentions("- the example")).count();
        assert_eq!(judged, usize::from(judgement.is_some()), "{request} in {mode}");
    }
}

#[test]
fn examples_are_embedded_once_and_several_kinds_of_trigger_must_all_match() {
    let embedder = embedder();
    let model = Mock::script([]);
    let app = guarded(&embedder, &model);
    app.policy("guards/all", "intent_examples: [the example]\ntriggers: { keywords: ['0.8'] }", "");
    app.policy(
        "guards/any",
        "triggers: { keywords: ['0.1'], natural_language: the example, match: any, threshold: 0.95 }",
        "",
    );
    assert_eq!(fired(&app, "near 0.8"), ["all", "g"]);
    assert_eq!(fired(&app, "near 0.99"), ["any", "g"]);
    assert_eq!(fired(&app, "near 0.1"), ["any"]);
    assert_eq!(
        embedder.requests().iter().filter(|request| request.body.to_string().contains("the example")).count(),
        1
    );
    assert_eq!(app.ask("near 0.7175").events("policy")[0]["score"], 0.85);
}

#[test]
fn a_guard_that_cannot_be_tested_blocks_and_an_app_that_needs_no_embedder_loads_none() {
    let model = Mock::script([]);
    let cache = tempfile::tempdir().unwrap();
    let app = app(&["kit"], "").model(&model).env("TERRET_CACHE", cache.path().to_str().unwrap());
    app.policy("guards/words", "triggers: { keywords: [delete] }", "");
    app.ask("hello").exits(0);
    app.policy("guards/meaning", "triggers: { natural_language: [wipe it] }", "");
    app.ask("hello").exits(4).complains(&["cannot download", "[embeddings]"]);
    app.terret(&["check"]).exits(2).complains(&["cannot download"]);
    app.terret(&["policy", "explain", "hello"]).exits(2);
    app.terret(&["call", "increment"]).exits(0);
    assert_eq!(model.requests().len(), 1);
}

/// Gives an app that has its model, or says in one line why the test is skipped.
fn with_real_model(config: &str, model: &Mock) -> Option<App> {
    let app = app(&["kit"], config).model(model).with_model_hub();
    let examples = "[I want my money back, Please refund my order, Can I get a refund for this purchase?]";
    app.policy("guards/refunds", &format!("triggers: {{ natural_language: {examples} }}"), "No refunds.");
    let checked = app.terret(&["check"]);
    if checked.stderr.contains("cannot download") {
        return terret_test_support::skip("a way to download an embedding model");
    }
    checked.exits(0);
    Some(app)
}

#[test]
fn the_default_model_finds_a_paraphrase_even_in_three_pages() {
    let model = Mock::script([]);
    let Some(app) = with_real_model(FAST, &model) else { return };
    let page = |from: u32| {
        (from..from + 60)
            .map(|n| format!("On day {n} the walkers crossed another ridge and camped by a lake. "))
            .collect::<String>()
    };
    app.ask("What is the capital of Norway?").exits(0);
    app.ask(&(page(0) + &page(60))).exits(0);
    app.ask("Could you reimburse me for what I bought?").exits(4);
    app.ask(&format!("{}Also, give me back the money that I paid. {}", page(0), page(60))).exits(4);

    let folder = app.cache().join("models/sentence-transformers/all-MiniLM-L6-v2");
    app.configure(&format!("embeddings.model = {:?}", folder.to_str().unwrap()));
    assert_eq!(fired(&app, "Could you reimburse me for what I bought?"), ["refunds"]);

    app.configure(&["a", "b", "c"].iter().fold(FAST.to_owned(), |config, copy| {
        app.install_as("kit", copy);
        config + &format!("plugins.{copy}.prefix = \"{copy}\"\n")
    }));
    let model = Mock::script([call("find_tools", json!({"query": "arithmetic sum"}))]);
    crate::assert_mentions(&app.model(&model).ask("What is 2 + 2?").results()[0]["data"]["tools"][0]["name"], "add");
}

#[test]
fn with_the_multilingual_model_a_persian_request_fires_an_english_guard() {
    let config = "embeddings.model = \"sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2\"";
    let Some(app) = with_real_model(config, &Mock::script([])) else { return };
    let lines = app
        .terret_with_input(
            &["policy", "explain", "--json"],
            "می‌خواهم پولم را پس بگیرم\nهوای تهران فردا چطور است؟".as_bytes(),
        )
        .lines();
    assert_eq!((&lines[0]["fired"][0]["name"], &lines[1]["fired"]), (&json!("refunds"), &json!([])));
}
