//! The search by words, with FTS5.

use std::collections::HashMap;

use rusqlite::{Connection, Result, params};

use crate::ranking::Candidate;
use crate::terms::{self, Term};

/// Scoring takes time for each passage that has a term. So the rarest terms, which say most, are taken up to this many.
const MOST_MATCHES: u32 = 20_000;
/// A code that more passages have does not single one out.
const MOST_WITH_CODE: u32 = 10;

/// A collection's name, as one token that no text has.
fn token(collection: &str) -> String {
    format!("c{}0", &blake3::hash(collection.as_bytes()).to_hex()[..16])
}

pub(super) fn add(connection: &Connection, passage: i64, collection: &str, text: &str) -> Result<()> {
    let mut insert = connection.prepare_cached("INSERT INTO words (rowid, text, collection) VALUES (?, ?, ?)")?;
    insert.execute(params![passage, terms::for_index(text), token(collection)]).map(drop)
}

pub(super) fn remove(connection: &Connection, passage: i64) -> Result<()> {
    connection.prepare_cached("DELETE FROM words WHERE rowid = ?")?.execute([passage]).map(drop)
}

/// Every passage that has a term of the query's, by its number.
pub(super) fn search(
    connection: &Connection,
    query: &str,
    collection: Option<&str>,
    passages: u32,
) -> Result<HashMap<i64, Candidate>> {
    let terms = rarest(connection, terms::of_query(query))?;
    let total: f32 = terms.iter().map(|&(_, matches)| rarity(matches, passages)).sum();
    let within = collection.map(|name| format!(" AND collection: {}", token(name))).unwrap_or_default();
    let mut scoring = connection.prepare_cached("SELECT rowid, -bm25(words, 1, 0) FROM words(?) LIMIT ?")?;
    let mut found = HashMap::<i64, Candidate>::new();
    for (term, matches) in terms {
        let weight = rarity(matches, passages) / rarity_in_fts5(matches, passages) / total;
        for row in scoring.query_map(params![term.phrase() + &within, MOST_MATCHES], |row| row.try_into())? {
            let (number, score): (i64, f32) = row?;
            let candidate = found.entry(number).or_insert(Candidate { number, ..Candidate::default() });
            candidate.words += weight * score;
            candidate.has_code |= term.is_code && matches <= MOST_WITH_CODE;
        }
    }
    Ok(found)
}

/// Each with the number of passages that have it.
fn rarest(connection: &Connection, terms: Vec<Term>) -> Result<Vec<(Term, u32)>> {
    let mut counting = connection.prepare_cached("SELECT count(*) FROM (SELECT 1 FROM words(?) LIMIT ?)")?;
    let mut counted = Vec::new();
    for term in terms {
        let matches: u32 = counting.query_row(params![term.phrase(), MOST_MATCHES], |row| row.get(0))?;
        counted.push((term, matches));
    }
    counted.sort_by_key(|&(_, matches)| matches);
    let mut sum = 0;
    counted.retain(|(_, matches)| {
        sum += matches;
        sum <= MOST_MATCHES
    });
    Ok(counted)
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
