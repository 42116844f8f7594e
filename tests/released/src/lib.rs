//! Uses all that the first release's library documented. It must go on building as it is, so it is never edited.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use terret::{
    Agent, AgentBuilder, Approval, Decision, Envelope, Error, ErrorKind, Event, EventKind, Failure, Firing, Grants,
    History, LiveAgent, Mode, Model, Outcome, PlanStep, Problem, Progress, Request, Run, RunFilter, RunSummary,
    Specialist, Status, ToolSpec, Usage,
};

pub async fn build() -> Result<Agent, Error> {
    let grants = Grants::default()
        .read("data")
        .write("out")
        .env("REGION", "north")
        .http("example.com")
        .secret("KEY", "example.com")
        .timeout(Duration::from_secs(1))
        .memory(1 << 20);
    let clerk = Specialist::new("Sends reports.", "You send reports.")
        .tools(["send_*"])
        .skills(["*"])
        .policies("clerk")
        .mode(Mode::Accurate)
        .model(Model::replay("replies.json")?);
    let builder: AgentBuilder = AgentBuilder::from_app("app")?
        .instructions("You plan day trips.")
        .mode(Mode::Balanced)
        .model(Model::from_env()?.record("recording.json")?)
        .plugins("plugins")
        .policies(".cuga")
        .skills("skills")
        .specialist("clerk", clerk)
        .specialist("local", Specialist::app("other"))
        .specialist("remote", Specialist::a2a("https://example.com").description("Books.").token("token"))
        .grant("kit", grants)
        .tool(ToolSpec::new("echo", "Gives it back.", json!({})), |value: Value| async { Ok::<_, Failure>(value) })
        .name("trips")
        .store("store.db")
        .temporary_store()
        .on_progress(|_: Progress| {});
    let _: AgentBuilder = Agent::builder();
    builder.build().await
}

pub async fn run(agent: &Agent) -> Result<Outcome, Error> {
    let request = Request::new("Plan my Saturday").thread("t").user("u").mode(Mode::Fast).variable("budget", 40);
    let mut run: Run = agent.start(request.variable_from_file("map", "map.json")?);
    while let Some(event) = run.next_event().await {
        read_event(event);
    }
    run.cancel();
    let outcome = run.outcome().await?;
    let id: &str = &outcome.run;
    agent.resume(id).outcome().await?;
    agent.cancel(id).await?;
    agent.run(Request::call("echo", &json!({}))).await?;
    agent.with_model(agent.model()?).run("Plan my Sunday").await
}

pub fn decide(agent: &Agent, outcome: &Outcome) -> Run {
    let approvals = outcome.approvals.iter().map(|approval| Decision::approve().only(&approval.id));
    agent.decide(&outcome.run, approvals.chain([Decision::deny(), Decision::new(false, Some("Too much.".into()))]))
}

pub fn read_event(event: Event) {
    match event.kind {
        EventKind::ToolCall { id, tool, arguments, .. } => drop::<(String, String, Value)>((id, tool, arguments)),
        EventKind::ToolResult { result, .. } => drop::<Value>(Envelope::into_json(result)),
        _ => {}
    }
}

pub fn read_outcome(outcome: Outcome, _: PlanStep) -> bool {
    let _: String = outcome.text().to_string();
    let _: (String, String, Value) = (outcome.run, outcome.thread, outcome.answer);
    let _: (Vec<Approval>, Usage) = (outcome.approvals, outcome.usage);
    matches!(outcome.status, Status::Answered | Status::Waiting | Status::Cancelled)
}

pub async fn inspect() -> Result<(), Error> {
    let agent = Agent::load("app").await?;
    let _: Vec<&ToolSpec> = agent.tools().collect();
    let _: (&[Problem], Vec<Problem>) = (agent.problems(), agent.check().await);
    for Firing { name, kind, trigger, score, fires, borderline, .. } in agent.explain("refund").await? {
        let _: (String, String, String, Option<f64>, bool, bool) = (name, kind, trigger, score, fires, borderline);
    }
    let _: &History = agent.history();
    Ok(())
}

pub async fn look_back(filter: RunFilter) -> Result<Outcome, Error> {
    let history = History::open("app").await?;
    let _: u64 = History::copy("app", PathBuf::from("store.db"), "copy.db").await?;
    let _: u64 = history.prune(Duration::from_secs(60)).await?;
    let _: Vec<RunSummary> = history.runs(filter, 10).await?;
    let _: RunSummary = history.run("run").await?;
    let _: Vec<Event> = history.events("run").await?;
    let _: Value = history.value("run", "reference").await?;
    history.cancel("run").await
}

pub async fn follow() -> Result<Agent, Error> {
    let live = LiveAgent::load("app", AgentBuilder::temporary_store).await?;
    let _: bool = live.refresh().await?;
    Ok(live.current())
}

pub fn explain(error: &Error) -> (ErrorKind, Vec<(&str, bool)>) {
    let _: &dyn std::error::Error = &Error::new(error.kind(), "again");
    (error.kind(), error.problems().iter().map(|problem| (problem.message.as_str(), problem.is_error)).collect())
}
