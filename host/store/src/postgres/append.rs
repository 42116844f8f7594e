//! Stores one record, with all that is committed beside it.

use std::sync::PoisonError;

use serde_json::json;
use terret_core::event::Status;
use terret_core::ids::BlobHash;
use terret_core::store::{Append, Claim, StoreError};

use super::pool::Parameters;
use super::{PostgresStore, approvals, storable};
use crate::scope::scope_of;

const APPEND: &str =
    "SELECT terret.append($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20)";

/// An append that also writes approvals, notifications and a firing. It is one statement, so they are committed together.
fn append_with_rows() -> String {
    format!(
        "WITH appended (is_stored) AS MATERIALIZED ({APPEND}),
         target AS (SELECT $2::text AS owner, $3::text AS thread FROM appended WHERE is_stored),
         approvals AS (
             {} UPDATE SET (thread, is_waiting, requesters, decided_at, listed) =
                 (excluded.thread, excluded.is_waiting, excluded.requesters, excluded.decided_at, excluded.listed)
         ),
         notifications AS (
             INSERT INTO terret.outbox (app, id, target, run, seq, queued_at, next_attempt_at)
             SELECT $1, new.id, new.target, $6, $7, queued_at, queued_at
             FROM target, json_to_recordset($22::text::json) AS new (id text, target text, queued_at bigint)
             ON CONFLICT DO NOTHING
         ),
         firing AS (
             INSERT INTO terret.firings (app, run, source, described)
             SELECT $1, $6, $23::text, $24::text FROM target WHERE $23::text IS NOT NULL
         )
         SELECT is_stored FROM appended",
        approvals::insertion("$21")
    )
}

impl PostgresStore {
    pub(super) async fn append_one(&self, claim: &Claim, append: Append) -> Result<(), StoreError> {
        let Append { run, seq, record, blobs, state, opens, input, status, checkpoint, .. } = &append;
        let (hashes, blobs): (Vec<_>, Vec<_>) = blobs.iter().map(|blob| (blob.hash.as_str(), &blob.json)).unzip();
        let writes = state.iter().flat_map(|change| &change.writes);
        let (keys, values): (Vec<_>, Vec<_>) = writes.map(|(key, value)| (key.as_bytes(), value)).unzip();
        let lease = state.as_ref().map(|change| &change.lease);
        let opens = opens.as_ref();
        let parameters: Parameters<'_> = &[
            &self.0.app,
            &claim.thread.owner,
            &claim.thread.id,
            &claim.epoch,
            &self.0.presence.holder,
            &run.as_str(),
            &(*seq as i64),
            record,
            &status.map(Status::as_str),
            &opens.map(|opening| &opening.input).or(input.as_ref()).map(|input| storable(input)),
            &checkpoint.as_ref().map(BlobHash::as_str),
            &opens.map(|opening| opening.direct),
            &opens.map(|opening| opening.started_at),
            &hashes,
            &blobs,
            &lease.map(|lease| scope_of(&lease.key)),
            &lease.map(|lease| &lease.key.plugin),
            &lease.map(|lease| lease.version),
            &keys,
            &values,
        ];
        let trigger = opens.and_then(|opening| opening.trigger.as_ref());
        let has_rows = !append.approvals.is_empty() || !append.notifications.is_empty() || trigger.is_some();
        let rows: Parameters<'_> = &[
            &json!(append.approvals).to_string(),
            &json!(append.notifications).to_string(),
            &trigger.map(ToString::to_string),
            &trigger.map(|trigger| json!(trigger).to_string()),
        ];
        let (statement, parameters) = match has_rows {
            true => (append_with_rows(), [parameters, rows].concat()),
            false => (APPEND.to_owned(), parameters.to_vec()),
        };
        let mark = |is_holder| {
            self.0
                .held
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .get_mut(&claim.thread)
                .map(|held| *held = is_holder)
        };
        mark(true);
        // A run that has not begun is refused at once. One that has may hold a result that exists nowhere else.
        let rows = match opens {
            Some(_) => self.0.pool.query(&statement, &parameters).await?,
            None => self.0.pool.insist(&statement, &parameters).await?,
        };
        if !rows.first().is_some_and(|row| row.get(0)) {
            return Err(StoreError::Superseded);
        }
        mark(status.is_none_or(|status| status == Status::Running));
        Ok(())
    }
}
