//! The store in PostgreSQL, which many hosts and many apps can share.

mod address;
mod append;
mod approvals;
mod facts;
mod holds;
mod import;
mod outbox;
mod pool;
mod pooler;
mod presence;
mod reminders;
mod schedules;
mod schema;
mod store;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use address::Address;
use pool::{Parameters, Pool, PostgresError};
use presence::Presence;
use terret_core::store::{StoreError, ThreadKey};
use tokio_postgres::Row;
use tokio_util::task::AbortOnDropHandle;

use crate::turns::Turns;

/// One app's part of a database.
pub struct PostgresStore(Arc<Database>);

struct Database {
    app: String,
    pool: Pool,
    presence: Arc<Presence>,
    /// The threads that this host has claimed, and whether the database may still name it as their holder.
    held: Mutex<HashMap<ThreadKey, bool>>,
    turns: Turns,
    _keeper: AbortOnDropHandle<()>,
}

impl PostgresStore {
    /// Connects, and creates or migrates the schema as needed.
    pub async fn open(url: &str, app: &str) -> Result<Self, StoreError> {
        let address =
            Address::parse(url).map_err(|why| StoreError::Failed(format!("the store's URL cannot be used: {why}")))?;
        let pool = Pool::new(&address)?;
        let presence = Arc::new(Presence::new());
        let spare = Pool::new(&address)?;
        let migrated = async move |pool: &Pool| {
            let (mut first, second) = tokio::try_join!(pool.connection(), spare.connection())?;
            pooler::refuse_shared_sessions(&first, &second).await?;
            drop((second, spare));
            schema::migrate(&mut first).await
        };
        migrated(&pool).await.map_err(|fault| pool.explain(fault))?;
        let keeper = AbortOnDropHandle::new(tokio::spawn(presence.clone().keep(address, app.into())));
        if tokio::time::timeout(Duration::from_secs(15), presence.session.subscribe().wait_for(Option::is_some))
            .await
            .is_err()
        {
            let why =
                "it gives no lasting session; use PostgreSQL 14 or later, and let a pooler give this host two sessions";
            return Err(pool.explain(PostgresError::Refused(why.into())));
        }
        Ok(Self(Arc::new(Database {
            app: app.into(),
            pool,
            presence,
            held: Mutex::default(),
            turns: Turns::default(),
            _keeper: keeper,
        })))
    }

    /// With the app as `$1`.
    async fn query(&self, statement: &str, parameters: Parameters<'_>) -> Result<Vec<Row>, StoreError> {
        let app: Parameters<'_> = &[&self.0.app];
        self.0.pool.query(statement, &[app, parameters].concat()).await
    }
}

/// PostgreSQL's text cannot hold a zero byte. Only listings and look-ups meet one: stored JSON escapes it.
fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}
