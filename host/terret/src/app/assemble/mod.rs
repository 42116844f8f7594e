//! From a definition to the parts of an agent and of all its specialists.

mod team;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use terret_agent::{AgentParts, Settings, Tool, Toolbox};
use terret_core::embed::Embedder;
use terret_core::policy::{Policies, Policy};
use terret_core::skill::Skill;
use terret_core::tool::{DELEGATE_TO, ToolSource};
use terret_documents::{DocumentTools, Library};
use terret_policy::{AbsentSource, KnownTool, Matcher, Report};
use terret_runtime::ReminderTools;
use terret_sandbox::{Plugin, Sandbox, SandboxedInterpreter, SandboxedReader};
use terret_search::{Index, Memory, MemoryTools};

use super::definition::Definition;
use super::findings::Findings;
use super::layout::Guarded;
use super::{documents, guarded, mcp, openapi, plugins, policies, skills, sources};
use crate::error::Cause;
use crate::progress::{self, OnProgress};
use crate::{Error, Model, Problem, Progress, Specialist};

type Team = BTreeMap<String, terret_agent::Specialist<AgentParts>>;

/// What every app of one tree shares.
pub(crate) struct Assembler {
    sandbox: Arc<Sandbox>,
    interpreter: Arc<SandboxedInterpreter>,
    pub(crate) reader: Arc<SandboxedReader>,
    on_progress: OnProgress,
    /// No app's plugins may get at another's workings either.
    guarded: Vec<Guarded>,
    pub(crate) findings: Findings,
    pub(crate) servers: mcp::Servers,
    /// The specialists that have their own, by paths such as `scout/maps`.
    pub(crate) models: BTreeMap<String, Model>,
    /// The names under which plugins that have tools keep their state.
    pub(crate) stateful: BTreeSet<String>,
    /// The documents of each app that has any, by prefixes such as `scout/`.
    pub(crate) libraries: BTreeMap<String, Arc<Library>>,
    pub(crate) policy_files: Vec<PathBuf>,
}

pub(crate) struct Assembled {
    pub(crate) parts: AgentParts,
    pub(crate) matcher: Arc<Matcher>,
    pub(crate) plugins: Vec<String>,
    pub(crate) skills: Vec<Arc<Skill>>,
    /// Every tool under it and the sources that are down, for its caller's policies to name.
    known: Vec<KnownTool>,
    down: Vec<AbsentSource>,
}

/// What an app's inline specialists choose from.
struct Pool<'a> {
    app: &'a Definition,
    /// Empty for the app itself, and otherwise such as `scout/`.
    prefix: &'a str,
    settings: &'a Settings,
    embedder: Arc<dyn Embedder>,
    plugins: BTreeMap<String, Plugin>,
    tools: Vec<Tool>,
    skills: Vec<Arc<Skill>>,
    down: Vec<AbsentSource>,
}

impl Assembler {
    pub(crate) fn new(app: &Definition, store: Option<&Path>, on_progress: OnProgress) -> Result<Self, Error> {
        let compiling = on_progress.clone();
        let on_compile = Arc::new(move |name: &str| compiling(Progress::Compiling(name.to_owned())));
        let sandbox = Sandbox::new(terret_sandbox::cache_folder(), on_compile).map_err(Error::app)?;
        let interpreter = Arc::new(SandboxedInterpreter::new(
            sandbox.clone(),
            terret_assets::component("interpreter").unwrap_or_default(),
            terret_assets::INTERPRETER_DIGEST,
        ));
        Ok(Self {
            reader: Arc::new(SandboxedReader::new(sandbox.clone(), terret_assets::component)),
            sandbox,
            interpreter,
            on_progress,
            guarded: app.tree().iter().flat_map(|app| guarded::places(app, store)).collect(),
            findings: Findings::default(),
            servers: mcp::Servers::default(),
            models: BTreeMap::new(),
            stateful: BTreeSet::new(),
            libraries: BTreeMap::new(),
            policy_files: Vec::new(),
        })
    }

    pub(crate) async fn app(
        &mut self,
        app: &Definition,
        prefix: &str,
        settings: Settings,
        native_tools: Vec<Tool>,
    ) -> Result<Assembled, Error> {
        let Definition { layout, config, environment, .. } = app;
        let mut report = Report::default();
        self.findings.others.extend_from_slice(environment.warnings());
        let own_files = policies::read(&layout.policy_folders, &mut report);
        let folder_of = |specialist: &Specialist| {
            Vec::from_iter(specialist.policies.as_ref().map(|folder| layout.root.join(folder)))
        };
        let their_files: Vec<_> =
            config.agents.values().map(|specialist| policies::read(&folder_of(specialist), &mut report)).collect();
        self.policy_files.extend_from_slice(&report.files);
        self.guarded.extend(report.files.iter().map(|file| Guarded::unwritable(file)));

        let mut plugins =
            plugins::load(&self.sandbox, &self.interpreter, app, prefix, &self.guarded, &mut self.findings).await;
        policies::report_idle(own_files.iter().chain(their_files.iter().flatten()), &plugins, &mut report);
        self.stateful.extend(
            plugins.iter().filter(|(_, plugin)| !plugin.tools().is_empty()).map(|(name, _)| format!("{prefix}{name}")),
        );
        let mut tools = plugins::tools(&plugins, config, &mut self.findings);
        let (remote_tools, mut down) =
            self.servers.connect(&config.mcp, &layout.root, environment, &mut self.findings).await;
        let (operations, apis_down) = openapi::load(app, &mut self.findings).await;
        down.extend(apis_down);
        tools.extend(remote_tools.into_iter().chain(operations).chain(native_tools));
        let skills = skills::load(&layout.skill_folders, &mut self.findings);
        let mut taken = Toolbox::builtin_names(&tools, &skills);
        taken.extend(config.agents.keys().map(|name| format!("{DELEGATE_TO}{name}")));
        plugins::skip_clashing_drop_ins(&mut plugins, &mut tools, taken, &mut self.findings);
        let embedder = self.embedder(app)?;
        let memory = config.memory.as_ref().map(|_| Memory { embedder: embedder.clone() });
        self.add_documents(app, prefix, embedder.clone(), &mut tools);
        memory.iter().for_each(|memory| sources::add_own_tools(MemoryTools::new(memory.clone()), &mut tools));
        if config.reminders {
            sources::add_own_tools(ReminderTools::default(), &mut tools);
        }
        let mut pool = Pool { app, prefix, settings: &settings, embedder, plugins, tools, skills, down };

        let mut team = Team::new();
        let mut known = Vec::new();
        for (name, specialist) in &config.agents {
            let description = self.outsider(&mut pool, name, specialist, &mut team, &mut known).await?;
            pool.tools.push(Tool::delegating(name, &description));
        }
        let (own_policies, matcher) = policies::bind(
            own_files,
            &pool.plugins,
            &mut pool.tools,
            &known,
            &pool.down,
            pool.embedder.clone(),
            &mut report,
        );
        known.extend(pool.tools.iter().map(policies::known));
        let mut listed_tools = BTreeSet::new();
        let mut listed_skills = BTreeSet::new();
        for ((name, specialist), files) in
            config.agents.iter().zip(their_files).filter(|((_, specialist), _)| specialist.instructions.is_some())
        {
            let (tools, skills) =
                self.share_of(&pool, name, specialist).map_err(|why| Error::app(format!("[agents.{name}]: {why}")))?;
            listed_tools.extend(tools.iter().map(|tool| tool.name().to_owned()));
            listed_skills.extend(skills.iter().map(|skill| skill.name.clone()));
            let parts = self.inline(&pool, name, (tools, skills), files, &mut report);
            team.insert(name.clone(), terret_agent::Specialist::Local(parts));
        }
        self.findings.fatal.extend(report.errors.iter().map(Problem::error));
        self.findings
            .others
            .extend(report.alerts().iter().map(|alert| Problem { cause: Cause::Gap, ..Problem::error(alert) }));
        self.findings.notes.extend(report.warnings.iter().map(Problem::warning));

        let Pool { embedder, plugins, tools, skills, down, .. } = pool;
        let (delegations, tools): (Vec<_>, Vec<_>) = tools.into_iter().partition(|tool| tool.specialist().is_some());
        let mut tools = config.tools.choose(
            tools.into_iter().chain(delegations.iter().map(Tool::share)).collect(),
            Tool::name,
            "tools",
            &mut self.findings,
        );
        tools.retain(|tool| {
            tool.specialist().is_none() && (config.tools.is_given() || !listed_tools.contains(tool.name()))
        });
        tools.extend(delegations);
        let mut own_skills = config.skills.choose(skills.clone(), |skill| &skill.name, "skills", &mut self.findings);
        own_skills.retain(|skill| config.skills.is_given() || !listed_skills.contains(&skill.name));
        let matcher = Arc::new(matcher);
        let parts = self.parts(settings, (tools, own_skills), (own_policies, matcher.clone()), prefix, embedder);
        Ok(Assembled {
            parts: AgentParts { specialists: team, memory: memory.map(|memory| Box::new(memory) as _), ..parts },
            matcher,
            plugins: plugins.into_keys().collect(),
            skills,
            known,
            down,
        })
    }

    fn add_documents(&mut self, app: &Definition, prefix: &str, embedder: Arc<dyn Embedder>, tools: &mut Vec<Tool>) {
        let library =
            documents::library(app, self.reader.clone(), embedder, self.on_progress.clone(), &mut self.findings);
        if let Some(library) = library {
            sources::add_own_tools(DocumentTools::new(library.clone()), tools);
            self.libraries.insert(prefix.into(), library);
        }
    }

    fn embedder(&self, app: &Definition) -> Result<Arc<dyn Embedder>, Error> {
        let on_download = progress::of_downloads(self.on_progress.clone());
        let embedder = app.config.embeddings.embedder(&app.layout.root, &app.environment, on_download);
        embedder.map_err(|error| Error::app(format!("[embeddings] cannot be used: {error}")))
    }

    fn parts(
        &mut self,
        settings: Settings,
        (tools, skills): (Vec<Tool>, Vec<Arc<Skill>>),
        (mut all, triggers): (Vec<Policy>, Arc<Matcher>),
        prefix: &str,
        embedder: Arc<dyn Embedder>,
    ) -> AgentParts {
        // One call is put before several agents' policies, whose verdicts are kept by these keys.
        all.iter_mut().for_each(|policy| policy.key.insert_str(0, prefix));
        let (toolbox, clashes) = Toolbox::new(tools, skills, settings.may_ask);
        self.findings.fatal.extend(clashes.iter().map(Problem::error));
        AgentParts {
            settings,
            toolbox,
            policies: Policies { all, triggers },
            index: Box::new(move |documents| Box::new(Index::new(documents, embedder.clone()))),
            interpreter: self.interpreter.clone(),
            memory: None,
            specialists: Team::new(),
        }
    }
}
