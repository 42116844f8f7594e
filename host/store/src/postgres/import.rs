//! Takes in another store's rows, in one transaction.

use terret_core::store::StoreError;
use tokio::sync::mpsc::Receiver;
use tokio_postgres::Transaction;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::ToSql;

use super::pool::PostgresError;
use super::{PostgresStore, storable};
use crate::transfer::{Batch, Table};

impl PostgresStore {
    /// `export` is what fills `batches`. Gives the number of runs.
    pub(crate) async fn import(
        &self,
        mut batches: Receiver<Batch>,
        export: impl Future<Output = Result<(), StoreError>>,
    ) -> Result<u64, StoreError> {
        let explain = |error: tokio_postgres::Error| {
            self.0.pool.explain(match error.code() {
                Some(&SqlState::UNIQUE_VIOLATION) => PostgresError::Refused(
                    "it has some of these threads or this state already, so nothing was copied".into(),
                ),
                _ => error.into(),
            })
        };
        let mut connection = self.0.pool.connection().await.map_err(|fault| self.0.pool.explain(fault))?;
        let transaction = connection.transaction().await.map_err(explain)?;
        let writer = &*transaction;
        let app = &self.0.app;
        let write = async move {
            let mut runs = 0;
            while let Some(batch) = batches.recv().await {
                let rows = insert(writer, app, &batch).await?;
                runs += if batch.table == Table::Runs { rows } else { 0 };
            }
            Ok(runs)
        };
        let (exported, written) = tokio::join!(export, write);
        let runs = exported.and(written.map_err(explain))?;
        transaction.commit().await.map(|()| runs).map_err(explain)
    }
}

async fn insert(transaction: &Transaction<'_>, app: &String, batch: &Batch) -> Result<u64, tokio_postgres::Error> {
    let columns: Vec<Vec<_>> =
        batch.columns.iter().map(|column| column.iter().map(|cell| cell.as_deref().map(storable)).collect()).collect();
    let keys: Vec<_> = batch.columns[2].iter().map(|key| key.as_deref().map(str::as_bytes)).collect();
    let mut parameters: Vec<&(dyn ToSql + Sync)> = vec![app];
    parameters.extend(columns.iter().map(|column| column as &(dyn ToSql + Sync)));
    let statement = match batch.table {
        Table::Threads => {
            "INSERT INTO terret.threads (app, owner, id, latest_run, checkpoint, title)
                           SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[], $5::text[], $6::text[])"
        }
        Table::Runs => {
            "INSERT INTO terret.runs (app, id, owner, thread, status, direct, input, started_at, last_seq, is_unlisted)
                        SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[], $5::text[], $6::text[]::boolean[],
                                                 $7::text[], $8::text[]::bigint[], $9::text[]::bigint[],
                                                 $10::text[]::boolean[])"
        }
        Table::Records => {
            "INSERT INTO terret.records
                           SELECT (SELECT number FROM terret.runs WHERE (app, id) = ($1, run)), seq, body
                           FROM unnest($2::text[], $3::text[]::bigint[], $4::text[]) AS new (run, seq, body)"
        }
        Table::Blobs => {
            "INSERT INTO terret.blobs SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[], $5::text[])"
        }
        Table::Approvals => {
            "INSERT INTO terret.approvals
                 (app, key, owner, thread, is_waiting, approvers, requesters, expires_at, decided_at, listed, is_unattended)
             SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[], $5::text[]::boolean[], $6::text[], $7::text[],
                                      $8::text[]::bigint[], $9::text[]::bigint[], $10::text[], $11::text[]::boolean[])"
        }
        Table::Facts => {
            "INSERT INTO terret.facts (app, owner, id, fact, created_at, untrusted)
             SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[], $5::text[]::bigint[], $6::text[]::boolean[])"
        }
        Table::Firings => {
            "INSERT INTO terret.firings (app, run, source, described)
             SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[])"
        }
        // A server that has run on the new store already has marks of its own.
        Table::Schedules => {
            "INSERT INTO terret.schedules SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[]::bigint[])
             ON CONFLICT DO NOTHING"
        }
        Table::Reminders => {
            "INSERT INTO terret.reminders
             SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[], $5::text[], $6::text[]::bigint[], $7::text[],
                                      $8::text[]::boolean[])"
        }
        Table::Outbox => {
            "INSERT INTO terret.outbox
             SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[], $5::text[]::bigint[], $6::text[]::bigint[],
                                      $7::text[]::bigint[], $8::text[]::bigint[], $9::text[])"
        }
        Table::State => {
            parameters[3] = &keys;
            "WITH states AS (
                 INSERT INTO terret.states (app, scope, plugin, version)
                 SELECT DISTINCT $1, *, 1 FROM unnest($2::text[], $3::text[]) ON CONFLICT DO NOTHING
             )
             INSERT INTO terret.entries (app, scope, plugin, key, value)
             SELECT $1, * FROM unnest($2::text[], $3::text[], $4::bytea[], $5::text[])"
        }
    };
    transaction.execute(statement, &parameters).await
}
