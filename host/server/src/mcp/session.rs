//! One MCP client: the app's tools, behind the gate, and the agent itself.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

#[expect(deprecated, reason = "the older revisions have logging")]
use rmcp::model::SetLevelRequestParams;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, InputRequiredResult, ListToolsResult, PaginatedRequestParams,
    ProtocolVersion, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};
use terret_agent::{Decision, Request, Task};
use terret_core::event::{Event, EventKind, Outcome, Status};
use terret_core::people::Person;
use terret_runtime::Follower;
use tokio::sync::Mutex;

use super::shapes::{self, agent_tool, decisions, forms, shaped, waits_for_others};
use crate::error::Refusal;
use crate::state::Server;

type Context = RequestContext<RoleServer>;

pub(super) struct Session {
    server: Arc<Server>,
    user: Person,
    /// A session is one thread, so that plugins and the agent remember. Its calls take turns.
    latest: Mutex<Option<Outcome>>,
    wants_logs: AtomicBool,
}

impl ServerHandler for Session {
    fn get_info(&self) -> ServerConfig {
        let mut config = ServerConfig::default();
        config.server_info = rmcp::model::Implementation::new("terret", env!("CARGO_PKG_VERSION"));
        config.capabilities = shaped(json!({"tools": {}, "logging": {}})).unwrap_or_default();
        config
    }

    #[expect(deprecated, reason = "the older revisions have logging")]
    async fn set_level(&self, request: SetLevelRequestParams, _: Context) -> Result<(), ErrorData> {
        self.wants_logs.store(matches!(json!(request.level).as_str(), Some("debug" | "info")), Ordering::Relaxed);
        Ok(())
    }

    async fn list_tools(&self, _: Option<PaginatedRequestParams>, _: Context) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(shaped(shapes::tools(&self.server.apps.latest().await))?))
    }

    async fn call_tool(&self, call: CallToolRequestParams, context: Context) -> Result<CallToolResponse, ErrorData> {
        let mut latest = self.latest.lock().await;
        let is_direct = call.name != agent_tool(&self.server.apps.current());
        let mut outcome = self.begin(call, is_direct, latest.as_ref(), &context).await;
        let can_ask = context.client_capabilities().is_some_and(|client| client.elicitation.is_some());
        while let Ok(so_far) = &outcome {
            *latest = Some(so_far.clone());
            if so_far.status != Status::Waiting || waits_for_others(so_far) {
                break;
            }
            // The newest revision has no requests to the client: it comes back with the answers instead.
            if can_ask && context.protocol_version() == Some(ProtocolVersion::V_2026_07_28) {
                let questions = forms(so_far).into_iter();
                let questions =
                    questions.map(|(id, form)| (id, json!({"method": "elicitation/create", "params": form})));
                let asking = InputRequiredResult::new(Some(shaped(questions.collect())?), Some(so_far.run.clone()));
                return Ok(CallToolResponse::InputRequired(asking));
            }
            let mut replies = BTreeMap::new();
            for (id, form) in forms(so_far).into_iter().filter(|_| can_ask) {
                let asked = async { context.peer.create_elicitation(shaped(form).ok()?).await.ok() };
                let reply = context.ct.run_until_cancelled(asked).await.flatten();
                replies.extend(reply.map(|reply| (id, json!(reply))));
            }
            outcome = self.decide(&so_far.run, decisions(so_far, &replies), &context).await;
        }
        shapes::result(outcome, is_direct).map(CallToolResponse::Complete)
    }
}

impl Session {
    pub(super) fn new(server: Arc<Server>, user: Person) -> Self {
        Self { server, user, latest: Mutex::default(), wants_logs: AtomicBool::new(false) }
    }

    async fn begin(
        &self,
        call: CallToolRequestParams,
        is_direct: bool,
        latest: Option<&Outcome>,
        context: &Context,
    ) -> Result<Outcome, Refusal> {
        if let Some(run) = call.request_state {
            let summary = self.server.find(&self.user, &run).await?;
            let waiting = self.server.history().outcome_of(&summary).await?;
            if waiting.status != Status::Waiting {
                return Err(Refusal::bad_request("That call no longer waits for approval; make it again."));
            }
            return self.decide(&run, decisions(&waiting, &call.input_responses.unwrap_or_default()), context).await;
        }
        // A run that waits for an approver keeps its thread, and the session goes on in a new one.
        let latest = latest.filter(|latest| !waits_for_others(latest));
        if let Some(abandoned) = latest.filter(|latest| latest.status == Status::Waiting) {
            self.server.runs.cancel(&self.server.find(&self.user, &abandoned.run).await?).await?;
        }
        let arguments = Value::from(call.arguments.unwrap_or_default());
        let task = match is_direct {
            true => Task::Call { tool: call.name.into(), arguments: arguments.to_string() },
            false => Task::Answer(arguments["request"].as_str().unwrap_or_default().into()),
        };
        // Over HTTP the newest revision has no sessions, so a client that wants a thread names one.
        let named = json!(context.meta)["terret/thread"].as_str().map(str::to_owned);
        let thread = named.or(latest.map(|latest| latest.thread.clone()));
        let metadata = json!(context.meta)["terret/metadata"].as_object().cloned().unwrap_or_default();
        let request = Request { thread, metadata, ..Request::new(task, self.user.clone()) };
        self.finish(self.server.runs.start(request).await?, context).await
    }

    async fn decide(&self, run: &str, decisions: Vec<Decision>, context: &Context) -> Result<Outcome, Refusal> {
        let run = self.server.find(&self.user, run).await?;
        self.finish(self.server.runs.resume(&run, &self.user, decisions).await?, context).await
    }

    async fn finish(&self, mut follower: Follower, context: &Context) -> Result<Outcome, Refusal> {
        let mut outcome = Err(Refusal::unavailable("The run was interrupted."));
        loop {
            let Some(next) = context.ct.run_until_cancelled(follower.next()).await else {
                let run = self.server.runs.find(&self.user.name, &follower.run).await?;
                return Ok(self.server.runs.cancel(&run).await?);
            };
            match next?.as_deref() {
                Some(Event { kind: EventKind::RunFinished(finished), .. }) => outcome = Ok(finished.clone()),
                Some(event) => self.notify(event, context).await,
                None => return outcome,
            }
        }
    }

    /// A client that has gone misses these, and nothing more.
    async fn notify(&self, event: &Event, context: &Context) {
        if let (Some(token), Some(seq)) = (context.meta.get_progress_token(), event.seq)
            && let Ok(progress) =
                shaped(json!({"progressToken": token, "progress": seq, "message": json!(event)["type"]}))
        {
            let _ = context.peer.notify_progress(progress).await;
        }
        let EventKind::ToolResult { tool, output, .. } = &event.kind else { return };
        let lines = output.lines().filter(|_| self.wants_logs.load(Ordering::Relaxed));
        for log in lines.filter_map(|line| shaped(json!({"level": "info", "logger": tool, "data": line})).ok()) {
            #[expect(deprecated, reason = "the older revisions have logging")]
            let _ = context.peer.notify_logging_message(log).await;
        }
    }
}
