//! What the largest attachments cost, and how soon bad ones are refused.

use serde_json::json;
use terret_core::file::encode_base64;
use terret_test_support::{Mock, say};

const LIMIT: usize = 20 << 20;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("../../tests/fixtures/attachments/{name}")).unwrap()
}

/// As many whole lines as fit in this many bytes.
fn lines(first: &str, bytes: usize, line: impl Fn(usize) -> String) -> Vec<u8> {
    let mut text = first.to_owned();
    for line in (0..).map(line) {
        if text.len() + line.len() > bytes {
            break;
        }
        text += &line;
    }
    text.into()
}

fn padded(mut start: Vec<u8>, end: &[u8]) -> Vec<u8> {
    start.resize(LIMIT - end.len(), b' ');
    [&start[..], end].concat()
}

pub fn largest() {
    let row = |number| format!("{number},Customer {number},Oslo,{}.50\n", number % 900);
    let invoice = fixture("invoice.pdf");
    let trailer = invoice.windows(9).rposition(|word| word == b"startxref").unwrap();
    let files = [
        ("photo.png", padded(fixture("photo.png"), b"")),
        ("book.txt", lines("", LIMIT, |number| format!("This is line {number} of a long book.\n"))),
        ("orders.csv", lines("id,name,city,amount\n", LIMIT, row)),
        ("rows.csv", lines("id,name,city,amount\n", 7 << 20, row)),
        ("invoice.pdf", padded(invoice[..trailer].to_vec(), &invoice[trailer..])),
    ];
    let model = Mock::with(|_| say("Read."));
    for (name, content) in files {
        let app = crate::app(&[], "").model(&model);
        app.write(name, &content);
        let arguments = ["run", "Read it.", "--attach", name];
        app.terret(&arguments).exits(0);
        let command = crate::peak_memory(&app.command(&arguments));
        let server = app.serve(&[]);
        let body = json!({"input": "Read it.", "attachments": [{"name": name, "data": encode_base64(&content)}]});
        let time = crate::timed(|| drop(server.post("/v1/runs", body).is(200)));
        let mebibytes = content.len() as f64 / f64::from(1 << 20);
        let served = server.megabytes("VmHWM");
        println!("{name}, {mebibytes:.0} MiB: {command:.0} MB by the command; {served:.0} MB and {time:.2?} over HTTP");
    }
}

pub fn refused() {
    let files = [
        ("large.txt", vec![b'a'; LIMIT + 1]),
        ("bomb.docx", fixture("bomb.docx")),
        ("half.xlsx", fixture("sales.xlsx")[..3000].to_vec()),
        ("half.pdf", fixture("invoice.pdf")[..200].to_vec()),
    ];
    let model = Mock::script([]);
    for (name, content) in files {
        let app = crate::app(&[], "").model(&model);
        let cache = app.path("cache").display().to_string();
        let app = app.env("TERRET_CACHE", cache);
        app.write(name, content);
        let refuse = || crate::timed(|| drop(app.terret(&["run", "Read it.", "--attach", name]).exits(2)));
        let first = refuse();
        println!(
            "{name} is refused in {first:.2?} with an empty cache, and then {}",
            crate::summary([0; 7].map(|_| refuse()).into())
        );
    }
}
