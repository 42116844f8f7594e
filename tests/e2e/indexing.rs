//! The index of an app's documents, through `terret index` and `terret search`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use terret_test_support::{App, Mock, Received, Reply, Running, wait_until};

use crate::{FAST, app, assert_mentions};

pub const MANUALS: &str = "[documents.manuals]\nfolder = \"manuals\"\ndescription = \"How things work.\"\n";

/// Texts are alike by the words that they share, and a few words mean the same as another.
fn vectors(request: &Received, length: usize) -> Reply {
    let embed = |text: &Value| {
        let text = text.as_str().unwrap().to_lowercase().replace("automobile", "car").replace("hound", "dog");
        let mut vector = vec![0.0; length];
        for word in text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()) {
            let seed = word.bytes().fold(0_u64, |seed, byte| seed.wrapping_mul(131).wrapping_add(byte.into()));
            let mut random = fastrand::Rng::with_seed(seed);
            vector.iter_mut().for_each(|number| *number += random.f32() - 0.5);
        }
        json!({"embedding": vector})
    };
    Reply::http(200, json!({"data": Value::from_iter(request.body["input"].as_array().unwrap().iter().map(embed))}))
}

/// Its vectors' length is no multiple of eight, as the index's bits must be.
pub fn embedder() -> Mock {
    Mock::with(|request| vectors(request, 300))
}

pub fn embeddings(embedder: &Mock) -> String {
    format!("[embeddings]\nprovider = \"openai\"\nmodel = \"e\"\nbase_url = \"{}/v1\"\n", embedder.url)
}

pub fn library(embedder: &Mock, files: &[(&str, &str)]) -> App {
    let app = app(&[], &format!("{FAST}{MANUALS}{}", embeddings(embedder)));
    std::fs::create_dir(app.path("manuals")).unwrap();
    files.iter().for_each(|(name, text)| app.write(&format!("manuals/{name}"), text));
    app
}

fn add_fixture(app: &App, name: &str) {
    app.write(&format!("manuals/{name}"), std::fs::read(format!("../../tests/fixtures/attachments/{name}")).unwrap());
}

fn search(app: &App, query: &str) -> Vec<Value> {
    app.terret(&["search", "--json", "--", query]).exits(0).lines()
}

fn best(app: &App, query: &str) -> Value {
    search(app, query).swap_remove(0)
}

/// How many of the texts that an embedder was sent have this word.
fn times_embedded(embedder: &Mock, word: &str) -> usize {
    let texts = embedder.requests().into_iter().flat_map(|request| request.body["input"].as_array().unwrap().clone());
    texts.filter(|text| text.as_str().unwrap().contains(word)).count()
}

#[test]
fn a_passage_of_each_format_is_found_with_its_page_or_its_heading() {
    let embedder = embedder();
    let app = library(
        &embedder,
        &[
            ("care/pump.md", "# Pump\n\nIt hums.\n\n## Winter\n\nDrain it before the frost."),
            ("notes.TXT", "The spare key hangs in the shed."),
            (
                "help.html",
                "<h1>Help</h1><h2>Parking</h2><pre># a comment</pre><p>Visitors use the gravel yard.<script>hidden()</script>",
            ),
            ("staff.csv", "name;desk\nInes;1.10\nTom;7\n"),
        ],
    );
    ["invoice.pdf", "letter.docx", "deck.pptx", "orders.xlsx"].iter().for_each(|name| add_fixture(&app, name));
    for (query, file, page, heading, words) in [
        ("frost", "care/pump.md", None, Some("Winter"), "Drain it"),
        ("spare key", "notes.TXT", None, None, "shed"),
        ("gravel", "help.html", None, Some("Parking"), "Visitors"),
        ("Ines", "staff.csv", None, None, "name: Ines; desk: 1.10"),
        ("total due", "invoice.pdf", Some(2), None, "812.50"),
        ("orders refunds 14:30", "orders.xlsx", None, Some("Refunds"), "amount: 20"),
    ] {
        let found = best(&app, query);
        assert_eq!(
            (found["file"].as_str(), found["page"].as_u64(), found["heading"].as_str()),
            (Some(file), page, heading)
        );
        assert_mentions(&found["text"], words);
    }
    assert_eq!(best(&app, "4471")["file"], "letter.docx");
    let slides = app.terret(&["search", "deck", "--json", "--limit", "3"]).lines();
    assert_eq!(
        std::collections::BTreeSet::from_iter(slides.iter().map(|slide| slide["page"].as_u64().unwrap())),
        [1, 2, 3].into()
    );

    let read = |arguments| app.call("read_document", arguments);
    assert_eq!(read(json!({"file": "invoice.pdf", "page": 2}))["data"], best(&app, "total due")["text"]);
    assert_mentions(&read(json!({"file": "pump.md"}))["data"], "It hums.\n\n## Winter");
    assert_mentions(&read(json!({"file": "invoice.pdf", "page": 3}))["error"], "only 2 pages");
    assert_mentions(&read(json!({"file": "invoce.pdf"}))["error"], "did you mean `invoice.pdf`");
}

#[test]
fn it_finds_a_meaning_an_exact_code_and_text_with_no_spaces() {
    let embedder = embedder();
    let codes = String::from_iter((4000..4030).map(|code| format!("## ERR-{code}\n\nThe pump shows an error.\n\n")));
    let app = library(
        &embedder,
        &[
            ("a.md", "Wash the car."),
            ("codes.md", &codes),
            ("more.md", "## ERR-4012-B\n\nWhat to do when the pump shows this."),
            ("part.md", "Part 4012 is a hose, and what to do with it is up to you."),
            ("zh.md", "购买后三十天内可以退货。\n\n# 其他\n\n保修期为两年。"),
            ("ja.md", "バッテリーの交換は販売店で行います。"),
        ],
    );
    assert_eq!(best(&app, "automobile")["file"], "a.md");
    assert_eq!(best(&app, "What do I do when the pump shows err-4012?")["heading"], "ERR-4012");
    assert_mentions(&best(&app, "退货的期限")["text"], "三十天");
    assert_eq!(best(&app, "ﾊﾞｯﾃﾘｰを交換したい")["file"], "ja.md");
    for query in ["\"", "-car NEAR(a b) OR", "text:* ^", "'; DROP TABLE files; --", &"word ".repeat(20_000)] {
        assert!(!search(&app, query).is_empty());
    }
    let answers = app.terret_with_input(&["search", "--limit", "1"], "\u{feff}automobile\r\n\r\n".as_bytes()).lines();
    assert_eq!((&answers[0]["query"], &answers[0]["passages"][0]["file"]), (&json!("automobile"), &json!("a.md")));
    assert_eq!(answers[1], json!({"query": "", "passages": []}));
}

#[test]
fn a_change_is_right_by_the_next_search_and_only_new_text_is_embedded() {
    let embedder = embedder();
    let app = library(&embedder, &[("a.md", "# One\nkept apples\n# Two\nold pears"), ("b.md", "plums")]);
    let mut command = app.command(&["search"]);
    command.stdin(std::process::Stdio::piped());
    let mut searching = Running::start(command);
    let mut texts = |query: &str| {
        let before = searching.stdout().lines().count();
        searching.send(query);
        wait_until("it has answered", || searching.stdout().matches('\n').count() > before);
        let answer: Value = searching.stdout().lines().last().unwrap().parse().unwrap();
        let found = answer["passages"].as_array().unwrap().iter();
        let mut found =
            Vec::from_iter(found.map(|passage| format!("{}: {}", passage["file"], passage["text"]).replace('"', "")));
        found.sort();
        found
    };
    assert_eq!(texts("fruit"), ["a.md: kept apples", "a.md: old pears", "b.md: plums"]);
    // As a copy that keeps times would leave it.
    let modified = app.path("manuals/a.md").metadata().unwrap().modified().unwrap();
    app.write("manuals/a.md", "# One\nkept apples\n# Two\nnew pears");
    std::fs::File::open(app.path("manuals/a.md")).unwrap().set_modified(modified).unwrap();
    std::fs::rename(app.path("manuals/b.md"), app.path("manuals/c.md")).unwrap();
    assert_eq!(texts("fruit"), ["a.md: kept apples", "a.md: new pears", "c.md: plums"]);
    std::fs::remove_file(app.path("manuals/a.md")).unwrap();
    assert_eq!(texts("fruit"), ["c.md: plums"]);
    assert_eq!(["apples", "pears", "plums"].map(|word| times_embedded(&embedder, word)), [1, 2, 1]);

    embedder.forget();
    assert_eq!(app.terret(&["index"]).exits(0).stdout, "1 passage in 1 file; 0 read, 0 removed\n");
    assert_eq!(embedder.count(), 0);
}

#[test]
fn indexing_that_is_killed_goes_on_from_there() {
    let hangs = Arc::new(AtomicBool::new(true));
    let will_hang = hangs.clone();
    let embedder =
        Mock::with(move |request| match request.text.contains("last") && will_hang.load(Ordering::Relaxed) {
            true => Reply::Hang,
            false => vectors(request, 16),
        });
    let many = String::from_iter((0..200).map(|number| format!("# {number}\nearly\n")));
    let app = library(&embedder, &[("a.md", &format!("# Start\nfirst\n{many}")), ("z.md", "last")]);
    let indexing = app.spawn(&["index"]);
    wait_until("it has come to the end", || times_embedded(&embedder, "last") == 1);
    indexing.kill().complains(&["reading documents: 2 of 2"]);
    hangs.store(false, Ordering::Relaxed);
    let finished = app.terret(&["index"]).exits(0).complains(&["embedding passages: 74 of 74"]);
    assert_eq!(finished.stdout, "202 passages in 2 files; 0 read, 0 removed\n");
    assert_eq!(times_embedded(&embedder, "first"), 1);
}

#[test]
fn processes_that_index_at_once_leave_each_passage_once() {
    let embedder = embedder();
    let app = library(&embedder, &[]);
    (0..150).for_each(|number| app.write(&format!("manuals/{number}.txt"), format!("note {number}")));
    for indexing in [(); 3].map(|()| app.spawn(&["index"])) {
        assert!(indexing.finish().exits(0).stdout.starts_with("150 passages in 150 files"));
    }
    assert_eq!(times_embedded(&embedder, "note"), 150);
    assert_eq!(app.terret(&["search", "note", "--limit", "1000"]).stdout.lines().count(), 150);
}

#[test]
fn a_bad_file_is_reported_and_stops_no_other() {
    let embedder = embedder();
    let app = library(
        &embedder,
        &[("good.md", "Fine."), ("empty.txt", ""), ("cut\u{1b}.pdf", "%PDF-1.4"), ("keys.json", "{}")],
    );
    ["locked.pdf", "scanned.pdf", "bomb.docx", "partly_scanned.pdf"].iter().for_each(|name| add_fixture(&app, name));
    app.write("manuals/.git/notes.md", "Hidden.");
    app.write("manuals/~$open.docx", "Locked.");
    std::fs::File::create(app.path("manuals/huge.txt")).unwrap().set_len(101 << 20).unwrap();
    app.terret(&["search", "fine"]).exits(0).complains(&["manuals/locked.pdf gave no text", "password"]);
    let causes = ["empty", "damaged", "not a kind", "password", "OCR", "zip bomb", "may be scanned: 2", "100 MiB"];
    let again = app.terret(&["index"]).exits(0).complains(&causes);
    assert_eq!(again.stdout, "3 passages in 2 files; 0 read, 0 removed\n");
    assert!(!again.stderr.contains(['\u{1b}', '~']) && !again.stderr.contains("attach"), "{}", again.stderr);
    assert_mentions(&app.call("read_document", json!({"file": "locked.pdf"}))["error"], "password");

    app.write("manuals/empty.txt", "Mended.");
    assert_eq!(best(&app, "mended")["file"], "empty.txt");
}

#[cfg(unix)]
#[test]
fn no_link_and_no_name_leads_out_of_the_folder() {
    let embedder = embedder();
    let app = library(&embedder, &[(".store/real.md", "inside"), (".env", "secret")]);
    app.write("private/pay.md", "secret");
    let links = [
        ("pay.md", "../private/pay.md"),
        ("all", "../private"),
        ("env.txt", ".env"),
        ("loop", "."),
        ("own.md", ".store/real.md"),
    ];
    for (name, target) in links {
        std::os::unix::fs::symlink(target, app.path("manuals").join(name)).unwrap();
    }
    assert!(std::process::Command::new("mkfifo").arg(app.path("manuals/pipe.txt")).status().unwrap().success());
    app.terret(&["index"]).exits(0).complains(&[
        "manuals/pay.md gave no text: it is a link",
        "manuals/all",
        "pipe.txt",
    ]);
    assert_eq!(Vec::from_iter(search(&app, "secret").iter().map(|passage| &passage["text"])), ["inside"]);
    for file in ["pay.md", "all/pay.md", "../private/pay.md", ".env", app.path("private/pay.md").to_str().unwrap()] {
        assert_eq!(app.call("read_document", json!({"file": file}))["code"], "not_found");
    }
}

#[test]
fn without_an_embedder_it_goes_by_words_and_another_embedder_makes_the_vectors_again() {
    let first = embedder();
    let app = library(&first, &[("a.md", "Wash the car."), ("b.md", "Feed the dog.")]);
    app.terret(&["index"]).exits(0);

    app.configure(&format!("{MANUALS}[embeddings]\nmodel = \"missing\""));
    let by_words = app.terret(&["search", "feeding", "--json"]).exits(0).complains(&["words alone", "missing"]);
    assert_eq!(Vec::from_iter(by_words.lines().iter().map(|passage| &passage["file"])), ["b.md"]);
    assert_mentions(&app.call("search_documents", json!({"query": "car"}))["data"]["note"], "words alone");
    app.terret(&["index"]).exits(0).complains(&["words alone"]);

    app.configure(&format!("{MANUALS}{}", embeddings(&first)));
    assert_eq!((&best(&app, "hound")["file"], times_embedded(&first, "Feed")), (&json!("b.md"), 1));

    let second = Mock::with(|request| vectors(request, 512));
    app.configure(&format!("{MANUALS}{}", embeddings(&second)));
    assert_eq!((&best(&app, "hound")["file"], times_embedded(&second, "Feed")), (&json!("b.md"), 1));
}

#[test]
fn a_passage_that_the_embedder_refuses_is_searched_by_its_words_and_stops_no_other() {
    let embedder = Mock::with(|request| match request.text.contains("poison") {
        true => Reply::http(400, json!({"error": {"message": "the input is too long"}})),
        false => vectors(request, 300),
    });
    let app = library(&embedder, &[("a.md", "Rat poison."), ("b.md", "Wash the car.")]);
    app.terret(&["index"]).exits(0).complains(&["a passage of a.md", "too long"]);
    assert_eq!([&best(&app, "automobile")["file"], &best(&app, "rats")["file"]], ["b.md", "a.md"]);
    std::fs::remove_file(app.path("manuals/a.md")).unwrap();
    assert_eq!(search(&app, "rats").len(), 1);
}

#[test]
fn an_embedder_that_never_answers_is_given_up() {
    let embedder = Mock::with(|_| Reply::Hang);
    let app = library(&embedder, &[("a.md", "Wash the car.")]);
    assert!(app.terret(&["search", "car"]).exits(0).complains(&["words alone", "no answer"]).stdout.contains("a.md"));
}

#[test]
fn a_damaged_index_is_built_again_and_a_missing_folder_is_named() {
    let embedder = embedder();
    let app = library(&embedder, &[("a.md", "Wash the car.")]);
    let cache = app.path("cache");
    let app = app.env("TERRET_CACHE", cache.to_str().unwrap());
    let before = best(&app, "car");
    for file in cache.join("documents").read_dir().unwrap() {
        std::fs::write(file.unwrap().path(), "not a database ".repeat(1000)).unwrap();
    }
    assert_eq!(best(&app, "car"), before);
    let mut files = cache.join("documents").read_dir().unwrap().map(|file| file.unwrap().path());
    let index = files.find(|file| file.extension().unwrap() == "db").unwrap();
    let with_log = rusqlite::Connection::open(&index).unwrap();
    with_log.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    drop(with_log);
    let whole = std::fs::read(&index).unwrap();
    for page in (0..whole.len()).step_by(8192) {
        let mut damaged = whole.clone();
        damaged[page..page + 8192].fill(0);
        let _ = std::fs::remove_file(index.with_extension("db-wal"));
        std::fs::write(&index, damaged).unwrap();
        assert_eq!(best(&app, "car"), before, "at {page}");
    }

    app.configure("[documents.manuals]\nfolder = \"manuels\"");
    app.terret(&["check"]).exits(2).complains(&["manuels", "[documents.manuals]"]);
    app.configure("");
    app.terret(&["search", "car"]).exits(2).complains(&["has no documents", "[documents."]);
}

#[test]
fn collections_are_searched_together_or_alone() {
    let embedder = embedder();
    let app = library(&embedder, &[("faq.md", "Wash the car.")]);
    app.write("staff/faq.md", "Park the car.");
    app.configure(&format!("{MANUALS}[documents.staff]\nfolder = \"staff\"\n{}", embeddings(&embedder)));
    let collections = |arguments| {
        let passages = app.call("search_documents", arguments)["data"]["passages"].take();
        Value::from_iter(passages.as_array().unwrap().iter().map(|passage| passage["collection"].clone()))
    };
    assert_eq!(collections(json!({"query": "park a car"})), json!(["staff", "manuals"]));
    assert_eq!(collections(json!({"query": "park a car", "collection": "manuals"})), json!(["manuals"]));
    assert_mentions(&app.call("read_document", json!({"file": "faq.md"}))["error"], "manuals/faq.md, staff/faq.md");
    assert_eq!(app.call("read_document", json!({"file": "staff/faq.md"}))["data"], "Park the car.");
}

#[test]
fn the_default_embedder_finds_a_paraphrase() {
    let app = app(&[], MANUALS).with_model_hub();
    app.write("manuals/a.md", "Customers get their money back within thirty days.");
    app.write("manuals/b.md", "The policy on parking is that visitors use the yard.");
    let found = app.terret(&["index"]).exits(0);
    if found.stderr.contains("cannot download") {
        terret_test_support::skip::<()>("a way to download an embedding model");
        return;
    }
    assert_eq!(best(&app, "Can I be reimbursed?")["file"], "a.md");
}
