//! `index` and `search`.

use std::path::Path;

use serde_json::json;
use terret::{Agent, Error, IndexReport, Passage};
use terret_core::text::counted;
use terret_core::unseen::reveal;

use super::input;
use super::loading::{builder, load, show_progress};
use crate::arguments::{Format, Search};
use crate::console::{self, BOLD, DIM, styled};
use crate::exit::Exit;
use crate::timeline::{brief, file_problem, place};

pub async fn index(app: &Path, format: Format) -> Result<Exit, Error> {
    // Each file's problem is shown below, whether or not it is new.
    let shown = show_progress();
    let quiet = move |progress| match progress {
        terret::Progress::Unreadable(_) => {}
        other => shown(other),
    };
    let report = load(builder(app)?.temporary_store().on_progress(quiet)).await?.index().await?;
    if format.json {
        console::json_line(&report);
        return Ok(Exit::Done);
    }
    let IndexReport { files, passages, read, removed, problems, note, .. } = report;
    problems.iter().for_each(|problem| console::warning(&file_problem(problem)));
    note.iter().for_each(|note| console::warning(note));
    let held = format!("{} in {}", counted(passages, "passage"), counted(files, "file"));
    console::line(&format!("{held}; {read} read, {removed} removed"));
    Ok(Exit::Done)
}

pub async fn search(app: &Path, Search { query, limit, format }: Search) -> Result<Exit, Error> {
    let agent = load(builder(app)?.temporary_store()).await?;
    let mut searcher = Searcher { agent, limit: limit.into(), last_note: None };
    let Some(query) = query else {
        for query in input::lines() {
            let query = query?;
            console::json_line(&json!({"query": query, "passages": searcher.find(&query).await?}));
        }
        return Ok(Exit::Done);
    };
    let passages = searcher.find(&query).await?;
    if passages.is_empty() {
        console::progress("no passage matches");
    }
    for passage in &passages {
        if format.json {
            console::json_line(passage);
        } else {
            let text = brief(&Vec::from_iter(passage.text.split_whitespace()).join(" "));
            let id = styled(DIM, &format!("[{}]", passage.id));
            console::styled_line(&format!("{id} {}  {}", styled(BOLD, &place(passage)), reveal(&text)));
        }
    }
    Ok(Exit::Done)
}

struct Searcher {
    agent: Agent,
    limit: usize,
    last_note: Option<String>,
}

impl Searcher {
    async fn find(&mut self, query: &str) -> Result<Vec<Passage>, Error> {
        let found = self.agent.search(query, self.limit).await?;
        if let Some(note) = found.note.filter(|note| self.last_note.as_ref() != Some(note)) {
            console::warning(self.last_note.insert(note));
        }
        Ok(found.passages)
    }
}
