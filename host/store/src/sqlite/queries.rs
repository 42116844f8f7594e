//! The SQL behind each of the store's operations.

use std::collections::{BTreeMap, HashSet};

use rusqlite::{Connection, OptionalExtension, Row, params};
use terret_core::event::Status;
use terret_core::ids::BlobHash;
use terret_core::outbox::NewNotification;
use terret_core::state::{StateChange, StateKey};
use terret_core::store::{Append, Opening, RunFilter, RunQuery, RunSummary, StoreError, ThreadKey};
use terret_core::trigger::Trigger;

use super::approvals;
use super::error::SqliteError;
use super::locks::Locks;
use super::writing::Writing;
use crate::scope::scope_of;

pub(super) const RUNS: &str = "SELECT runs.id, runs.owner, thread, status, direct, input, started_at, holder, number,
                        (SELECT described FROM firings WHERE run = runs.id)
                    FROM runs JOIN threads ON threads.owner = runs.owner AND threads.id = thread";

/// For a row of `runs`, the sequence number of its newest record.
pub(super) const LAST_SEQ: &str = "coalesce(
    (SELECT max(place) & 0xffffffff FROM records WHERE place > number << 32 AND place < (number + 1) << 32), 0)";

/// Gives the claim's epoch, the thread's newest run and its checkpoint.
pub(super) fn claim(
    connection: &mut Connection,
    locks: &Locks,
    thread: &ThreadKey,
) -> Result<(i64, Option<RunSummary>, Option<String>), SqliteError> {
    locks.announce()?;
    let transaction = Writing::begin(connection)?;
    let (last_epoch, holder, latest, checkpoint): (i64, Option<String>, Option<String>, Option<String>) = transaction
        .prepare_cached("SELECT epoch, holder, latest_run, checkpoint FROM threads WHERE owner = ? AND id = ?")?
        .query_row([&thread.owner, &thread.id], |row| row.try_into())
        .optional()?
        .unwrap_or_default();
    if locks.is_alive(holder.as_deref())? {
        return Err(StoreError::Busy.into());
    }
    let latest = latest.map_or(Ok(None), |id| run(&transaction, locks, &id))?;
    let epoch = last_epoch + 1;
    transaction
        .prepare_cached(
            "INSERT INTO threads (owner, id, epoch, holder) VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT DO UPDATE SET epoch = ?3, holder = ?4",
        )?
        .execute(params![thread.owner, thread.id, epoch, locks.holder])?;
    transaction.commit()?;
    Ok((epoch, latest, checkpoint))
}

pub(super) fn release(connection: &Connection, thread: &ThreadKey, epoch: i64) -> Result<(), SqliteError> {
    connection
        .prepare_cached("UPDATE threads SET holder = NULL WHERE owner = ? AND id = ? AND epoch = ?")?
        .execute(params![thread.owner, thread.id, epoch])?;
    Ok(())
}

pub(super) fn append(
    connection: &mut Connection,
    thread: &ThreadKey,
    epoch: i64,
    appends: &[Append],
) -> Result<(), SqliteError> {
    let transaction = Writing::begin(connection)?;
    let claimed = transaction
        .prepare_cached("SELECT 1 FROM threads WHERE owner = ? AND id = ? AND epoch = ? AND holder IS NOT NULL")?
        .exists(params![thread.owner, thread.id, epoch])?;
    if !claimed {
        return Err(StoreError::Superseded.into());
    }
    for append in appends {
        append_one(&transaction, thread, append)?;
    }
    Ok(transaction.commit()?)
}

fn append_one(transaction: &Connection, thread: &ThreadKey, append: &Append) -> Result<(), SqliteError> {
    let run = append.run.as_str();
    if let Some(Opening { direct, input, started_at, trigger }) = &append.opens {
        transaction
            .prepare_cached(
                "INSERT INTO runs (id, owner, thread, status, direct, input, started_at)
                 VALUES (?, ?, ?, 'running', ?, ?, ?)",
            )?
            .execute(params![run, thread.owner, thread.id, direct, input, started_at])?;
        trigger.iter().try_for_each(|trigger| record_firing(transaction, run, trigger))?;
    }
    if append.opens.is_some() || append.checkpoint.is_some() {
        transaction
            .prepare_cached(
                "UPDATE threads SET latest_run = ?, checkpoint = coalesce(?, checkpoint) WHERE owner = ? AND id = ?",
            )?
            .execute(params![run, append.checkpoint.as_ref().map(BlobHash::as_str), thread.owner, thread.id])?;
    }
    let seq = append.seq as i64;
    let (number, last_seq): (i64, i64) = transaction
        .prepare_cached(&format!("SELECT number, {LAST_SEQ} FROM runs WHERE id = ?"))?
        .query_row([run], |row| row.try_into())
        .optional()?
        .ok_or(StoreError::Superseded)?;
    if seq != last_seq + 1 {
        return Err(StoreError::Superseded.into());
    }
    if let Some(input) = &append.input {
        transaction.prepare_cached("UPDATE runs SET input = ? WHERE number = ?")?.execute(params![input, number])?;
    }
    // A change of status settles any request to cancel, so that it cannot end a later resumption.
    if let Some(status) = append.status {
        transaction
            .prepare_cached("UPDATE runs SET status = ?, cancel_requested = 0 WHERE number = ?")?
            .execute(params![status.as_str(), number])?;
    }
    transaction.prepare_cached("INSERT INTO records VALUES ((? << 32) + ?, ?)")?.execute(params![
        number,
        seq,
        append.record
    ])?;
    for blob in &append.blobs {
        transaction.prepare_cached("INSERT OR IGNORE INTO blobs VALUES (?, ?, ?, ?)")?.execute([
            &thread.owner,
            &thread.id,
            blob.hash.as_str(),
            &blob.json,
        ])?;
    }
    if let Some(change) = &append.state {
        write_state(transaction, change)?;
    }
    queue_notifications(transaction, append)?;
    approvals::write(transaction, thread, &append.approvals)
}

fn queue_notifications(connection: &Connection, append: &Append) -> Result<(), SqliteError> {
    const INSERT: &str =
        "INSERT INTO outbox (id, target, run, seq, queued_at, next_attempt_at) VALUES (?1, ?2, ?3, ?4, ?5, ?5)";
    for NewNotification { id, target, queued_at } in &append.notifications {
        let row = params![id, target, append.run.as_str(), append.seq as i64, queued_at];
        connection.prepare_cached(INSERT)?.execute(row)?;
    }
    Ok(())
}

fn record_firing(connection: &Connection, run: &str, trigger: &Trigger) -> Result<(), SqliteError> {
    let mut insert = connection.prepare_cached("INSERT INTO firings (run, source, described) VALUES (?, ?, ?)")?;
    insert.execute(params![run, trigger.to_string(), serde_json::json!(trigger).to_string()])?;
    Ok(())
}

pub(super) fn records(connection: &Connection, run: &str, after: u64) -> Result<Vec<String>, SqliteError> {
    let mut query = connection.prepare_cached(
        "SELECT body FROM runs JOIN records ON place > (number << 32) + ?2 AND place < (number + 1) << 32
         WHERE id = ?1 ORDER BY place",
    )?;
    Ok(query.query_map(params![run, after as i64], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

pub(super) fn run(connection: &Connection, locks: &Locks, id: &str) -> Result<Option<RunSummary>, SqliteError> {
    let mut query = connection.prepare_cached(&format!("{RUNS} WHERE runs.id = ?"))?;
    query.query_and_then([id], |row| summary(row, locks))?.next().transpose()
}

pub(super) fn runs(connection: &Connection, locks: &Locks, wanted: &RunQuery) -> Result<Vec<RunSummary>, SqliteError> {
    let RunQuery { filter, status, user, or_triggered, since, before, limit, .. } = wanted;
    let condition = match filter {
        RunFilter::Requests => "NOT direct",
        RunFilter::Resumable => {
            "runs.id = latest_run AND (status IN ('running', 'waiting') OR status = 'failed' AND NOT direct)"
        }
        RunFilter::Interrupted => "number IN (SELECT number FROM runs WHERE status = 'running')",
        _ => "true",
    };
    // Written apart, so that the index on owners is used.
    let of_user = match user {
        Some(_) if *or_triggered => "(runs.owner = ?1 OR runs.id IN (SELECT run FROM firings))",
        Some(_) => "runs.owner = ?1",
        None => "?1 IS NULL",
    };
    let mut query = connection.prepare_cached(&format!(
        "{RUNS} WHERE {condition} AND {of_user} AND status = coalesce(?2, status) AND started_at >= coalesce(?3, 0)
             AND (?4 IS NULL OR number < (SELECT number FROM runs WHERE id = ?4))
         ORDER BY number DESC"
    ))?;
    // Only the locks can tell a run that is going on from one that was interrupted.
    let stored = status.map(|status| if status == Status::Interrupted { Status::Running } else { status });
    let is_wanted = |run: &RunSummary| {
        let must_have_stopped = matches!(filter, RunFilter::Resumable | RunFilter::Interrupted);
        status.is_none_or(|status| run.status == status) && !(must_have_stopped && run.status == Status::Running)
    };
    let runs =
        query.query_and_then(params![user, stored.map(Status::as_str), since, before], |row| summary(row, locks))?;
    runs.filter(|run| run.as_ref().map_or(true, is_wanted)).take(*limit).collect()
}

pub(super) fn summary(row: &Row<'_>, locks: &Locks) -> Result<RunSummary, SqliteError> {
    let thread = ThreadKey { owner: row.get(1)?, id: row.get(2)? };
    let status: String = row.get(3)?;
    let holder: Option<String> = row.get(7)?;
    let trigger = row.get::<_, Option<String>>(9)?.and_then(|json| serde_json::from_str(&json).ok());
    let opening = Opening { direct: row.get(4)?, input: row.get(5)?, started_at: row.get(6)?, trigger };
    let mut status = serde_json::from_value(status.into()).map_err(|error| SqliteError::Other(error.to_string()))?;
    if status == Status::Running && !locks.is_alive(holder.as_deref())? {
        status = Status::Interrupted;
    }
    Ok(RunSummary::new(row.get(0)?, thread, status, opening))
}

pub(super) fn blob(connection: &Connection, hash: &str) -> Result<String, SqliteError> {
    let mut query = connection.prepare_cached("SELECT json FROM blobs WHERE hash = ?")?;
    query
        .query_row([hash], |row| row.get(0))
        .optional()?
        .ok_or_else(|| SqliteError::Other(format!("it holds no value {hash}")))
}

pub(super) fn read_state(connection: &Connection, key: &StateKey) -> Result<BTreeMap<String, String>, SqliteError> {
    let mut query = connection.prepare_cached("SELECT key, value FROM plugin_state WHERE plugin = ? AND scope = ?")?;
    Ok(query.query_map([&key.plugin, &scope_of(key)], |row| row.try_into())?.collect::<Result<_, _>>()?)
}

fn write_state(connection: &Connection, change: &StateChange) -> Result<(), SqliteError> {
    let plugin = &change.lease.key.plugin;
    let scope = &scope_of(&change.lease.key);
    for (key, value) in &change.writes {
        match value {
            Some(value) => connection
                .prepare_cached("REPLACE INTO plugin_state VALUES (?, ?, ?, ?)")?
                .execute([plugin, scope, key, value]),
            None => connection
                .prepare_cached("DELETE FROM plugin_state WHERE plugin = ? AND scope = ? AND key = ?")?
                .execute([plugin, scope, key]),
        }?;
    }
    Ok(())
}

pub(super) fn request_cancel(connection: &Connection, run: &str) -> Result<(), SqliteError> {
    connection.execute("UPDATE runs SET cancel_requested = 1 WHERE id = ? AND status = 'running'", [run])?;
    Ok(())
}

pub(super) fn cancel_requests(connection: &Connection) -> Result<HashSet<String>, SqliteError> {
    let mut query =
        connection.prepare_cached("SELECT id FROM runs WHERE status = 'running' AND cancel_requested = 1")?;
    Ok(query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
}
