//! `agent.toml` and `.env`, as people save and mistype them.

use terret_test_support::Mock;

use crate::app;

#[test]
fn files_work_with_a_byte_order_mark_crlf_or_utf16() {
    let model = Mock::script([]);
    let app = app(&[], "");
    let encodings: [fn(String) -> Vec<u8>; 2] =
        [String::into_bytes, |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect()];
    for encode in encodings {
        app.write("agent.toml", encode("\u{feff}instructions = \"\"\"\r\nSøk\r\nhere.\"\"\"\r\n".into()));
        app.write(".env", encode(format!("\u{feff}OPENAI_BASE_URL={}/v1\r\nOPENAI_API_KEY=k$1\r\n", model.url)));
        app.ask("go").exits(0);
        assert!(model.last().mentions("Søk\nhere."));
        assert_eq!(model.last().headers["authorization"], "Bearer k$1");
    }
}

#[test]
fn every_typo_gets_its_line_and_a_suggestion() {
    let app = app(&["kit"], "[limit]\nsteps = 3\n[plugins.kit]\nraed = [\"data\"]\nstate = \"users\"\ntimeout = 30");
    app.terret(&["check"]).exits(2).complains(&[
        "agent.toml:2: unknown key `limit`; did you mean `limits`?",
        "agent.toml:5: unknown key `raed`; did you mean `read`?",
        "agent.toml:6: unknown value `users`; did you mean `user`?",
        "agent.toml:7: 30 is not a time limit; write it like \"30s\"",
    ]);
    app.configure("[plugins.kti]");
    app.write(".env", "\nOPENAI_API_KY=x");
    app.terret(&["check"]).exits(2).complains(&[
        "did you mean `kit`?",
        ".env:2: Terret does not read OPENAI_API_KY; did you mean OPENAI_API_KEY?",
    ]);
}

#[test]
fn a_broken_line_of_env_is_numbered_and_not_quoted() {
    let app = app(&[], "");
    app.write(".env", "A=1\nOPENAI_API_KEY sk-hush\n");
    assert!(!app.terret(&["check"]).exits(2).complains(&[".env:2:"]).stderr.contains("hush"));
}

#[test]
fn what_is_missing_is_named_with_what_to_add() {
    let app = app(&[], "");
    app.ask("go").exits(2).complains(&["no model is configured", "OPENAI_API_KEY", "OPENAI_BASE_URL", "LLM_MODEL"]);
    assert!(app.runs().is_empty());
    app.terret(&["check"]).exits(0).complains(&["warning: no model is configured"]);
    app.write("agent.toml", "name = \"x\"");
    app.terret(&["check"]).exits(2).complains(&["instructions = "]);
    app.terret(&["check", "--app", "nowhere"]).exits(2).complains(&["no agent.toml", "--app"]);
}

#[test]
fn the_environment_overrides_env_which_overrides_agent_toml() {
    let model = Mock::script([]);
    let app = app(&[], "");
    app.write("prompt.md", "From a file.");
    app.write(
        "agent.toml",
        format!(
            "instructions_file = \"prompt.md\"\n[model]\nname = \"toml\"\nbase_url = \"{}/v1\"\nextra = {{ seed = 7 }}",
            model.url
        ),
    );
    app.ask("go");
    app.write(".env", "LLM_MODEL=file");
    app.ask("go");
    app.env("LLM_MODEL", "shell").ask("go");
    assert_eq!(
        model.requests().iter().map(|request| &request.body["model"]).collect::<Vec<_>>(),
        ["toml", "file", "shell"]
    );
    assert!(model.last().mentions("From a file.") && model.last().body["seed"] == 7);
}

#[test]
fn cugas_name_for_the_model_and_a_number_in_quotes_are_explained() {
    let app = app(&[], "");
    app.write(".env", "MODEL_NAME=gpt-4o");
    app.terret(&["check"]).exits(0).complains(&["set LLM_MODEL"]);
    app.configure("[limits]\nsteps = \"7\"");
    app.terret(&["check"]).exits(2).complains(&["expected a whole number above 0"]);
}

#[test]
fn only_a_near_miss_gets_a_suggestion_and_one_mistake_is_one_error() {
    let app = app(&[], "ask_owner = true");
    let complaint = app.terret(&["check"]).exits(2).complains(&["unknown key `ask_owner`"]).stderr;
    assert!(!complaint.contains("did you mean"), "{complaint}");
    app.configure("[mcp.crm]\nurl = 5");
    let complaint = app.terret(&["check"]).exits(2).stderr;
    assert_eq!(complaint.matches("agent.toml:").count(), 1, "{complaint}");
}
