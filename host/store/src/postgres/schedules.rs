//! The statements of schedules' marks, and of what started each run.

use async_trait::async_trait;
use serde_json::json;
use terret_core::ids::RunId;
use terret_core::store::StoreError;
use terret_core::trigger::{ScheduleMark, ScheduleStore, Trigger};
use tokio_postgres::Row;

use super::PostgresStore;

/// Hosts that start together take the rows in one order, so none waits for another in a circle.
const REGISTER: &str = "
    WITH wanted AS (
        SELECT * FROM json_to_recordset($2::text::json) AS mark (name text, timing text, settled_until bigint)
    ),
    removed AS (DELETE FROM terret.schedules WHERE app = $1 AND name NOT IN (SELECT name FROM wanted))
    INSERT INTO terret.schedules AS known SELECT $1, * FROM wanted ORDER BY name
    ON CONFLICT (app, name) DO UPDATE SET timing = excluded.timing, settled_until =
        least(excluded.settled_until, CASE WHEN known.timing = excluded.timing THEN known.settled_until END)
    RETURNING name, timing, settled_until";
const ADVANCE: &str = "
    INSERT INTO terret.schedules AS known VALUES ($1, $2, $3, $4)
    ON CONFLICT (app, name) DO UPDATE SET settled_until = $4 WHERE known.timing = $3 AND known.settled_until < $4";

#[async_trait]
impl ScheduleStore for PostgresStore {
    async fn register_schedules(&self, marks: Vec<ScheduleMark>) -> Result<Vec<ScheduleMark>, StoreError> {
        let mark = |row: &Row| ScheduleMark { name: row.get(0), timing: row.get(1), settled_until: row.get(2) };
        Ok(self.query(REGISTER, &[&json!(marks).to_string()]).await?.iter().map(mark).collect())
    }

    async fn advance_schedule(&self, mark: ScheduleMark) -> Result<(), StoreError> {
        self.query(ADVANCE, &[&mark.name, &mark.timing, &mark.settled_until]).await.map(drop)
    }

    async fn last_firing(&self, trigger: &Trigger) -> Result<Option<RunId>, StoreError> {
        let statement = "SELECT run FROM terret.firings WHERE (app, source) = ($1, $2) ORDER BY number DESC LIMIT 1";
        let rows = self.query(statement, &[&trigger.to_string()]).await?;
        Ok(rows.first().map(|row| RunId::new(row.get::<_, &str>(0))))
    }
}
