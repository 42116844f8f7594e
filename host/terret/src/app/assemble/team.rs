//! The parts of each kind of specialist: inline, another app, or remote.

use std::sync::Arc;
use std::time::Duration;

use terret_agent::{AgentParts, Settings, Tool};
use terret_core::json::to_text;
use terret_core::remote::RemoteAgent;
use terret_core::skill::Skill;
use terret_models::ModelSettings;
use terret_policy::{KnownTool, PolicyFile, Report};

use super::{Assembler, Pool, Team};
use crate::app::definition::Definition;
use crate::app::environment::Environment;
use crate::app::recorded::RecordedAgent;
use crate::app::specialist::{ModelChoice, SkillChoice};
use crate::app::{policies, skills};
use crate::{Error, Model, Problem, Specialist};

/// The request under which a card's description is recorded.
const CARD: &str = "card";
/// How long loading waits for a remote agent's card, which it needs only for a description.
const CARD_PATIENCE: Duration = Duration::from_secs(5);

impl Assembler {
    /// Loads a specialist that is another app or is remote. Gives any specialist's description.
    pub(super) async fn outsider(
        &mut self,
        pool: &mut Pool<'_>,
        name: &str,
        specialist: &Specialist,
        team: &mut Team,
        known: &mut Vec<KnownTool>,
    ) -> Result<String, Error> {
        let mut description = specialist.description.clone();
        if let Some(app) = pool.app.apps.get(name) {
            let mut settings = Settings {
                name: name.into(),
                mode: specialist.mode.unwrap_or(app.config.mode),
                ..app.config.settings()
            };
            let own = app.config.model.is_chosen().then(|| ModelChoice::Described(app.config.model.clone().into()));
            settings.limits.context_window = self.choose_model(pool, name, specialist.model.clone().or(own), app);
            let assembled = Box::pin(self.app(app, &format!("{}{name}/", pool.prefix), settings, Vec::new())).await?;
            known.extend(assembled.known);
            pool.down.extend(assembled.down);
            team.insert(name.into(), terret_agent::Specialist::Local(assembled.parts));
            if description.trim().is_empty() {
                description.clone_from(&app.config.description);
            }
        } else if let Some(url) = &specialist.a2a {
            let connected = self.remote(name, url, specialist, &pool.app.environment, &mut description).await;
            match connected {
                Ok(remote) => _ = team.insert(name.into(), terret_agent::Specialist::Remote(remote)),
                Err(why) => {
                    self.findings.others.push(Problem::error(format!("the specialist `{name}` cannot be used: {why}")))
                }
            }
        }
        Ok(description)
    }

    /// Fills an empty description from the agent's card.
    async fn remote(
        &mut self,
        name: &str,
        url: &str,
        specialist: &Specialist,
        environment: &Environment,
        description: &mut String,
    ) -> Result<Arc<dyn RemoteAgent>, String> {
        let outside = environment.recorded.as_ref().map(|recorded| recorded.source("agents", name));
        let needs_card = description.trim().is_empty();
        if let Some(outside) = outside.clone().filter(|outside| outside.is_replayed()) {
            if needs_card {
                *description = to_text(&outside.replay(&CARD.into())?);
            }
            return Ok(Arc::new(RecordedAgent { agent: None, outside }));
        }
        let remote = specialist.remote(name, url, environment)?;
        if needs_card {
            match tokio::time::timeout(CARD_PATIENCE, remote.description()).await {
                Ok(Ok(from_card)) => *description = from_card,
                _ => self.findings.others.push(Problem::warning(format!(
                    "the card of `{name}` cannot be read; give [agents.{name}] a `description`"
                ))),
            }
            outside.iter().for_each(|outside| outside.record(CARD.into(), description.as_str().into()));
        }
        let remote = Arc::new(remote);
        Ok(match outside {
            Some(outside) => Arc::new(RecordedAgent { agent: Some(remote), outside }),
            None => remote,
        })
    }

    /// Gives the specialist's context window. `app` is the one whose variables come first.
    fn choose_model(&mut self, pool: &Pool<'_>, name: &str, choice: Option<ModelChoice>, app: &Definition) -> usize {
        let connect = |own: &ModelSettings| {
            Model::connect_own(own, &pool.app.config.model, &|name| {
                app.environment.get(name).or_else(|| pool.app.environment.get(name))
            })
        };
        let model = match choice {
            None => return pool.settings.limits.context_window,
            Some(ModelChoice::Given(model)) => model,
            Some(ModelChoice::Described(settings)) => connect(&settings).unwrap_or_else(|error| {
                self.findings.notes.push(Problem::warning(format!("the specialist `{name}` has no model: {error}")));
                Model::lacking(error)
            }),
        };
        let window = model.context_window.map_or(terret_agent::Limits::default().context_window, usize::from);
        self.models.insert(format!("{}{name}", pool.prefix), model);
        window
    }

    pub(super) fn share_of(
        &mut self,
        pool: &Pool<'_>,
        name: &str,
        specialist: &Specialist,
    ) -> Result<(Vec<Tool>, Vec<Arc<Skill>>), String> {
        let tools = pool.tools.iter().filter(|tool| tool.specialist().is_none()).map(Tool::share).collect();
        let tools = Specialist::globs(&specialist.tools)?.choose(
            tools,
            Tool::name,
            &format!("agents.{name}.tools"),
            &mut self.findings,
        );
        let skills = match &specialist.skills {
            None => Vec::new(),
            Some(SkillChoice::Folder(folder)) => skills::load(&[pool.app.layout.root.join(folder)], &mut self.findings),
            Some(SkillChoice::Named(globs)) => Specialist::globs(globs)?.choose(
                pool.skills.clone(),
                |skill| &skill.name,
                &format!("agents.{name}.skills"),
                &mut self.findings,
            ),
        };
        Ok((tools, skills))
    }

    pub(super) fn inline(
        &mut self,
        pool: &Pool<'_>,
        name: &str,
        (mut tools, skills): (Vec<Tool>, Vec<Arc<Skill>>),
        files: Vec<PolicyFile>,
        report: &mut Report,
    ) -> AgentParts {
        let specialist = &pool.app.config.agents[name];
        let mut settings = Settings {
            name: name.into(),
            instructions: specialist.instructions.clone().unwrap_or_default(),
            mode: specialist.mode.unwrap_or_default(),
            inherits_mode: specialist.mode.is_none(),
            limits: pool.settings.limits,
            may_ask: pool.settings.may_ask,
            knows_the_time: pool.settings.knows_the_time,
            ..Settings::default()
        };
        settings.limits.context_window = self.choose_model(pool, name, specialist.model.clone(), pool.app);
        let (own_policies, matcher) =
            policies::bind(files, &pool.plugins, &mut tools, &[], &pool.down, pool.embedder.clone(), report);
        self.parts(
            settings,
            (tools, skills),
            (own_policies, Arc::new(matcher)),
            &format!("{}{name}/", pool.prefix),
            pool.embedder.clone(),
        )
    }
}
