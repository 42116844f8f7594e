//! The statements that write and list approvals.

use serde_json::json;
use terret_core::approvals::{ApprovalFilter, ApprovalQuery, ApprovalRow};
use terret_core::ids::RunId;
use terret_core::store::StoreError;

use super::PostgresStore;
use super::pool::Parameters;
use crate::queue::{as_requester, satisfied_by};

/// Steps through the index from one value to the next, where DISTINCT would read all of it.
const APPROVERS: &str = "
    WITH RECURSIVE found (approvers) AS (
        SELECT min(approvers) FROM terret.approvals WHERE app = $1 AND is_waiting
        UNION ALL
        SELECT (SELECT min(approvers) FROM terret.approvals WHERE app = $1 AND is_waiting AND approvers > found.approvers)
        FROM found WHERE approvers IS NOT NULL
    )
    SELECT approvers FROM found WHERE approvers IS NOT NULL";

/// Inserts the rows in a parameter, as JSON, for the `owner` and `thread` of a table named `target`.
pub(super) fn insertion(parameter: &str) -> String {
    format!(
        "INSERT INTO terret.approvals
             (app, key, owner, thread, is_waiting, approvers, requesters, expires_at, decided_at, listed, is_unattended)
         SELECT $1, key, target.owner, CASE WHEN goes_with_thread THEN target.thread END,
                is_waiting, approvers, requesters, expires_at, decided_at, listed, is_unattended
         FROM target, json_to_recordset({parameter}::text::json) AS new (
             key text, goes_with_thread boolean, is_waiting boolean, approvers text, requesters text,
             expires_at bigint, decided_at bigint, listed text, is_unattended boolean
         )
         ON CONFLICT (app, key) DO"
    )
}

impl PostgresStore {
    pub(super) async fn list_approvals(&self, query: ApprovalQuery) -> Result<Vec<(i64, String)>, StoreError> {
        match &query.filter {
            ApprovalFilter::Waiting => self.page(&query, "is_waiting", &[]).await,
            ApprovalFilter::Decided(since) => self.page(&query, "decided_at >= $4", &[since]).await,
            ApprovalFilter::Expired(now) => self.page(&query, "is_waiting AND expires_at <= $4", &[now]).await,
            ApprovalFilter::WasOpenTo(person) => {
                let distinct =
                    self.query("SELECT DISTINCT approvers FROM terret.approvals WHERE app = $1", &[]).await?;
                let approvers = satisfied_by(person, distinct.iter().map(|row| row.get(0)).collect());
                let statement = "
                    SELECT number, listed FROM terret.approvals WHERE app = $1 AND decided_at IS NOT NULL
                        AND CASE approvers WHEN '[]' THEN owner = $2 OR (is_unattended AND $3) ELSE approvers = ANY($4) END
                    ORDER BY decided_at DESC LIMIT $5";
                let parameters: Parameters<'_> =
                    &[&person.name, &person.runs_the_app(), &approvers, &(query.limit as i64)];
                Ok(self.query(statement, parameters).await?.iter().map(|row| (row.get(0), row.get(1))).collect())
            }
            ApprovalFilter::OpenTo(person, now) => {
                let condition = "is_waiting AND coalesce(expires_at > $4, true)
                    AND CASE approvers WHEN '[]' THEN owner = $5 OR (is_unattended AND $8)
                        ELSE approvers = ANY($6) AND strpos(requesters, $7) = 0 END";
                let waiting = self.query(APPROVERS, &[]).await?;
                let approvers = satisfied_by(person, waiting.iter().map(|row| row.get(0)).collect());
                let oversees = person.runs_the_app();
                self.page(&query, condition, &[now, &person.name, &approvers, &as_requester(person), &oversees]).await
            }
        }
    }

    /// The condition's own parameters begin at `$4`.
    async fn page(
        &self,
        query: &ApprovalQuery,
        condition: &str,
        parameters: Parameters<'_>,
    ) -> Result<Vec<(i64, String)>, StoreError> {
        let statement = format!(
            "SELECT number, listed FROM terret.approvals
             WHERE app = $1 AND number > $2 AND {condition} ORDER BY number LIMIT $3"
        );
        let paging: Parameters<'_> = &[&query.after, &i64::try_from(query.limit).ok()];
        let rows = self.query(&statement, &[paging, parameters].concat()).await?;
        Ok(rows.iter().map(|row| (row.get(0), row.get(1))).collect())
    }

    pub(super) async fn find_unlisted(&self) -> Result<Vec<RunId>, StoreError> {
        let statement = "SELECT id FROM terret.runs WHERE app = $1 AND is_unlisted ORDER BY number LIMIT 500";
        Ok(self.query(statement, &[]).await?.iter().map(|row| RunId::new(row.get::<_, &str>(0))).collect())
    }

    pub(super) async fn add_rows(&self, run: &RunId, rows: &[ApprovalRow]) -> Result<(), StoreError> {
        let statement = format!(
            "WITH target AS (
                 UPDATE terret.runs SET is_unlisted = false WHERE (app, id) = ($1, $2) RETURNING owner, thread
             )
             {} NOTHING",
            insertion("$3")
        );
        self.query(&statement, &[&run.as_str(), &json!(rows).to_string()]).await.map(drop)
    }
}
