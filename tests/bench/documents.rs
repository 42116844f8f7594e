//! Searching a large folder, and indexing beside fastembed.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use terret_test_support::App;

const CONFIG: &str = "[documents.all]\nfolder = \"all\"\n";
const FILES: usize = 5000;
const PASSAGES_IN_A_FILE: usize = 20;
const WORDS_IN_A_PASSAGE: usize = 100;
const QUERIES: usize = 200;

/// With a cache of its own, which has the default model and the compiled reader, and no index.
fn warm_app() -> (App, PathBuf) {
    let app = crate::app(&[], CONFIG).with_model_hub();
    let cache = app.path("cache");
    let app = app.env("TERRET_CACHE", cache.to_str().unwrap());
    app.write("all/first.md", "Hello.");
    app.terret(&["index"]).exits(0);
    fs::remove_dir_all(app.path("all")).unwrap();
    fs::remove_dir_all(cache.join("documents")).unwrap();
    (app, cache)
}

/// The model's own words. By Zipf's law, the nth is used 1/n as often as the first.
struct Language(Vec<String>);

impl Language {
    fn of(model: &Path) -> Self {
        let tokenizer: Value = fs::read_to_string(model.join("tokenizer.json")).unwrap().parse().unwrap();
        let words = tokenizer["model"]["vocab"].as_object().unwrap().keys();
        Self(
            words
                .filter(|word| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_lowercase()))
                .cloned()
                .collect(),
        )
    }

    fn text(&self, words: usize, random: &mut fastrand::Rng) -> String {
        let word = |_| self.0[(self.0.len() as f64).powf(random.f64()) as usize - 1].as_str();
        Vec::from_iter((0..words).map(word)).join(" ")
    }
}

/// Keeps the file's size and time, by which the index knows the model.
fn set_layers(model: &Path, from: u8, to: u8) {
    let file = model.join("config.json");
    let modified = file.metadata().unwrap().modified().unwrap();
    let [from, to] = [from, to].map(|count| format!("\"num_hidden_layers\": {count}"));
    let config = fs::read_to_string(&file).unwrap();
    assert!(config.contains(&from));
    fs::write(&file, config.replace(&from, &to)).unwrap();
    File::options().write(true).open(file).unwrap().set_modified(modified).unwrap();
}

pub fn search() {
    let (app, cache) = warm_app();
    let model = cache.join("models/sentence-transformers/all-MiniLM-L6-v2");
    app.configure(&format!("{CONFIG}[embeddings]\nmodel = {model:?}"));
    let language = Language::of(&model);
    let mut random = fastrand::Rng::with_seed(1);
    for file in 0..FILES {
        let section =
            |_| format!("# {}\n{}\n", language.text(3, &mut random), language.text(WORDS_IN_A_PASSAGE, &mut random));
        app.write(&format!("all/{}/{file}.md", file % 50), String::from_iter((0..PASSAGES_IN_A_FILE).map(section)));
    }
    // The passages' vectors come from the model without its layers, which takes a minute and not half an hour.
    set_layers(&model, 6, 0);
    let indexing = crate::peak_memory(&app.command(&["index"]));
    set_layers(&model, 0, 6);
    print!("{}", app.terret(&["index"]).exits(0).stdout);
    let size: u64 =
        cache.join("documents").read_dir().unwrap().map(|file| file.unwrap().metadata().unwrap().len()).sum();
    println!("indexing peaks at {indexing:.0} MB, and the index takes {} MB", size / 1_000_000);
    let times = |arguments: &[&str]| {
        crate::summary(Vec::from_iter(
            (0..9).map(|_| crate::timed(|| assert!(app.command(arguments).output().unwrap().status.success()))),
        ))
    };
    println!("`terret index`, with nothing changed: {}", times(&["index"]));
    println!("`terret search`, from start to exit: {}", times(&["search", &language.text(10, &mut random)]));

    let mut process = app.command(&["search"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = process.stdin.take().unwrap();
    let mut answers = BufReader::new(process.stdout.take().unwrap()).lines();
    let mut ask = |words: usize| {
        let query = language.text(words, &mut random);
        crate::timed(|| {
            writeln!(input, "{query}").unwrap();
            assert!(answers.next().unwrap().unwrap().contains("\"file\""));
        })
    };
    ask(1);
    for words in [2, 10, 30] {
        println!("a search of {words} words: {}", crate::summary((0..QUERIES).map(|_| ask(words)).collect()));
    }
    app.write("all/0/0.md", "This has changed.");
    println!("a search after a file has changed: {:.0?}", ask(10));
    let status = fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap();
    println!("{}", status.lines().find(|line| line.starts_with("VmHWM")).unwrap());
    drop(input);
    process.wait().unwrap();
}

pub fn index_beside_fastembed() {
    let (app, cache) = warm_app();
    for page in fs::read_dir("../../docs/reference").unwrap().map(|entry| entry.unwrap().path()) {
        if page.extension().is_some_and(|extension| extension == "md") {
            app.write(&format!("all/{}", page.file_name().unwrap().display()), fs::read(&page).unwrap());
        }
    }
    let peers = crate::rivals::install(&["fastembed"]);
    for _ in 0..3 {
        let _ = fs::remove_dir_all(cache.join("documents"));
        let time = crate::timed(|| print!("{}", app.terret(&["index"]).exits(0).stdout));
        println!("terret index, from start to exit: {time:.1?}");
        app.write("texts.json", json!(embedded_texts(&cache)).to_string());
        let mut theirs = Command::new(peers.join("fastembed/bin/python"));
        theirs.arg("../../tests/bench/peers/with_fastembed.py").arg(app.path("texts.json")).arg(peers.join("models"));
        assert!(theirs.status().unwrap().success());
    }
}

/// Exactly those that Terret embedded.
fn embedded_texts(cache: &Path) -> Vec<String> {
    let mut files = cache.join("documents").read_dir().unwrap().map(|file| file.unwrap().path());
    let index = rusqlite::Connection::open(files.find(|file| file.extension().unwrap() == "db").unwrap()).unwrap();
    let mut query = index.prepare("SELECT context || text FROM passages").unwrap();
    query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}
