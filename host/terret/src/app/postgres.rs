//! Stores in PostgreSQL, or in a build without the feature `postgres`, the error that says so.

pub(crate) use client::{copy, open};

#[cfg(feature = "postgres")]
mod client {
    use std::sync::Arc;

    use terret_core::store::Store;
    use terret_store::{PostgresStore, SqliteStore};

    use crate::error::{Error, from_store};

    pub(crate) async fn open(url: &str, app: Option<&str>) -> Result<Arc<dyn Store>, Error> {
        Ok(Arc::new(connect(url, app).await?))
    }

    /// Gives the number of runs.
    pub(crate) async fn copy(from: &SqliteStore, url: &str, app: Option<&str>) -> Result<u64, Error> {
        terret_store::copy(from, &connect(url, app).await?).await.map_err(from_store)
    }

    async fn connect(url: &str, app: Option<&str>) -> Result<PostgresStore, Error> {
        let nameless = "an app in PostgreSQL needs a name, which keeps it apart from others\n  add to agent.toml, \
            above any [table]:\n    name = \"my-agent\"";
        let app = app.filter(|name| !name.is_empty()).ok_or(Error::app(nameless))?;
        PostgresStore::open(url, app).await.map_err(from_store)
    }
}

#[cfg(not(feature = "postgres"))]
mod client {
    use std::sync::Arc;

    use terret_core::store::Store;
    use terret_store::SqliteStore;

    use crate::error::Error;

    const LACKING: &str = "this program has no PostgreSQL client\n  build it with the feature `postgres` of `terret`";

    pub(crate) async fn open(_: &str, _: Option<&str>) -> Result<Arc<dyn Store>, Error> {
        Err(Error::app(LACKING))
    }

    pub(crate) async fn copy(_: &SqliteStore, _: &str, _: Option<&str>) -> Result<u64, Error> {
        Err(Error::app(LACKING))
    }
}
