//! The search by meaning, with sqlite-vec.
//!
//! Reading every vector would take too long. So `signs` holds one bit for each number of a vector, a search takes the
//! passages whose bits are nearest to the query's, and only their whole vectors are read.

use rusqlite::{Connection, OptionalExtension, Result, params};
use terret_core::embed::{from_bytes, to_bytes};

/// sqlite-vec's time to choose the nearest grows with this, and its time to read the table shrinks.
const CHUNK_ROWS: usize = 64;

/// A passage that has no vector yet.
pub(crate) struct Pending {
    number: i64,
    digest: [u8; 32],
    pub(crate) file: String,
    pub(crate) text: String,
    /// Present if the same text has had one.
    pub(crate) vector: Option<Vec<f32>>,
}

/// The embedder's identity, and the length of its vectors.
fn embedder(connection: &Connection) -> Result<Option<(String, u32)>> {
    connection.prepare_cached("SELECT * FROM embedder")?.query_row([], |row| row.try_into()).optional()
}

/// Whether the index's vectors can be compared with this one.
pub(crate) fn are_like(connection: &Connection, identity: &str, vector: &[f32]) -> Result<bool> {
    Ok(embedder(connection)?.is_some_and(|(known, length)| known == identity && length as usize == vector.len()))
}

/// Whether the index has vectors that another embedder made.
pub(crate) fn are_of_another(connection: &Connection, identity: &str) -> Result<bool> {
    Ok(embedder(connection)?.is_some_and(|(known, _)| known != identity))
}

/// Throws away the vectors of any other embedder than the one that gave this vector.
pub(crate) fn adopt(connection: &Connection, identity: &str, vector: &[f32]) -> Result<()> {
    if are_like(connection, identity, vector)? {
        return Ok(());
    }
    let bits = vector.len().next_multiple_of(8);
    connection.execute_batch(&format!(
        "DROP TABLE IF EXISTS signs;
         DELETE FROM vectors;
         DELETE FROM embedder;
         UPDATE passages SET is_embedded = 0 WHERE is_embedded;
         CREATE VIRTUAL TABLE signs USING vec0 (collection TEXT PARTITION KEY, bits bit[{bits}], chunk_size={CHUNK_ROWS})"
    ))?;
    connection.execute("INSERT INTO embedder VALUES (?, ?)", params![identity, vector.len() as u32]).map(drop)
}

pub(crate) fn count_pending(connection: &Connection) -> Result<u32> {
    connection.prepare_cached("SELECT count(*) FROM passages WHERE NOT is_embedded")?.query_row([], |row| row.get(0))
}

pub(crate) fn pending(connection: &Connection, limit: u32) -> Result<Vec<Pending>> {
    let mut query = connection.prepare_cached(
        "SELECT number, digest, (SELECT path FROM files WHERE files.number = file), context || text, vector
         FROM passages LEFT JOIN vectors USING (digest)
         WHERE NOT is_embedded ORDER BY number LIMIT ?",
    )?;
    let rows = query.query_map([limit], |row| {
        let (number, digest, file, text, vector): (_, _, _, _, Option<Vec<u8>>) = row.try_into()?;
        Ok(Pending { number, digest, file, text, vector: vector.as_deref().map(from_bytes) })
    })?;
    rows.collect()
}

/// One that has no vector is not tried again.
///
/// Says whether they were taken, which they are not if another process has since changed the embedder.
pub(crate) fn store(connection: &Connection, identity: &str, passages: &[Pending]) -> Result<bool> {
    for Pending { number, digest, vector, .. } in passages {
        if let Some(vector) = vector
            && !are_like(connection, identity, vector)?
        {
            return Ok(false);
        }
        let mut mark = connection.prepare_cached(
            "UPDATE passages SET is_embedded = 1 WHERE number = ? AND NOT is_embedded
             RETURNING (SELECT collection FROM files WHERE files.number = file)",
        )?;
        let collection: Option<String> = mark.query_row([number], |row| row.get(0)).optional()?;
        let (Some(collection), Some(vector)) = (collection, vector) else { continue };
        connection
            .prepare_cached("INSERT OR IGNORE INTO vectors VALUES (?, ?)")?
            .execute(params![digest, to_bytes(vector)])?;
        connection
            .prepare_cached("INSERT INTO signs (rowid, collection, bits) VALUES (?, ?, vec_bit(?))")?
            .execute(params![number, collection, signs(vector)])?;
    }
    Ok(true)
}

pub(super) fn remove(connection: &Connection, passage: i64) -> Result<()> {
    connection.prepare_cached("DELETE FROM signs WHERE rowid = ?")?.execute([passage]).map(drop)
}

pub(crate) fn remove_unused(connection: &Connection) -> Result<()> {
    connection.execute("DELETE FROM vectors WHERE digest NOT IN (SELECT digest FROM passages)", []).map(drop)
}

/// The passages that are probably nearest.
pub(super) fn shortlist(
    connection: &Connection,
    vector: &[f32],
    collection: Option<&str>,
    count: u32,
) -> Result<Vec<i64>> {
    const NEAREST: &str = "SELECT rowid FROM signs WHERE bits MATCH vec_bit(?) AND k = ?";
    let number = |row: &rusqlite::Row<'_>| row.get(0);
    match collection {
        None => connection.prepare_cached(NEAREST)?.query_map(params![signs(vector), count], number)?.collect(),
        Some(name) => connection
            .prepare_cached(&format!("{NEAREST} AND collection = ?"))?
            .query_map(params![signs(vector), count, name], number)?
            .collect(),
    }
}

pub(super) fn of_passage(connection: &Connection, passage: i64) -> Result<Option<Vec<f32>>> {
    let mut query =
        connection.prepare_cached("SELECT vector FROM passages JOIN vectors USING (digest) WHERE number = ?")?;
    query.query_row([passage], |row| Ok(from_bytes(row.get_ref(0)?.as_blob()?))).optional()
}

fn signs(vector: &[f32]) -> Vec<u8> {
    vector.chunks(8).map(|numbers| numbers.iter().fold(0, |byte, &number| byte << 1 | u8::from(number > 0.0))).collect()
}
