//! The SQL of schedules' marks, and of what started each run.

use async_trait::async_trait;
use rusqlite::{OptionalExtension, params};
use serde_json::json;
use terret_core::ids::RunId;
use terret_core::store::StoreError;
use terret_core::trigger::{ScheduleMark, ScheduleStore, Trigger};

use super::SqliteStore;
use super::writing::Writing;

const REGISTER: &str = "INSERT INTO schedules VALUES (?1, ?2, ?3)
                        ON CONFLICT DO UPDATE SET timing = ?2,
                            settled_until = iif(timing = ?2, min(settled_until, ?3), ?3)
                        RETURNING settled_until";
const ADVANCE: &str = "INSERT INTO schedules VALUES (?1, ?2, ?3)
                       ON CONFLICT DO UPDATE SET settled_until = max(settled_until, ?3) WHERE timing = ?2";

#[async_trait]
impl ScheduleStore for SqliteStore {
    async fn register_schedules(&self, mut marks: Vec<ScheduleMark>) -> Result<Vec<ScheduleMark>, StoreError> {
        self.database
            .work(move |connection, _| {
                let transaction = Writing::begin(connection)?;
                let names = json!(Vec::from_iter(marks.iter().map(|mark| &mark.name))).to_string();
                transaction
                    .execute("DELETE FROM schedules WHERE name NOT IN (SELECT value FROM json_each(?))", [names])?;
                for mark in &mut marks {
                    let row = params![mark.name, mark.timing, mark.settled_until];
                    mark.settled_until = transaction.prepare_cached(REGISTER)?.query_row(row, |row| row.get(0))?;
                }
                transaction.commit()?;
                Ok(marks)
            })
            .await
    }

    async fn advance_schedule(&self, mark: ScheduleMark) -> Result<(), StoreError> {
        let row = (mark.name, mark.timing, mark.settled_until);
        self.database.work(move |connection, _| Ok(connection.prepare_cached(ADVANCE)?.execute(row).map(drop)?)).await
    }

    async fn last_firing(&self, trigger: &Trigger) -> Result<Option<RunId>, StoreError> {
        let source = trigger.to_string();
        self.database
            .work(move |connection, _| {
                let mut query =
                    connection.prepare_cached("SELECT run FROM firings WHERE source = ? ORDER BY number DESC")?;
                Ok(query.query_row([source], |row| row.get::<_, String>(0).map(RunId::new)).optional()?)
            })
            .await
    }
}
