//! Brings a database to the current format, however many hosts start at once.

use tokio_postgres::{Client, GenericClient};

use super::pool::PostgresError;

/// Format `n` is what the first `n` of these make. Released ones never change.
const MIGRATIONS: &[&str] = &[include_str!("migrations/1.sql"), include_str!("migrations/2.sql")];
/// The advisory lock under which hosts take turns: "terret" in ASCII.
const LOCK: i64 = 0x7465_7272_6574;

pub(super) async fn migrate(client: &mut Client) -> Result<(), PostgresError> {
    // Checked before any write, so that a database which is refused stays untouched.
    if format_of(client).await? == MIGRATIONS.len() {
        return Ok(());
    }
    let transaction = client.transaction().await?;
    transaction.execute("SELECT pg_advisory_xact_lock($1)", &[&LOCK]).await?;
    let format = format_of(&transaction).await?;
    if format == 0 {
        // An administrator may have made the schema, for a user who may not.
        if transaction.query_opt("SELECT FROM pg_namespace WHERE nspname = 'terret'", &[]).await?.is_none() {
            transaction.batch_execute("CREATE SCHEMA terret").await?;
        }
        transaction
            .batch_execute(
                "CREATE TABLE terret.format (version integer NOT NULL); INSERT INTO terret.format VALUES (0)",
            )
            .await?;
    }
    for migration in &MIGRATIONS[format..] {
        transaction.batch_execute(migration).await?;
    }
    transaction.execute("UPDATE terret.format SET version = $1", &[&(MIGRATIONS.len() as i32)]).await?;
    Ok(transaction.commit().await?)
}

async fn format_of(client: &impl GenericClient) -> Result<usize, PostgresError> {
    if client
        .query_opt("SELECT FROM pg_tables WHERE schemaname = 'terret' AND tablename = 'format'", &[])
        .await?
        .is_none()
    {
        return Ok(0);
    }
    let format = client.query_one("SELECT version FROM terret.format", &[]).await?.try_get::<_, i32>(0)? as usize;
    let known = MIGRATIONS.len();
    if format > known {
        return Err(PostgresError::Refused(format!(
            "a newer Terret wrote it (format {format}; this one reads up to {known}). Upgrade Terret to open it"
        )));
    }
    Ok(format)
}
