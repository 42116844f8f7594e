//! Notices a pooler that shares sessions, as PgBouncer does in transaction mode. Locks and notifications belong to a
//! session, so behind one a dead host would look alive, and two hosts could hold one lock.

use tokio_postgres::{Client, SimpleQueryMessage};

use super::pool::PostgresError;

/// Such a pooler lends the first connection's session to the second, or gives the first another meanwhile.
pub(super) async fn refuse_shared_sessions(first: &Client, second: &Client) -> Result<(), PostgresError> {
    let own = session(first, "").await?;
    let other = session(second, "BEGIN;").await?;
    let has_moved = session(first, "").await? != own;
    second.batch_execute("ROLLBACK").await?;
    // A pooler that lends two sessions in turn has given each connection its own so far, but now the first's is next.
    let is_shared = other == own || has_moved || session(second, "").await? != other;
    if is_shared {
        let why = "it is behind a pooler in transaction mode, and Terret needs whole sessions; connect to PostgreSQL \
            itself, or set pool_mode = session for this database";
        return Err(PostgresError::Refused(why.into()));
    }
    Ok(())
}

/// A simple query, since a prepared one would itself fail behind some poolers.
async fn session(client: &Client, before: &str) -> Result<Option<String>, PostgresError> {
    let messages = client.simple_query(&format!("{before}SELECT pg_backend_pid()")).await?;
    Ok(messages.iter().find_map(|message| match message {
        SimpleQueryMessage::Row(row) => row.get(0).map(str::to_owned),
        _ => None,
    }))
}
