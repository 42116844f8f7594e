//! The SQL of users' facts.

use async_trait::async_trait;
use rusqlite::params;
use terret_core::embed::{from_bytes, to_bytes};
use terret_core::memory::{Fact, StoredFact};
use terret_core::store::{FactStore, StoreError};

use super::SqliteStore;
use super::checkpoint::empty_log;
use super::writing::Writing;

#[async_trait]
impl FactStore for SqliteStore {
    async fn facts(&self, user: &str, embedder: Option<&str>) -> Result<Vec<StoredFact>, StoreError> {
        let parameters = (user.to_owned(), embedder.map(String::from));
        self.database
            .work(move |connection, _| {
                let mut query = connection.prepare_cached(
                    "SELECT id, fact, created_at, untrusted, CASE embedder WHEN ?2 THEN vector END
                     FROM facts WHERE owner = ?1 ORDER BY created_at, id",
                )?;
                let facts = query.query_and_then(parameters, |row| {
                    let (id, fact, created_at, untrusted, vector): (_, _, _, _, Option<Vec<u8>>) = row.try_into()?;
                    Ok(StoredFact {
                        fact: Fact::new(id, fact, created_at, untrusted),
                        vector: vector.as_deref().map(from_bytes),
                    })
                })?;
                facts.collect()
            })
            .await
    }

    async fn add_fact(&self, user: &str, fact: Fact) -> Result<(), StoreError> {
        const INSERT: &str =
            "INSERT OR IGNORE INTO facts (owner, id, fact, created_at, untrusted) VALUES (?, ?, ?, ?, ?)";
        let row = (user.to_owned(), fact.id, fact.fact, fact.created_at, fact.untrusted);
        self.database.work(move |connection, _| Ok(connection.execute(INSERT, row).map(drop)?)).await
    }

    async fn set_vectors(
        &self,
        user: &str,
        embedder: &str,
        vectors: Vec<(String, Vec<f32>)>,
    ) -> Result<(), StoreError> {
        let user = user.to_owned();
        let embedder = embedder.to_owned();
        self.database
            .work(move |connection, _| {
                let transaction = Writing::begin(connection)?;
                for (id, vector) in vectors {
                    transaction
                        .prepare_cached("UPDATE facts SET embedder = ?, vector = ? WHERE owner = ? AND id = ?")?
                        .execute(params![embedder, to_bytes(&vector), user, id])?;
                }
                Ok(transaction.commit()?)
            })
            .await
    }

    async fn forget(&self, user: &str, id: &str) -> Result<bool, StoreError> {
        let key = [user.to_owned(), id.to_owned()];
        self.database
            .work(move |connection, _| {
                let deleted = connection.execute("DELETE FROM facts WHERE owner = ? AND id = ?", key)?;
                if deleted > 0 {
                    empty_log(connection)?;
                }
                Ok(deleted > 0)
            })
            .await
    }
}
