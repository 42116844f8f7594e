//! An agent's tools, under every name that a caller may use for them.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};
use terret_core::envelope::{Failure, code};
use terret_core::skill::Skill;
use terret_core::text::{clip, near_miss};
use terret_core::tool::ToolSpec;
use terret_core::words::spaced;

use super::builtin::{ASK_USER, Builtin, MOST_FOUND};
use super::names::{fit_for_providers, fit_for_python, is_named_in};
use super::searching::{self, Searched};
use super::skills::Skills;
use super::tool::{Runner, Tool};
use super::{ids, names};
use crate::prompts;
use crate::settings::Mode;

/// The tools that a run offers its model.
pub(crate) struct Offer {
    pub(crate) tools: Arc<[ToolSpec]>,
    pub(crate) functions: Arc<[ToolSpec]>,
    /// About how much of the prompt they take.
    pub(crate) bytes: usize,
}

/// All of an agent's tools.
pub struct Toolbox {
    tools: Vec<Tool>,
    by_name: HashMap<String, usize>,
    searched: Searched,
    /// By whether the run plans, then by whether it has scripts.
    offers: [[OnceLock<Offer>; 2]; 2],
    pub(crate) skills: Skills,
}

impl Toolbox {
    /// Also gives a message for each name that two tools have. With any, it must not be used.
    pub fn new(own: Vec<Tool>, skills: Vec<Arc<Skill>>, may_ask: bool) -> (Self, Vec<String>) {
        let skills = Skills::new(skills);
        let searched = Searched::among(&own);
        let builtins =
            Vec::from_iter(Self::builtins(searched, &skills).into_iter().map(|each| Self::builtin(each, &own)));
        let ask_user = may_ask.then(|| Self::ask_user(&own));
        let mut tools: Vec<_> = builtins.into_iter().chain(ask_user).chain(own).collect();
        let mut by_name = HashMap::new();
        let mut clashes = Vec::new();
        for (place, tool) in tools.iter().enumerate() {
            if let Some(earlier) = by_name.insert(tool.spec.name.clone(), place) {
                let name = &tool.spec.name;
                let first = tools[earlier].source();
                let second = tool.source();
                clashes.push(format!(
                    "`{first}` and `{second}` both have a tool named `{name}`\n  to tell them apart, give one a \
                     prefix in its [plugins.…], [mcp.…] or [openapi.…] table of agent.toml, such as:\n    \
                     [plugins.{second}]\n    prefix = \"{second}_\""
                ));
            }
        }
        for (place, tool) in tools.iter_mut().enumerate() {
            tool.wire_name = names::claim(&tool.spec.name, fit_for_providers, place, &mut by_name);
            tool.script_name = names::claim(&tool.spec.name, fit_for_python, place, &mut by_name);
        }
        (Self { tools, by_name, searched, offers: Default::default(), skills }, clashes)
    }

    fn builtin(builtin: Builtin, own: &[Tool]) -> Tool {
        let mut spec = builtin.spec();
        if builtin == Builtin::FindTools {
            // The model has no other sign of what there is to search for.
            let apis = BTreeSet::from_iter(own.iter().filter(|tool| tool.is_from_catalog()).map(Tool::source));
            if !apis.is_empty() {
                spec.description += &format!(" They include these APIs: {}.", Vec::from_iter(apis).join(", "));
            }
        }
        Tool::run_by(Runner::Builtin(builtin), spec)
    }

    /// An app's own tool of that name keeps it.
    fn ask_user(own: &[Tool]) -> Tool {
        let mut spec = Builtin::AskUser.spec();
        if own.iter().any(|tool| tool.spec.name == ASK_USER) {
            spec.name.insert_str(0, "terret_");
        }
        Tool::run_by(Runner::Builtin(Builtin::AskUser), spec)
    }

    pub(crate) fn has_ask_user(&self) -> bool {
        self.tools.iter().any(|tool| tool.builtin() == Some(Builtin::AskUser))
    }

    fn builtins(searched: Searched, skills: &Skills) -> Vec<Builtin> {
        let mut builtins = [&[Builtin::RunPython, Builtin::UpdatePlan], skills.builtins()].concat();
        if searched != Searched::Nothing {
            builtins.extend([Builtin::FindTools, Builtin::CallTool]);
        }
        builtins
    }

    /// The names that the harness takes for itself, in an agent with these tools and skills.
    pub fn builtin_names(own_tools: &[Tool], skills: &[Arc<Skill>]) -> Vec<String> {
        let builtins = Self::builtins(Searched::among(own_tools), &Skills::new(skills.to_vec()));
        builtins.into_iter().map(|builtin| builtin.spec().name).collect()
    }

    /// The app's own tools.
    pub fn listed(&self) -> impl Iterator<Item = &Tool> {
        self.tools.iter().filter(|tool| tool.builtin().is_none())
    }

    /// An app that marks no tool as read-only has not said which ones change things.
    fn marks_reads(&self) -> bool {
        self.listed().any(|tool| tool.spec.is_read_only() && !tool.comes_with_terret())
    }

    /// The app's tools that are known to change things.
    pub(crate) fn actions(&self) -> Vec<&Tool> {
        let marks_reads = self.marks_reads();
        self.listed().filter(|tool| marks_reads && !tool.spec.is_read_only()).collect()
    }

    /// What a run offers its model. Variables need scripts even where there are no tools.
    pub(crate) fn offer(&self, mode: Mode, has_variables: bool) -> &Offer {
        let plans = mode != Mode::Fast;
        let has_scripts = has_variables || self.listed().next().is_some() || self.has_ask_user();
        self.offers[usize::from(plans)][usize::from(has_scripts)].get_or_init(|| {
            let is_offered = |tool: &&Tool| match tool.builtin() {
                None => !self.searched.includes(tool),
                Some(Builtin::RunPython) => has_scripts,
                Some(Builtin::UpdatePlan) => plans,
                Some(_) => true,
            };
            let tools: Arc<[ToolSpec]> = self.tools.iter().filter(is_offered).map(Tool::offer).collect();
            // The app's own come first, since a model gives those the most weight.
            let own_first = self.listed().chain(self.tools.iter().filter(|tool| tool.builtin().is_some()));
            let functions = own_first.filter(is_offered).filter_map(|tool| self.as_function(tool)).collect();
            Offer { bytes: serde_json::to_vec(&tools).map_or(0, |json| json.len()), tools, functions }
        })
    }

    /// As the code protocol shows it. A block needs no function in order to run a script or call a tool by name.
    fn as_function(&self, tool: &Tool) -> Option<ToolSpec> {
        let mut function = tool.spec().clone();
        // Told of a mere list in this way, a model passes the name to it.
        let is_search = |name: &str| self.resolve(name).is_ok_and(|found| ids::search_parameter(&found.spec).is_some());
        for (parameter, finder) in self.id_finders(tool).into_iter().filter(|(_, finder)| is_search(finder)) {
            if let Some(field) = function.input_schema["properties"][parameter].as_object_mut() {
                field.entry("description").or_insert(format!("an id. For a name, get it from {finder}.").into());
            }
        }
        if self.marks_reads() && tool.builtin().is_none() && !tool.spec.is_read_only() {
            function.description = format!("{}\n{}", function.description.trim(), prompts::CHANGES_THINGS.trim());
        }
        if self.searched == Searched::Operations && tool.builtin() == Some(Builtin::FindTools) {
            function.description += include_str!("../prompts/find_in_code.txt").trim_end();
        }
        function.name.clone_from(&tool.script_name);
        (!matches!(tool.builtin(), Some(Builtin::RunPython | Builtin::CallTool))).then_some(function)
    }

    /// For each of a tool's arguments that is an id, the Python name of a tool that seems to find such ids.
    pub(crate) fn id_finders(&self, tool: &Tool) -> Vec<(String, String)> {
        let with_finder = |parameter: &str| {
            let others = self.listed().map(|other| &other.spec).filter(|other| other.name != tool.spec.name);
            let finder = self.resolve(&ids::finder(parameter, others)?.name).ok()?;
            Some((parameter.to_owned(), finder.script_name.clone()))
        };
        tool.spec.parameters().filter_map(with_finder).collect()
    }

    /// The tools that a script may call and mentions.
    pub(crate) fn named_in(&self, code: &str) -> impl Iterator<Item = &Tool> {
        self.tools
            .iter()
            .filter(move |tool| tool.builtin() != Some(Builtin::RunPython) && is_named_in(code, &tool.script_name))
    }

    /// Whether Python knows a tool by this name, which no variable can then have.
    pub(crate) fn has_function(&self, name: &str) -> bool {
        self.by_name.get(name).is_some_and(|&place| self.tools[place].script_name == name)
    }

    pub(crate) fn resolve(&self, name: &str) -> Result<&Tool, Failure> {
        let found = self.by_name.get(name).or_else(|| self.by_name.get(names::without_model_noise(name)));
        found.map(|&place| &self.tools[place]).ok_or_else(|| {
            let hint =
                match (near_miss(name, self.tools.iter().map(|tool| tool.wire_name.as_str())), self.listed().count()) {
                    _ if name == "final_answer" => "To answer, reply in plain words, with no call.".into(),
                    (_, 0) => "This agent has no tools.".into(),
                    (Some(known), _) => format!("Did you mean `{known}`?"),
                    (None, _) if self.searched == Searched::Nothing => {
                        let names: Vec<_> = self.listed().map(|tool| tool.wire_name.as_str()).collect();
                        format!("The tools are: {}.", names.join(", "))
                    }
                    (None, _) => "Search for one with find_tools.".into(),
                };
            Failure::new(code::UNKNOWN_TOOL, format!("There is no tool named `{}`. {hint}", clip(name, 100)))
        })
    }

    /// The data of a `find_tools` result, from the ranking of `documents`.
    pub(crate) fn found(&self, ranking: &[usize]) -> Value {
        let listed: Vec<_> = self.listed().collect();
        let best = ranking.iter().take(MOST_FOUND).filter_map(|&position| listed.get(position));
        json!({"tools": searching::cards(best.copied())})
    }

    /// The text by which each of the app's tools is found. With few tools there is no search, and so none.
    pub(crate) fn documents(&self) -> Vec<String> {
        if self.searched == Searched::Nothing {
            return Vec::new();
        }
        self.listed().map(|tool| format!("{}: {}", spaced(&tool.spec.name), tool.spec.description)).collect()
    }
}
