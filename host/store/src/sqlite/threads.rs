//! The SQL that reads and deletes whole threads, and all of a user's.

use rusqlite::{Connection, OptionalExtension, params};
use terret_core::store::{
    PluginStates, RunSummary, StoreError, ThreadKey, ThreadQuery, ThreadSummary, title_without_requests,
};

use super::checkpoint::empty_log;
use super::error::SqliteError;
use super::locks::Locks;
use super::queries::{RUNS, summary};
use super::writing::Writing;
use crate::scope::scopes_of;

const REQUESTS: &str = "FROM runs AS asked WHERE asked.owner = ?1 AND NOT asked.direct AND asked.thread";

pub(super) fn list(
    connection: &Connection,
    locks: &Locks,
    wanted: &ThreadQuery,
) -> Result<Vec<ThreadSummary>, SqliteError> {
    let ThreadQuery { owner, id, search, only_waiting, before, limit } = wanted;
    // Written apart, so that the index on threads is used.
    let of_thread = if id.is_some() { "thread = ?3" } else { "?3 IS NULL" };
    let mut latest = connection.prepare_cached(&format!(
        "{RUNS} WHERE runs.owner = ?1 AND number < ?2 AND {of_thread} AND runs.id = latest_run
         AND (status = 'waiting' OR NOT ?4 AND EXISTS (SELECT 1 {REQUESTS} = runs.thread)) ORDER BY number DESC"
    ))?;
    let mut given = connection.prepare_cached("SELECT title FROM threads WHERE owner = ? AND id = ?")?;
    let mut requests =
        connection.prepare_cached(&format!("SELECT input {REQUESTS} = ?2 AND status <> 'blocked' ORDER BY number"))?;
    // SQLite knows the cases of ASCII alone.
    let search = search.as_ref().map(|search| search.to_lowercase());
    let is_found = |text: &String| search.as_ref().is_none_or(|search| text.to_lowercase().contains(search));
    let parameters = params![owner, before.unwrap_or(i64::MAX), id, only_waiting];
    let threads = latest.query_and_then(parameters, |row| {
        let latest = summary(row, locks)?;
        let given: Option<String> = given.query_row([owner, &latest.thread], |row| row.get(0))?;
        let mut requests = requests.query_map([owner, &latest.thread], |row| row.get(0))?.flatten().peekable();
        let title = given.or_else(|| requests.peek().cloned()).unwrap_or_else(|| title_without_requests(&latest));
        let is_wanted = is_found(&title) || requests.any(|request| is_found(&request));
        Ok(is_wanted.then_some(ThreadSummary { title, latest, place: row.get("number")? }))
    })?;
    threads.filter_map(Result::transpose).take(*limit).collect()
}

pub(super) fn runs(connection: &Connection, locks: &Locks, thread: &ThreadKey) -> Result<Vec<RunSummary>, SqliteError> {
    let mut query =
        connection.prepare_cached(&format!("{RUNS} WHERE runs.owner = ? AND thread = ? ORDER BY number"))?;
    query.query_and_then([&thread.owner, &thread.id], |row| summary(row, locks))?.collect()
}

pub(super) fn state(connection: &Connection, thread: &ThreadKey) -> Result<PluginStates, SqliteError> {
    let mut query = connection.prepare_cached("SELECT plugin, key, value FROM plugin_state WHERE scope IN (?, ?)")?;
    let mut states = PluginStates::new();
    for row in query.query_map(scopes_of(thread), |row| row.try_into())? {
        let (plugin, key, value) = row?;
        states.entry(plugin).or_default().insert(key, value);
    }
    Ok(states)
}

pub(super) fn delete(connection: &mut Connection, thread: &ThreadKey) -> Result<(), SqliteError> {
    let transaction = Writing::begin(connection)?;
    remove(&transaction, thread)?;
    transaction.commit()?;
    empty_log(connection)
}

pub(super) fn prune(connection: &mut Connection, locks: &Locks, before: i64) -> Result<u64, SqliteError> {
    const OLD: &str = "FROM threads JOIN runs ON runs.id = latest_run
        WHERE started_at < ?1 AND status NOT IN ('running', 'waiting')
            AND NOT EXISTS (SELECT 1 FROM reminders WHERE (owner, thread) = (threads.owner, threads.id))";
    let key = |row: &rusqlite::Row<'_>| Ok(ThreadKey { owner: row.get(0)?, id: row.get(1)? });
    let old = connection
        .prepare(&format!("SELECT threads.owner, threads.id {OLD}"))?
        .query_map([before], key)?
        .collect::<Result<Vec<_>, _>>()?;
    let mut removed = 0;
    // In batches, so that a server on the same file is not kept waiting.
    for batch in old.chunks(500) {
        let transaction = Writing::begin(connection)?;
        for thread in batch {
            let mut still_old = transaction
                .prepare_cached(&format!("SELECT holder {OLD} AND threads.owner = ?2 AND threads.id = ?3"))?;
            let holder: Option<Option<String>> =
                still_old.query_row(params![before, thread.owner, thread.id], |row| row.get(0)).optional()?;
            if let Some(holder) = holder
                && !locks.is_alive(holder.as_deref())?
            {
                remove(&transaction, thread)?;
                removed += 1;
            }
        }
        transaction.commit()?;
    }
    connection.execute("DELETE FROM approvals WHERE thread IS NULL AND decided_at < ?", [before])?;
    if removed > 0 {
        connection.execute_batch("VACUUM")?;
    }
    empty_log(connection).map(|()| removed)
}

pub(super) fn erase(connection: &mut Connection, locks: &Locks, user: &str) -> Result<u64, SqliteError> {
    let transaction = Writing::begin(connection)?;
    let runs: i64 = transaction.query_row("SELECT count(*) FROM runs WHERE owner = ?", [user], |row| row.get(0))?;
    let threads: Vec<(String, Option<String>)> = transaction
        .prepare("SELECT id, holder FROM threads WHERE owner = ?")?
        .query_map([user], |row| row.try_into())?
        .collect::<Result<_, _>>()?;
    for (id, holder) in threads {
        if locks.is_alive(holder.as_deref())? {
            return Err(StoreError::Busy.into());
        }
        remove(&transaction, &ThreadKey { owner: user.into(), id })?;
    }
    transaction.execute("DELETE FROM plugin_state WHERE scope ->> 0 = ?", [user])?;
    transaction.execute("DELETE FROM approvals WHERE owner = ?", [user])?;
    transaction.execute("DELETE FROM facts WHERE owner = ?", [user])?;
    transaction.commit()?;
    empty_log(connection).map(|()| runs as u64)
}

fn remove(connection: &Connection, thread: &ThreadKey) -> Result<(), SqliteError> {
    for statement in [
        "DELETE FROM records WHERE place IN (
             SELECT place FROM runs JOIN records ON place > number << 32 AND place < (number + 1) << 32
             WHERE owner = ? AND thread = ?)",
        "DELETE FROM firings WHERE run IN (SELECT id FROM runs WHERE owner = ? AND thread = ?)",
        "DELETE FROM outbox WHERE run IN (SELECT id FROM runs WHERE owner = ? AND thread = ?)",
        "DELETE FROM reminders WHERE owner = ? AND thread = ?",
        "DELETE FROM runs WHERE owner = ? AND thread = ?",
        "DELETE FROM approvals WHERE owner = ? AND thread = ?",
        "DELETE FROM blobs WHERE owner = ? AND thread = ?",
        "DELETE FROM threads WHERE owner = ? AND id = ?",
    ] {
        connection.prepare_cached(statement)?.execute([&thread.owner, &thread.id])?;
    }
    connection.prepare_cached("DELETE FROM plugin_state WHERE scope = ?")?.execute([&scopes_of(thread)[0]])?;
    Ok(())
}
