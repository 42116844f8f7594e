//! The search by words, with FTS5.

use std::collections::HashMap;

use rusqlite::{Connection, Result, params};
use terret_search::folding;

use crate::ranking::Candidate;
use crate::terms::Term;

/// Scoring takes time for each passage that has a term. So the rarest terms, which say most, are taken up to this many.
const MOST_MATCHES: u32 = 20_000;

/// A collection's name, as one token that no text has.
fn token(collection: &str) -> String {
    format!("c{}0", &blake3::hash(collection.as_bytes()).to_hex()[..16])
}

pub(super) fn add(connection: &Connection, passage: i64, collection: &str, text: &str) -> Result<()> {
    let mut insert = connection.prepare_cached("INSERT INTO words (rowid, text, collection) VALUES (?, ?, ?)")?;
    insert.execute(params![passage, folding::spaced(text), token(collection)]).map(drop)
}

pub(super) fn remove(connection: &Connection, passage: i64) -> Result<()> {
    connection.prepare_cached("DELETE FROM words WHERE rowid = ?")?.execute([passage]).map(drop)
}

/// Every passage that has one of the terms, by its number.
pub(super) fn search(
    connection: &Connection,
    terms: &[Term],
    collection: Option<&str>,
    passages: u32,
) -> Result<HashMap<i64, Candidate>> {
    let within = collection.map(|name| format!(" AND collection: {}", token(name))).unwrap_or_default();
    let mut scoring = connection.prepare_cached("SELECT rowid, -bm25(words, 1, 0) FROM words(?) LIMIT ?")?;
    let mut found = HashMap::<i64, Candidate>::new();
    let mut total = 0.0;
    for term in rarest(connection, terms, &within)? {
        let matches = count(connection, &term.phrase(), u32::MAX)?;
        total += rarity(matches, passages);
        let weight = rarity(matches, passages) / rarity_in_fts5(matches, passages);
        for row in scoring.query_map(params![term.phrase() + &within, MOST_MATCHES], |row| row.try_into())? {
            let (number, score): (i64, f32) = row?;
            let candidate = found.entry(number).or_insert(Candidate { number, ..Candidate::default() });
            candidate.words += weight * score;
            candidate.has_code |= term.code.is_some();
        }
    }
    found.values_mut().for_each(|candidate| candidate.words /= total);
    Ok(found)
}

/// `within` is what limits a phrase to one collection, if anything.
fn rarest<'a>(connection: &Connection, terms: &'a [Term], within: &str) -> Result<Vec<&'a Term>> {
    let mut counted = Vec::new();
    for term in terms {
        counted.push((term, count(connection, &(term.phrase() + within), MOST_MATCHES)?));
    }
    counted.sort_by_key(|&(_, matches)| matches);
    let mut sum = 0;
    let fitting = counted.into_iter().take_while(|(_, matches)| {
        sum += matches;
        sum <= MOST_MATCHES
    });
    Ok(fitting.map(|(term, _)| term).collect())
}

fn count(connection: &Connection, query: &str, most: u32) -> Result<u32> {
    let mut counting = connection.prepare_cached("SELECT count(*) FROM (SELECT 1 FROM words(?) LIMIT ?)")?;
    counting.query_row(params![query, most], |row| row.get(0))
}

/// BM25's weight for a term, in the form that is never zero.
fn rarity(matches: u32, passages: u32) -> f32 {
    ((passages as f32 + 1.0) / (matches as f32 + 0.5)).ln()
}

/// The weight that FTS5 gives it, which is taken out. It is nothing for a term in half of a small folder's passages.
fn rarity_in_fts5(matches: u32, passages: u32) -> f32 {
    let others = f64::from(passages.saturating_sub(matches));
    ((others + 0.5) / (f64::from(matches) + 0.5)).ln().max(1e-6) as f32
}
