//! Attached documents become variables. The files in `tests/fixtures/attachments` were saved by real programs.

use serde_json::{Value, json};
use terret_core::file::encode_base64;
use terret_test_support::{App, Finished, Mock, block, call, rpc, say, script};

use crate::serve::path_of;
use crate::{FAST, app, assert_mentions};

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("../../tests/fixtures/attachments/{name}")).unwrap()
}

fn attach(app: &App, name: &str, content: impl AsRef<[u8]>) -> Finished {
    app.write(name, content);
    app.terret(&["run", "Read it.", "--attach", name, "--thread", "t", "--json"])
}

fn upload(name: &str, content: &[u8]) -> Value {
    json!({"input": "Read it.", "thread": "t", "attachments": [{"name": name, "data": encode_base64(content)}]})
}

#[test]
fn each_kind_of_document_is_a_variable_named_after_its_file() {
    let page = b"<html><script>hidden()</script><h1>Opening hours</h1><p>Nine to five</p></html>".to_vec();
    let cases = [
        ("invoice.pdf", fixture("invoice.pdf"), "invoice", "Total due: 812.50 EUR"),
        ("owner only.pdf", fixture("restricted.pdf"), "owner_only", "Invoice 2026-0142"),
        ("no extension", fixture("letter.docx"), "no_extension", "4471"),
        ("deck.pptx", fixture("deck.pptx"), "deck", "[slide 3]"),
        ("page.html", page, "page", "# Opening hours"),
        ("résumé.txt", b"\xff\xfeZ\0o\0\xeb\0".to_vec(), "resume", "Zoë"),
    ];
    for (name, content, variable, words) in cases {
        let model = Mock::script([script(&format!("final_answer({variable})"))]);
        let finished = attach(&app(&[], FAST).model(&model), name, content).exits(0);
        assert_eq!(finished.events("attachment")[0]["variable"], variable);
        assert_mentions(&finished.last()["answer"], words);
        assert!(model.last().mentions(words) && !model.last().mentions("hidden()"), "{name}");
    }
}

#[test]
fn a_spreadsheet_is_rows_that_a_script_can_sum_under_every_protocol() {
    let code = "final_answer(sum(row['amount'] for row in sales))";
    let european = "Sales in March\n\nregion;amount\nNord;1.000,25\nSüd;-0,25\n";
    let cases = [
        ("native", script(code), "sales.xlsx", fixture("sales.xlsx")),
        ("text", block(code), "sales.csv", european.into()),
        ("code", block(code), "sales.csv", "region,amount\r\nNorth,999\r\nSouth,1\r\n".into()),
    ];
    for (protocol, reply, name, content) in cases {
        let model = Mock::script([reply]);
        let app = app(&[], FAST).model(&model).env("LLM_TOOL_CALLING", protocol);
        let answer = attach(&app, name, content).exits(0).last()["answer"].take();
        assert_eq!(answer.as_f64(), Some(1000.0), "{protocol}");
    }
}

#[test]
fn a_large_table_is_whole_in_a_script_and_only_a_preview_in_the_prompt() {
    let rows: String = (1..=60_000).map(|number| format!("item {number},{number}\n")).collect();
    let model = Mock::script([script("final_answer([len(big), sum(row['amount'] for row in big)])")]);
    let finished = attach(&app(&[], FAST).model(&model), "big.csv", format!("item,amount\n{rows}")).exits(0);
    assert_eq!(finished.last()["answer"], json!([60_000, 1_800_030_000_u64]));
    assert!(model.last().bytes < 4000 && model.last().mentions("a list of 60000 items"), "{}", model.last().text);
}

#[test]
fn a_text_that_is_larger_than_a_script_may_keep_is_still_there_after_a_script() {
    let model = Mock::script([script("print(book[:4])"), script("final_answer(len(book))")]);
    let finished = attach(&app(&[], FAST).model(&model), "book.txt", "word".repeat(17 << 18)).exits(0);
    assert_eq!((&finished.results()[0]["data"], &finished.last()["answer"]), (&json!("word\n"), &json!(17 << 20)));
}

#[test]
fn a_file_that_cannot_be_read_says_why_and_starts_nothing() {
    let model = Mock::script([]);
    let app = app(&[], FAST).model(&model);
    let cases = [
        ("scanned.pdf", fixture("scanned.pdf"), "scan"),
        ("secret.pdf", fixture("locked.pdf"), "locked"),
        ("secret.xlsx", fixture("locked.xlsx"), "locked"),
        ("bomb.docx", fixture("bomb.docx"), "zip bomb"),
        ("half.xlsx", fixture("sales.xlsx")[..3000].to_vec(), "damaged"),
        ("half.pdf", fixture("invoice.pdf")[..200].to_vec(), "damaged"),
        ("program.exe", vec![0, 1, 2, 0xff], "PDF"),
        ("half.png", fixture("photo.png")[..200].to_vec(), "cut short"),
        ("photo.heic", vec![0, 0, 0, 24], "PNG or JPEG"),
        ("nothing.txt", Vec::new(), "empty"),
    ];
    for (name, content, cause) in cases {
        attach(&app, name, content).exits(2).complains(&[&format!("`{name}` cannot be read"), cause]);
    }
    attach(&app, "large.txt", vec![b'a'; (20 << 20) + 1]).exits(2).complains(&["limit of 20 MiB"]);
    app.terret(&["run", "Read it.", "--attach", "gone.pdf"]).exits(2).complains(&["gone.pdf"]);
    assert_eq!((model.count(), app.runs().len()), (0, 0));
    attach(&app, "partly.pdf", fixture("partly_scanned.pdf")).exits(0);
    assert!(model.last().mentions("The variable partly_notes holds"));
}

#[test]
fn all_that_a_file_says_passes_the_input_policies() {
    let model = Mock::script([script("print(list_of_people)")]);
    let app = app(&["redact"], FAST).model(&model);
    app.policy("custom/redact", "plugin: redact", "");
    app.policy("guards/due", "triggers: { keywords: [\"total due\"] }", "No invoices.");
    let table = "Exported by first@example.com\n\nname,town,mail\nMia,Oslo,second@example.com\nLeo,Rome,none\n";
    attach(&app, "list of people.csv", table).exits(0);
    assert!(model.last().mentions("Exported by [email]") && !model.last().text.contains("example.com"));
    assert_eq!(attach(&app, "a.pdf", fixture("invoice.pdf")).exits(4).last()["answer"], "No invoices.");
}

#[test]
fn names_that_clash_are_numbered() {
    let model = Mock::script([script("final_answer([add_2, add_3, add(a=1, b=1)['data']])")]);
    let app = app(&["kit"], FAST).model(&model);
    app.write("add.txt", "one");
    app.write("add.md", "two");
    let finished = app.terret(&["run", "go", "--attach", "add.txt", "--attach", "add.md"]).exits(0);
    assert_eq!(finished.last(), json!(["one", "two", 2]));
}

#[test]
pub fn over_http_a_file_comes_with_an_answer_outlasts_kill_9_and_goes_with_its_thread() {
    let ask = |question: &str| call("ask_user", json!({"question": question}));
    let model = Mock::script([ask("The invoice?"), ask("Sure?"), script("final_answer('812.50' in invoice)")]);
    let app = app(&[], &format!("ask_user = true\n{FAST}")).model(&model);
    let server = app.serve(&[]);
    let run = path_of(&server.post("/v1/runs", upload("photo.png", &fixture("photo.png"))).is(200));
    server.post("/v1/runs", upload("invoice.pdf", &fixture("locked.pdf"))).is(400);
    assert_eq!(server.get(&run).is(200)["questions"][0]["id"], "q1", "a bad file answers nothing");
    server.post("/v1/runs", upload("invoice.pdf", &fixture("invoice.pdf"))).is(200);
    server.process.kill();

    let server = app.serve(&[]);
    assert_eq!(server.post(&format!("{run}/questions/q2"), json!({"answer": "Yes"})).is(200)["answer"], true);
    let photo = encode_base64(&fixture("photo.png"));
    assert!(model.last().text.contains(&photo));
    server.delete("/v1/threads/t").is(204);
    assert!(!app.stored_bytes().contains(&photo) && !app.stored_bytes().contains("812.50"));
}

#[test]
fn the_route_takes_20_mib_of_files_and_no_more_and_a_key_covers_them() {
    let model = Mock::with(|_| say("Read."));
    let app = app(&[], FAST).model(&model);
    let server = app.serve(&[]);
    let image = |bytes: usize| [fixture("photo.png"), vec![0; bytes]].concat()[..bytes].to_vec();
    server.post("/v1/runs", upload("a.png", &image(20 << 20))).is(200);
    assert_mentions(&server.post("/v1/runs", upload("a.png", &image((20 << 20) + 1))).is(413), "20 MiB");
    assert_mentions(&server.post("/v1/runs", upload("a.png", &image(30 << 20))).is(413), "20 MiB");
    let variables = json!({"input": "go", "variables": {"a": "x".repeat(5 << 20)}});
    assert_mentions(&server.post("/v1/runs", variables).is(413), "4 MiB");
    let garbled = json!({"input": "go", "attachments": [{"name": "a.txt", "data": "not base64!"}]});
    assert_mentions(&server.post("/v1/runs", garbled).is(400), "not base64");

    let keyed = server.with("idempotency-key", "k");
    let first = keyed.post("/v1/runs", upload("a.csv", b"Title\n\na,b,c\n1,2,3\n")).is(200);
    assert_eq!(keyed.post("/v1/runs", upload("a.csv", b"Title\n\na,b,c\n1,2,3\n")).is(200)["run"], first["run"]);
    keyed.post("/v1/runs", upload("a.csv", b"a,b\n1,3\n")).is(422);
    let mut careful = upload("a.csv", b"Title\n\na,b,c\n1,2,3\n");
    careful["mode"] = "accurate".into();
    keyed.post("/v1/runs", careful).is(422);
}

#[test]
fn a_file_that_is_attached_again_is_not_stored_again() {
    let model = Mock::script([]);
    let app = app(&[], FAST).model(&model);
    let text = format!("{}the last words", "Some words. ".repeat(10_000));
    for name in ["a.txt", "b.txt"] {
        attach(&app, name, &text).exits(0);
    }
    let store = rusqlite::Connection::open(app.path(".terret/state/store.db")).unwrap();
    let query = "SELECT count(*) FROM blobs WHERE json LIKE '%the last words%'";
    assert_eq!(store.query_row(query, [], |row| row.get::<_, u32>(0)).unwrap(), 1);
}

#[test]
fn ag_ui_and_a2a_take_documents() {
    let model = Mock::with(|_| script("final_answer(sum(row['amount'] for row in sales))"));
    let app = app(&[], FAST).model(&model);
    let server = app.serve(&[]);
    let source = json!({"type": "data", "value": encode_base64(b"item,amount\na,2\nb,3\n"), "mimeType": "text/csv"});
    let part = json!({"type": "document", "source": source, "metadata": {"filename": "sales"}});
    let input = json!({"threadId": "u", "runId": "r", "messages": [{"role": "user", "content": [part]}]});
    assert_eq!(server.stream("/agui", input).last().unwrap()["result"], 5);

    let file = json!({"raw": encode_base64(&fixture("sales.xlsx")), "filename": "sales.xlsx"});
    let params = json!({"message": {"parts": [{"text": "Sum it."}, file]}});
    let reply = server.post("/a2a", rpc("SendMessage", params));
    assert_eq!(reply.is(200)["result"]["task"]["artifacts"][0]["parts"][0]["data"], 1000.0);
}

#[test]
fn a_script_that_asks_gets_only_the_words_and_the_next_one_gets_the_file() {
    let asking = script("print(ask_user(question='Which order?')['data'] == 'Read it.')");
    let model = Mock::script([asking, script("final_answer(order)")]);
    let app = app(&[], &format!("ask_user = true\n{FAST}")).model(&model);
    app.terret(&["run", "Refund it.", "--thread", "t"]).exits(3);
    assert_eq!(attach(&app, "order.txt", "A100").exits(0).last()["answer"], "A100");
    assert_eq!(model.last().results()[0]["data"], "True\n");
    assert!(model.last().mentions("The attached file order.txt is the variable order"));
}
