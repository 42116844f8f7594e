//! Where an app's store is.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use terret_core::store::Store;
use terret_store::SqliteStore;

use super::postgres;
use crate::Error;
use crate::error::from_store;

#[derive(Clone)]
pub(crate) enum Location {
    File(PathBuf),
    Postgres(String),
}

impl Location {
    /// A relative path is taken from `base`.
    pub(crate) fn parse(text: &Path, base: &Path) -> Result<Self, Error> {
        match text.to_str().and_then(|url| Some((url, url.split_once("://")?.0))) {
            None => Ok(Self::File(base.join(text))),
            Some((url, "postgres" | "postgresql")) => Ok(Self::Postgres(url.into())),
            Some(_) => Err(Error::app("a store must be the path of a SQLite file, or a postgres:// URL")),
        }
    }

    pub(crate) fn file(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    pub(crate) async fn open(&self, app: Option<&str>) -> Result<Arc<dyn Store>, Error> {
        Ok(match self {
            Self::File(path) => Arc::new(SqliteStore::open(path).map_err(from_store)?),
            Self::Postgres(url) => postgres::open(url, app).await?,
        })
    }
}
