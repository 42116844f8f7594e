//! The statements of users' facts.

use async_trait::async_trait;
use terret_core::embed::{from_bytes, to_bytes};
use terret_core::memory::{Fact, StoredFact};
use terret_core::store::{FactStore, StoreError};
use tokio_postgres::Row;

use super::{PostgresStore, storable};

#[async_trait]
impl FactStore for PostgresStore {
    async fn facts(&self, user: &str, embedder: Option<&str>) -> Result<Vec<StoredFact>, StoreError> {
        let statement = "SELECT id, fact, created_at, untrusted, CASE embedder WHEN $3 THEN vector END AS vector
                         FROM terret.facts WHERE (app, owner) = ($1, $2) ORDER BY created_at, id";
        let stored = |row: &Row| StoredFact {
            fact: Fact::new(row.get("id"), row.get("fact"), row.get("created_at"), row.get("untrusted")),
            vector: row.get::<_, Option<&[u8]>>("vector").map(from_bytes),
        };
        Ok(self.query(statement, &[&storable(user), &embedder]).await?.iter().map(stored).collect())
    }

    async fn add_fact(&self, user: &str, fact: Fact) -> Result<(), StoreError> {
        let statement = "INSERT INTO terret.facts (app, owner, id, fact, created_at, untrusted)
                         VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING";
        self.query(statement, &[&user, &fact.id, &storable(&fact.fact), &fact.created_at, &fact.untrusted])
            .await
            .map(drop)
    }

    async fn set_vectors(
        &self,
        user: &str,
        embedder: &str,
        vectors: Vec<(String, Vec<f32>)>,
    ) -> Result<(), StoreError> {
        let statement = "UPDATE terret.facts SET (embedder, vector) = ($3, new.vector)
                         FROM unnest($4::text[], $5::bytea[]) AS new (id, vector)
                         WHERE (app, owner, facts.id) = ($1, $2, new.id)";
        let (ids, vectors): (Vec<_>, Vec<_>) = vectors.into_iter().map(|(id, vector)| (id, to_bytes(&vector))).unzip();
        self.query(statement, &[&user, &embedder, &ids, &vectors]).await.map(drop)
    }

    async fn forget(&self, user: &str, id: &str) -> Result<bool, StoreError> {
        let statement = "DELETE FROM terret.facts WHERE (app, owner, id) = ($1, $2, $3) RETURNING true";
        Ok(!self.query(statement, &[&storable(user), &storable(id)]).await?.is_empty())
    }
}
