//! The HTTP API. One table gives both its routes and its OpenAPI document, so the two cannot drift apart.

mod approvals;
mod document;
mod files;
mod listing;
mod memory;
mod notifications;
mod operation;
mod paging;
mod reminders;
mod requests;
mod runs;
mod schedules;
mod sign_in;
mod status;
mod threads;
mod users;
mod webhooks;

use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use operation::Operation;
use serde_json::Value;
use terret_core::event::Event;
pub(crate) use threads::plugin_state;

use crate::state::Server;

static DOCUMENT: LazyLock<String> = LazyLock::new(|| format!("{:#}\n", document::of(&operations())));

pub(crate) fn routes() -> Router<Arc<Server>> {
    let described =
        Router::new().route("/openapi.json", get(async || ([(CONTENT_TYPE, "application/json")], DOCUMENT.as_str())));
    operations().into_iter().fold(described, |router, operation| router.route(operation.path, operation.handler))
}

fn operations() -> Vec<Operation> {
    vec![
        Operation::new("GET /v1/app", status::app)
            .named("readApp", "The app's tools, grants, policies and examples")
            .responds(200, "The app.")
            .with_json::<status::App>(),
        drives_run(Operation::new("POST /v1/runs", runs::start))
            .named("startRun", "Start a run")
            .headers::<runs::StartHeaders>()
            .takes::<runs::NewRun>(),
        Operation::new("GET /v1/runs", listing::list)
            .named("listRuns", "Your runs, the newest first")
            .query::<listing::Wanted>()
            .responds(200, "One page.")
            .with_json::<listing::RunPage>(),
        Operation::new("GET /v1/runs/{run}", runs::read)
            .named("readRun", "Where a run stands")
            .responds(200, "Its outcome, if it has ended or paused.")
            .with_json::<runs::Standing>(),
        Operation::new("GET /v1/runs/{run}/events", runs::events)
            .named("followRun", "A run's events, until it ends or pauses")
            .headers::<runs::EventsHeaders>()
            .responds(200, "A stored event's SSE id is its `seq`.")
            .with_stream_of::<Event>(),
        Operation::new("GET /v1/runs/{run}/requests", requests::list)
            .named("listRequests", "What a run's models were sent. It needs the role admin")
            .query::<requests::Paging>()
            .responds(200, "One page.")
            .with_json::<requests::RequestPage>(),
        Operation::new("GET /v1/decisions", approvals::decisions)
            .named("listDecisions", "What has been decided, of the approvals that were open to you. The newest first")
            .query::<approvals::Newest>()
            .responds(200, "The newest.")
            .with_json::<approvals::Decisions>(),
        Operation::new("GET /v1/approvals", approvals::list)
            .named("listApprovals", "The approvals that you may decide, the oldest first")
            .query::<approvals::Paging>()
            .responds(200, "One page.")
            .with_json::<approvals::ApprovalPage>(),
        drives_run_giving::<approvals::AfterDecision>(Operation::new(
            "POST /v1/runs/{run}/approvals/{id}",
            approvals::decide,
        ))
        .named("decide", "Approve or deny, and go on. An approver gets only the decision, at once")
        .takes::<approvals::Verdict>(),
        drives_run(Operation::new("POST /v1/runs/{run}/questions/{id}", runs::answer))
            .named("answerQuestion", "Answer a question, and go on")
            .takes::<runs::Answer>(),
        drives_run(Operation::new("POST /v1/runs/{run}/resume", runs::resume))
            .named("resumeRun", "Go on with a run that failed")
            .takes::<runs::Resumption>(),
        Operation::new("POST /v1/runs/{run}/cancel", runs::cancel)
            .named("cancelRun", "End a run")
            .responds(200, "How it ended.")
            .with_json::<runs::Finished>(),
        Operation::new("GET /v1/runs/{run}/values/{ref}", runs::value)
            .named("readValue", "A large result or variable, whole")
            .responds(200, "The value.")
            .with_json::<Value>(),
        Operation::new("GET /v1/runs/{run}/files/{ref}", runs::file)
            .named("readFile", "A file that a tool returned, or an attached image")
            .responds(200, "Its content, under its own media type."),
        Operation::new("GET /v1/threads", threads::list)
            .named("listThreads", "Your threads, the most recently used first")
            .query::<threads::Paging>()
            .responds(200, "One page.")
            .with_json::<threads::ThreadPage>(),
        Operation::new("GET /v1/threads/{thread}", threads::read)
            .named("readThread", "A thread's runs, messages, variables and plugin state")
            .query::<threads::Wanted>()
            .responds(200, "The thread.")
            .with_json::<threads::Thread>(),
        Operation::new("PATCH /v1/threads/{thread}", threads::rename)
            .named("renameThread", "Give a thread a title")
            .takes::<threads::Renaming>()
            .responds(204, "It has that title."),
        Operation::new("DELETE /v1/threads/{thread}", threads::delete)
            .named("deleteThread", "Delete a thread and all that is stored of it")
            .responds(204, "It is gone."),
        Operation::new("GET /v1/memory", memory::list)
            .named("readMemory", "What the agent remembers of you")
            .responds(200, "All of it.")
            .with_json::<memory::Memory>(),
        Operation::new("DELETE /v1/memory/{id}", memory::forget)
            .named("forgetFact", "Remove a fact from your memory")
            .responds(204, "It is gone."),
        Operation::new("GET /v1/reminders", reminders::list)
            .named("listReminders", "Your reminders that have yet to fire")
            .responds(200, "All of them.")
            .with_json::<reminders::Reminders>(),
        Operation::new("DELETE /v1/reminders/{id}", reminders::cancel)
            .named("cancelReminder", "Cancel one of your reminders")
            .responds(204, "It will not fire."),
        Operation::new("GET /v1/schedules", schedules::list)
            .named("listSchedules", "The schedules that run as you, or all of them for an admin")
            .responds(200, "Each with its next times and its last run.")
            .with_json::<schedules::Schedules>(),
        Operation::new("POST /v1/schedules/{name}/run", schedules::fire)
            .named("runSchedule", "Fire one of those now")
            .responds(202, "Its run is stored, and goes on.")
            .with_json::<runs::Running>(),
        Operation::new("POST /v1/webhooks/{name}", webhooks::receive)
            .named("deliverWebhook", "Start a webhook's run. It takes any JSON or text, under the webhook's own secret")
            .open_to_all()
            .takes::<Value>()
            .responds(202, "The delivery has its one run. A repeat gets the same, which may have ended since.")
            .with_json::<runs::Running>()
            .responds(204, "It was GitHub's ping, which starts nothing."),
        Operation::new("GET /v1/notifications", notifications::list)
            .named("listNotifications", "The notifications that wait or have failed. It needs the role admin")
            .responds(200, "Those that have not been delivered.")
            .with_json::<notifications::Outbox>(),
        Operation::new("DELETE /v1/users/{name}", users::erase)
            .named("eraseUser", "Erase all that is stored of a user. It needs the role admin")
            .responds(204, "Nothing of them is left."),
        Operation::new("GET /v1/sign-in", sign_in::ways)
            .named("readSignIn", "How a page can sign in")
            .open_to_all()
            .responds(200, "The ways.")
            .with_json::<sign_in::Ways>(),
        Operation::new("POST /v1/sign-in/start", sign_in::start)
            .named("startSignIn", "Begin the code flow with the app's provider")
            .open_to_all()
            .takes::<sign_in::Start>()
            .responds(200, "Keep this until the browser comes back.")
            .with_json::<crate::oidc::Attempt>(),
        Operation::new("POST /v1/sign-in/finish", sign_in::finish)
            .named("finishSignIn", "Trade the provider's code for a token")
            .open_to_all()
            .takes::<crate::oidc::Return>()
            .responds(200, "The user is signed in.")
            .with_json::<sign_in::SignedIn>(),
        Operation::new("GET /healthz", status::health)
            .named("health", "Whether the server takes runs")
            .open_to_all()
            .responds(200, "It does.")
            .with_json::<status::Health>(),
        Operation::new("GET /metrics", status::metrics)
            .named("metrics", "Figures for Prometheus")
            .responds(200, "OpenMetrics text."),
    ]
}

/// The responses of every operation that sets a run going.
fn drives_run(operation: Operation) -> Operation {
    drives_run_giving::<runs::Finished>(operation)
}

fn drives_run_giving<T: schemars::JsonSchema>(operation: Operation) -> Operation {
    operation
        .responds(200, "The run has ended or paused. With `Accept: text/event-stream`, its events as they happen.")
        .with_json::<T>()
        .with_stream_of::<Event>()
        .responds(202, "With `wait: false`: it is stored, and goes on.")
        .with_json::<runs::Running>()
}
