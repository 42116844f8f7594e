//! The SQL that writes and lists approvals.

use rusqlite::{Connection, OptionalExtension, Params, params};
use serde_json::json;
use terret_core::approvals::{ApprovalFilter, ApprovalQuery, ApprovalRow};
use terret_core::ids::RunId;
use terret_core::people::Person;
use terret_core::store::ThreadKey;

use super::error::SqliteError;
use super::writing::Writing;
use crate::queue::{as_requester, satisfied_by};

const INSERT: &str = "
    INSERT INTO approvals
        (key, owner, thread, is_waiting, approvers, requesters, expires_at, decided_at, listed, is_unattended)
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT DO";
const REPLACING: &str = "UPDATE SET thread = ?3, is_waiting = ?4, requesters = ?6, decided_at = ?8, listed = ?9";

/// Steps through the index from one value to the next, where DISTINCT would read all of it.
const APPROVERS: &str = "
    WITH RECURSIVE found (approvers) AS (
        SELECT min(approvers) FROM approvals WHERE is_waiting
        UNION ALL
        SELECT (SELECT min(approvers) FROM approvals WHERE is_waiting AND approvers > found.approvers)
        FROM found WHERE approvers IS NOT NULL
    )
    SELECT approvers FROM found WHERE approvers IS NOT NULL";

pub(super) fn write(connection: &Connection, thread: &ThreadKey, rows: &[ApprovalRow]) -> Result<(), SqliteError> {
    rows.iter().try_for_each(|row| insert(connection, thread, row, REPLACING))
}

fn insert(connection: &Connection, thread: &ThreadKey, row: &ApprovalRow, if_known: &str) -> Result<(), SqliteError> {
    connection.prepare_cached(&format!("{INSERT} {if_known}"))?.execute(params![
        row.key,
        thread.owner,
        row.goes_with_thread.then_some(&thread.id),
        row.is_waiting,
        row.approvers,
        row.requesters,
        row.expires_at,
        row.decided_at,
        row.listed,
        row.is_unattended,
    ])?;
    Ok(())
}

pub(super) fn list(connection: &Connection, query: &ApprovalQuery) -> Result<Vec<(i64, String)>, SqliteError> {
    let after = query.after;
    let limit = i64::try_from(query.limit).unwrap_or(i64::MAX);
    match &query.filter {
        ApprovalFilter::Waiting => {
            page(connection, "INDEXED BY approvals_waiting WHERE is_waiting", params![after, limit])
        }
        ApprovalFilter::Decided(since) => page(connection, "WHERE decided_at >= ?3", params![after, limit, since]),
        ApprovalFilter::Expired(now) => {
            let condition = "INDEXED BY approvals_expiring WHERE is_waiting AND expires_at <= ?3";
            page(connection, condition, params![after, limit, now])
        }
        ApprovalFilter::WasOpenTo(person) => {
            let approvers = approvers_for(connection, "SELECT DISTINCT approvers FROM approvals", person)?;
            let mut query = connection.prepare_cached(
                "SELECT number, listed FROM approvals WHERE decided_at IS NOT NULL
                     AND CASE approvers WHEN '[]' THEN owner = ? OR (is_unattended AND ?)
                         ELSE approvers IN (SELECT value FROM json_each(?)) END
                 ORDER BY decided_at DESC LIMIT ?",
            )?;
            let parameters = params![person.name, person.runs_the_app(), approvers, limit];
            Ok(query.query_map(parameters, |row| row.try_into())?.collect::<Result<_, _>>()?)
        }
        ApprovalFilter::OpenTo(person, now) => {
            let condition = "INDEXED BY approvals_waiting WHERE is_waiting AND coalesce(expires_at > ?3, true)
                AND CASE approvers WHEN '[]' THEN owner = ?4 OR (is_unattended AND ?7)
                    ELSE approvers IN (SELECT value FROM json_each(?5)) AND NOT instr(requesters, ?6) END";
            let approvers = approvers_for(connection, APPROVERS, person)?;
            let requester = as_requester(person);
            let oversees = person.runs_the_app();
            page(connection, condition, params![after, limit, now, person.name, approvers, requester, oversees])
        }
    }
}

/// The first two parameters are the place to begin after, and the limit.
fn page(connection: &Connection, condition: &str, parameters: impl Params) -> Result<Vec<(i64, String)>, SqliteError> {
    let statement =
        format!("SELECT number, listed FROM approvals {condition} AND number > ?1 ORDER BY number LIMIT ?2");
    let mut query = connection.prepare_cached(&statement)?;
    Ok(query.query_map(parameters, |row| row.try_into())?.collect::<Result<_, _>>()?)
}

/// Of the `approvers` that a statement gives, those that a person satisfies, as a JSON list.
fn approvers_for(connection: &Connection, statement: &str, person: &Person) -> Result<String, SqliteError> {
    let mut query = connection.prepare_cached(statement)?;
    let all: Vec<String> = query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    Ok(json!(satisfied_by(person, all)).to_string())
}

pub(super) fn unlisted_runs(connection: &Connection) -> Result<Vec<RunId>, SqliteError> {
    let mut query = connection.prepare_cached("SELECT id FROM runs WHERE is_unlisted ORDER BY number LIMIT 500")?;
    Ok(query.query_map([], |row| row.get::<_, String>(0).map(RunId::new))?.collect::<Result<_, _>>()?)
}

pub(super) fn list_run(connection: &mut Connection, run: &RunId, rows: &[ApprovalRow]) -> Result<(), SqliteError> {
    let transaction = Writing::begin(connection)?;
    let thread = transaction
        .prepare_cached("UPDATE runs SET is_unlisted = 0 WHERE id = ? RETURNING owner, thread")?
        .query_row([run.as_str()], |row| Ok(ThreadKey { owner: row.get(0)?, id: row.get(1)? }))
        .optional()?;
    if let Some(thread) = thread {
        rows.iter().try_for_each(|row| insert(&transaction, &thread, row, "NOTHING"))?;
    }
    Ok(transaction.commit()?)
}
