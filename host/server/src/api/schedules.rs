//! `/v1/schedules`. A schedule is shown to its own user, and to whoever runs the app.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use axum::response::Response;
use schemars::JsonSchema;
use serde::Serialize;
use terret_core::people::Person;
use terret_core::store::RunSummary;
use terret_core::trigger::ListedSchedule;
use terret_runtime::{Fired, Schedule, now_millis};

use super::runs::accepted;
use crate::error::Refusal;
use crate::state::{Server, User};

#[derive(Serialize, JsonSchema)]
pub(super) struct Schedules {
    /// By name.
    schedules: Vec<ScheduleWithRun>,
}

#[derive(Serialize, JsonSchema)]
struct ScheduleWithRun {
    #[serde(flatten)]
    schedule: ListedSchedule,
    /// Null if it has no run.
    last_run: Option<RunSummary>,
}

fn is_open_to(schedule: &Schedule, person: &Person) -> bool {
    person.runs_the_app() || schedule.job.user.name == person.name
}

pub(super) async fn list(User(person): User, State(server): State<Arc<Server>>) -> Result<Json<Schedules>, Refusal> {
    let triggers = server.apps.latest().await.agent.triggers;
    let store = server.history().store();
    let mut schedules = Vec::new();
    for schedule in triggers.schedules.iter().filter(|schedule| is_open_to(schedule, &person)) {
        let last_run = match store.last_firing(&schedule.trigger(0)).await? {
            Some(run) => store.run(&run).await?.filter(|run| person.may_read(run)),
            None => None,
        };
        schedules.push(ScheduleWithRun { schedule: schedule.listed(now_millis()), last_run });
    }
    Ok(Json(Schedules { schedules }))
}

pub(super) async fn fire(
    User(person): User,
    State(server): State<Arc<Server>>,
    Path(name): Path<String>,
) -> Result<Response, Refusal> {
    let triggers = server.apps.latest().await.agent.triggers;
    let schedule = triggers.schedule(&name).filter(|schedule| is_open_to(schedule, &person));
    let mut request = schedule.ok_or(Refusal::not_found("schedule"))?.request(&triggers.app, None);
    if person.via.is_some() {
        // A back end gets none of its user's roles by this route either.
        request.user = person;
    }
    let Fired { run, thread } = server.runs.fire(request).await?;
    Ok(accepted(&run, thread))
}
