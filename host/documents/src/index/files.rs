//! The SQL that says which files the index has, and replaces them.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, Result, params};

use super::{vectors, words};
use crate::contents::Page;
use crate::passages::Piece;

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FileKey {
    pub(crate) collection: String,
    pub(crate) path: String,
}

pub(crate) struct KnownFile {
    pub(crate) stamp: Option<String>,
    /// Of its content. There is none if reading it failed for a cause that may pass.
    pub(crate) digest: Option<[u8; 32]>,
    /// Whether it gave any text.
    pub(crate) is_read: bool,
    pub(crate) problem: Option<String>,
}

pub(crate) enum Change {
    Remove,
    /// The content is as it was.
    Restamp(Option<String>),
    Replace(KnownFile, Vec<Page>, Vec<Piece>),
}

pub(crate) fn all(connection: &Connection) -> Result<HashMap<FileKey, KnownFile>> {
    let mut query = connection.prepare_cached("SELECT collection, path, stamp, digest, is_read, problem FROM files")?;
    let rows = query.query_map([], |row| {
        let (collection, path, stamp, digest, is_read, problem) = row.try_into()?;
        Ok((FileKey { collection, path }, KnownFile { stamp, digest, is_read, problem }))
    })?;
    rows.collect()
}

pub(crate) fn apply(connection: &Connection, changes: Vec<(FileKey, Change)>) -> Result<()> {
    for (key, change) in changes {
        match change {
            Change::Remove => remove(connection, &key)?,
            Change::Restamp(stamp) => restamp(connection, &key, stamp)?,
            // Another process has read the same content meanwhile, and may be embedding its passages.
            Change::Replace(file, ..) if has(connection, &key, &file)? => restamp(connection, &key, file.stamp)?,
            Change::Replace(file, pages, pieces) => {
                remove(connection, &key)?;
                add(connection, &key, &file, &pages, &pieces)?;
            }
        }
    }
    Ok(())
}

fn has(connection: &Connection, key: &FileKey, file: &KnownFile) -> Result<bool> {
    let mut query =
        connection.prepare_cached("SELECT 1 FROM files WHERE collection = ? AND path = ? AND digest = ?")?;
    query.exists(params![key.collection, key.path, file.digest])
}

fn restamp(connection: &Connection, key: &FileKey, stamp: Option<String>) -> Result<()> {
    let mut update = connection.prepare_cached("UPDATE files SET stamp = ? WHERE collection = ? AND path = ?")?;
    update.execute(params![stamp, key.collection, key.path]).map(drop)
}

fn remove(connection: &Connection, key: &FileKey) -> Result<()> {
    let mut delete =
        connection.prepare_cached("DELETE FROM files WHERE collection = ? AND path = ? RETURNING number")?;
    let file: Option<i64> = delete.query_row([&key.collection, &key.path], |row| row.get(0)).optional()?;
    let Some(file) = file else { return Ok(()) };
    connection.prepare_cached("DELETE FROM pages WHERE file = ?")?.execute([file])?;
    let mut delete = connection.prepare_cached("DELETE FROM passages WHERE file = ? RETURNING number, is_embedded")?;
    let passages: Vec<(i64, bool)> = delete.query_map([file], |row| row.try_into())?.collect::<Result<_>>()?;
    for (passage, is_embedded) in passages {
        words::remove(connection, passage)?;
        if is_embedded {
            vectors::remove(connection, passage)?;
        }
    }
    Ok(())
}

fn add(connection: &Connection, key: &FileKey, file: &KnownFile, pages: &[Page], pieces: &[Piece]) -> Result<()> {
    let number = connection
        .prepare_cached(
            "INSERT INTO files (collection, path, stamp, digest, is_read, problem) VALUES (?, ?, ?, ?, ?, ?)",
        )?
        .insert(params![key.collection, key.path, file.stamp, file.digest, file.is_read, file.problem])?;
    for page in pages {
        connection.prepare_cached("INSERT INTO pages VALUES (?, ?, ?)")?.execute(params![
            number,
            page.number,
            page.text
        ])?;
    }
    // A file's name often says what it is about. It is kept out of the vectors, so that a new name costs none.
    let name = key.path.rsplit_once('.').map_or(key.path.as_str(), |(stem, _)| stem);
    for piece in pieces {
        let context = piece.context();
        let compared = format!("{context}{}", piece.text);
        let digest = blake3::hash(compared.as_bytes());
        let passage = connection
            .prepare_cached(
                "INSERT INTO passages (file, digest, page, heading, context, text) VALUES (?, ?, ?, ?, ?, ?)",
            )?
            .insert(params![number, digest.as_bytes(), piece.page, piece.headings.last(), context, piece.text])?;
        words::add(connection, passage, &key.collection, &format!("{name}\n{compared}"))?;
    }
    Ok(())
}

pub(crate) fn pages(connection: &Connection, key: &FileKey) -> Result<Vec<(Option<u32>, String)>> {
    let mut query = connection.prepare_cached(
        "SELECT page, text FROM pages JOIN files ON number = file WHERE collection = ? AND path = ? ORDER BY page",
    )?;
    query.query_map([&key.collection, &key.path], |row| row.try_into())?.collect()
}

pub(crate) fn count_passages(connection: &Connection) -> Result<u32> {
    connection.prepare_cached("SELECT count(*) FROM passages")?.query_row([], |row| row.get(0))
}
