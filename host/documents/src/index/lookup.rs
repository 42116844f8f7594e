//! One search, from a query to its passages.

use rusqlite::{Connection, Result};
use terret_core::embed::cosine;
use terret_core::passage::Passage;
use terret_search::folding;

use super::{files, vectors, words};
use crate::ranking::{self, Candidate};
use crate::terms;

/// How many of the best by words, and how many by meaning, are ranked by both.
const BY_WORDS: usize = 100;
const BY_MEANING: usize = 400;

pub(crate) struct Query {
    pub(crate) text: String,
    /// It must be like the index's.
    pub(crate) vector: Option<Vec<f32>>,
    pub(crate) collection: Option<String>,
    pub(crate) limit: usize,
}

pub(crate) fn search(connection: &Connection, query: &Query) -> Result<Vec<Passage>> {
    let collection = query.collection.as_deref();
    let terms = terms::of_query(&query.text);
    let by_words = words::search(connection, &terms, collection, files::count_passages(connection)?)?;
    let mut candidates = Vec::from_iter(by_words.values().copied());
    ranking::rank(&mut candidates);
    candidates.truncate(BY_WORDS.max(query.limit));
    if let Some(vector) = &query.vector {
        for number in vectors::shortlist(connection, vector, collection, BY_MEANING.max(query.limit) as u32)? {
            candidates.push(by_words.get(&number).copied().unwrap_or(Candidate { number, ..Candidate::default() }));
        }
        candidates.sort_by_key(|candidate| candidate.number);
        candidates.dedup_by_key(|candidate| candidate.number);
        for candidate in &mut candidates {
            candidate.cosine = vectors::of_passage(connection, candidate.number)?.map(|own| cosine(&own, vector));
        }
    }
    for candidate in candidates.iter_mut().filter(|candidate| candidate.has_code) {
        let text = folding::fold(&text_of(connection, candidate.number)?);
        candidate.has_code = terms.iter().filter_map(|term| term.code.as_ref()).any(|code| code.is_in(&text));
    }
    ranking::rank(&mut candidates);
    candidates.iter().take(query.limit).map(|candidate| passage(connection, candidate.number)).collect()
}

/// With its file's path and its headings, as the search by words has it.
fn text_of(connection: &Connection, number: i64) -> Result<String> {
    let mut query = connection.prepare_cached(
        "SELECT replace(path, '.', ' ') || ' ' || context || text FROM passages JOIN files ON files.number = file
         WHERE passages.number = ?",
    )?;
    query.query_row([number], |row| row.get(0))
}

fn passage(connection: &Connection, number: i64) -> Result<Passage> {
    let mut query = connection.prepare_cached(
        "SELECT collection, path, page, heading, text FROM passages JOIN files ON files.number = file
         WHERE passages.number = ?",
    )?;
    query.query_row([number], |row| {
        let (collection, path, page, heading, text): (String, String, _, _, String) = row.try_into()?;
        // By content, so that an id means the same on every host, and after the index has been built again.
        let digest = blake3::hash(format!("{collection}\0{path}\0{page:?}\0{heading:?}\0{text}").as_bytes());
        Ok(Passage::new(&digest.to_hex(), collection, path, page, heading, text))
    })
}
