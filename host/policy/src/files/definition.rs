//! One policy's keys, in every spelling that CUGA's files and exports use.

use serde_json::{Map, Value};
use terret_core::json;
use terret_core::policy::Terms;
use terret_core::text::{did_you_mean, near_miss, slip_of};

use super::node::{Content, Node, ParseError};
use super::targets::Targets;
use super::terms;
use super::trigger::{MAP_KEYS, Target, TriggerSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Guard,
    Playbook,
    Guide,
    Approval,
    Formatter,
    Custom,
}

pub(super) const FOLDERS: [(&str, Kind); 10] = [
    ("intent_guards", Kind::Guard),
    ("guards", Kind::Guard),
    ("playbooks", Kind::Playbook),
    ("tool_guides", Kind::Guide),
    ("guides", Kind::Guide),
    ("tool_approvals", Kind::Approval),
    ("approvals", Kind::Approval),
    ("output_formatters", Kind::Formatter),
    ("formatters", Kind::Formatter),
    ("custom", Kind::Custom),
];

const TYPES: [(&str, Kind); 6] = [
    ("intent_guard", Kind::Guard),
    ("playbook", Kind::Playbook),
    ("tool_guide", Kind::Guide),
    ("tool_approval", Kind::Approval),
    ("output_formatter", Kind::Formatter),
    ("custom", Kind::Custom),
];

const SHARED_KEYS: &str =
    "name id description priority enabled type policy_type triggers intent_examples match metadata markdown_content";

impl Kind {
    fn own_keys(self) -> &'static str {
        match self {
            Self::Guard => "response response_type allow_override",
            Self::Playbook => "steps inject_as_system_prompt",
            Self::Guide => "target_tools target_apps prepend guide_content tool_guards guards_enabled",
            Self::Approval => {
                "required_tools required_apps approval_message show_code_preview auto_approve_after approvers expires"
            }
            Self::Formatter => "format_type format_config",
            Self::Custom => "plugin config approvers expires",
        }
    }
}

/// All that tells one policy from another, which its `id` does not.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Definition {
    pub(crate) name: String,
    pub(crate) priority: f64,
    pub(crate) enabled: bool,
    pub(crate) triggers: TriggerSet,
    pub(crate) body: Body,
    pub(crate) terms: Terms,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Body {
    Guard {
        refusal: String,
        only_records: bool,
    },
    Playbook {
        text: String,
        steps: Vec<Step>,
    },
    /// `guarded` are the tools that have a guard in Python, which Terret does not run.
    Guide {
        text: String,
        targets: Targets,
        prepend: bool,
        guarded: Vec<String>,
    },
    Approval {
        message: String,
        targets: Targets,
    },
    Rewrite(String),
    Data(String),
    Json {
        instructions: String,
        schema: Value,
    },
    Direct(String),
    Custom {
        plugin: String,
        config: Map<String, Value>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Step {
    pub(crate) instruction: String,
    pub(crate) outcome: Option<String>,
    pub(crate) tools: Vec<String>,
}

/// What is doubtful in a policy that can still be used.
#[derive(Default)]
pub(super) struct Remarks {
    /// It may leave a tool unprotected.
    pub(super) alerts: Vec<ParseError>,
    pub(super) warnings: Vec<ParseError>,
}

impl Definition {
    pub(super) fn read(
        node: &Node,
        body: &str,
        folder: Option<Kind>,
        file_name: &str,
        remarks: &mut Remarks,
    ) -> Result<Self, ParseError> {
        if !matches!(node.content, Content::Map(_) | Content::Null) {
            return node.error("a policy must hold keys, such as `name: Refunds`");
        }
        let Some(kind) = node.choice("type", &TYPES)?.or(node.choice("policy_type", &TYPES)?).or(folder) else {
            return node.error("this policy needs a `type`, or a place in a folder such as intent_guards/");
        };
        check_keys(node, kind, remarks)?;
        let mut triggers =
            TriggerSet::read(node, if kind == Kind::Formatter { Target::RequestAndAnswer } else { Target::Request })?;
        if triggers.is_empty() && matches!(kind, Kind::Guard | Kind::Playbook) {
            return node.error(
                "this policy has no triggers, so it would never fire\n  add, for example:\n    \
                triggers:\n      keywords: [refund]",
            );
        }
        let name = node.text("name")?.or(node.text("id")?).unwrap_or(file_name.to_owned());
        let text = node.text("markdown_content")?.filter(|text| !text.trim().is_empty()).unwrap_or(body.to_owned());
        let body = match kind {
            Kind::Guard => guard(node, text, &name)?,
            Kind::Playbook => Body::Playbook { text, steps: steps(node)? },
            Kind::Guide => guide(node, text, &mut triggers)?,
            Kind::Approval => approval(node, text, &name, &mut triggers, remarks)?,
            Kind::Formatter => formatter(node, text)?,
            Kind::Custom => custom(node)?,
        };
        Ok(Self {
            name,
            priority: node.number("priority")?.unwrap_or(50.0),
            enabled: node.flag("enabled")?.unwrap_or(true),
            triggers,
            body,
            terms: if matches!(kind, Kind::Approval | Kind::Custom) { terms::read(node)? } else { Terms::default() },
        })
    }
}

/// Real files carry notes of their own, so only a key that was surely meant to count is an error.
fn check_keys(node: &Node, kind: Kind, remarks: &mut Remarks) -> Result<(), ParseError> {
    let known = || SHARED_KEYS.split(' ').chain(kind.own_keys().split(' '));
    for (key, value) in
        node.entries().iter().filter(|(key, _)| !known().any(|name| name == key) && node.get(key).is_some())
    {
        if ["keywords", "natural_language", "operator", "threshold", "always"].contains(&key.as_str()) {
            return value.error(format!("`{key}` belongs under `triggers`; indent it there"));
        }
        match slip_of(key, known()).filter(|guess| guess.len() > 4 && node.get(guess).is_none()) {
            Some(guess) => return value.error(format!("unknown key `{key}`; did you mean `{guess}`?")),
            None if may_leave_gap(key, value, kind) => {
                let guess = did_you_mean(key, known().chain(MAP_KEYS));
                let advice = "what it names is not protected; correct the key, or move it under `metadata`";
                remarks.alerts.push((value.line, format!("`{key}` is ignored in this policy{guess}\n  {advice}")));
            }
            None => remarks
                .warnings
                .push((value.line, format!("`{key}` means nothing in this type of policy, and is ignored"))),
        }
    }
    Ok(())
}

/// Whether a key that is ignored seems meant to protect something, and is no mere note.
fn may_leave_gap(key: &str, value: &Node, kind: Kind) -> bool {
    let telling = kind.own_keys().split(' ').chain(MAP_KEYS).chain(["triggers"]);
    let names_things = kind == Kind::Approval && matches!(value.content, Content::List(_)) && key != "tags";
    let is_misspelt =
        slip_of(key, SHARED_KEYS.split(' ')).is_some_and(|guess| guess.len() > 2) || near_miss(key, telling).is_some();
    matches!(kind, Kind::Guard | Kind::Approval | Kind::Custom) && (names_things || is_misspelt)
}

fn guard(node: &Node, text: String, name: &str) -> Result<Body, ParseError> {
    let response = node.get("response").map(|response| response.get("content").unwrap_or(response));
    let refusal =
        response.map_or(text, |content| content.as_text("response").unwrap_or_else(|_| content.to_json().to_string()));
    let refusal = if refusal.trim().is_empty() { format!("This request is not allowed ({name}).") } else { refusal };
    Ok(Body::Guard { refusal, only_records: node.flag("allow_override")?.unwrap_or(false) })
}

fn steps(node: &Node) -> Result<Vec<Step>, ParseError> {
    let mut steps = Vec::new();
    for (item, place) in node.items("steps").iter().zip(1..) {
        let Ok(instruction) = item.get("instruction").unwrap_or(item).as_text("instruction") else {
            return item.error("a step needs an `instruction`");
        };
        let step = Step { instruction, outcome: item.text("expected_outcome")?, tools: item.words("tools_allowed")? };
        steps.push((item.number("step_number")?.unwrap_or(place.into()), step));
    }
    steps.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(steps.into_iter().map(|(_, step)| step).collect())
}

/// In a policy about tools, a trigger that names tools names more of them.
fn targets(node: &Node, [tools, apps]: [&str; 2], triggers: &mut TriggerSet) -> Result<Targets, ParseError> {
    let mut targets = std::mem::take(&mut triggers.tools);
    targets.tools.extend(node.words(tools)?);
    targets.apps.extend(node.words(apps)?);
    Ok(targets)
}

fn guide(node: &Node, text: String, triggers: &mut TriggerSet) -> Result<Body, ParseError> {
    let mut targets = targets(node, ["target_tools", "target_apps"], triggers)?;
    if targets.is_empty() {
        targets.tools.push("*".into());
    }
    let guarded = match node.get("tool_guards").map(|guards| &guards.content) {
        Some(Content::Map(guards)) => guards.iter().map(|(tool, _)| tool.clone()).collect(),
        _ if node.items("tool_guards").is_empty() => Vec::new(),
        _ => return node.error("`tool_guards` must have a key for each tool that it guards"),
    };
    Ok(Body::Guide {
        text: node.text("guide_content")?.unwrap_or(text),
        targets,
        prepend: node.flag("prepend")?.unwrap_or(false),
        guarded,
    })
}

fn approval(
    node: &Node,
    text: String,
    name: &str,
    triggers: &mut TriggerSet,
    remarks: &mut Remarks,
) -> Result<Body, ParseError> {
    let targets = targets(node, ["required_tools", "required_apps"], triggers)?;
    if targets.is_empty() {
        return node.error("an approval needs `required_tools` or `required_apps`");
    }
    if let Some(value) = node.get("auto_approve_after") {
        remarks.warnings.push((value.line, "`auto_approve_after` is ignored: only a person approves a call".into()));
    }
    let message =
        [node.text("approval_message")?.unwrap_or_default(), text].into_iter().find(|text| !text.trim().is_empty());
    Ok(Body::Approval { message: message.unwrap_or(name.to_owned()), targets })
}

fn formatter(node: &Node, text: String) -> Result<Body, ParseError> {
    let config = node.get("format_config");
    let text =
        config.map_or(text, |config| config.as_text("format_config").unwrap_or_else(|_| config.to_json().to_string()));
    let forms = ["markdown", "json_schema", "direct", "json", "table", "csv", "custom"].map(|form| (form, form));
    Ok(match node.choice("format_type", &forms)?.unwrap_or("markdown") {
        "json" => Body::Json { instructions: text, schema: Value::Bool(true) },
        "table" => Body::Data(format!("Give the answer as a Markdown table.\n{text}")),
        "csv" => Body::Data(format!("Give the answer as CSV.\n{text}")),
        _ if text.trim().is_empty() => {
            return node.error("a formatter needs a body, which says how to give the answer");
        }
        "direct" => Body::Direct(text),
        "json_schema" => {
            let schema = json::parse(json::unfenced(&text)).map_err(|error| error.to_string());
            let valid = |schema: Value| {
                jsonschema::validator_for(&schema).map(|_| schema).map_err(|error| format!("is not valid ({error})"))
            };
            let schema = schema
                .and_then(valid)
                .or_else(|why| config.unwrap_or(node).error(format!("the formatter's JSON Schema {why}")))?;
            Body::Json { instructions: format!("It must fit this JSON Schema:\n{schema}"), schema }
        }
        _ => Body::Rewrite(text),
    })
}

fn custom(node: &Node) -> Result<Body, ParseError> {
    let Some(plugin) = node.text("plugin")? else {
        return node.error("a custom policy needs `plugin`, the name of a component in plugins/");
    };
    let config = match node.get("config").map(|config| (config, config.to_json())) {
        None => Map::new(),
        Some((_, Value::Object(config))) => config,
        Some((config, _)) => return config.error("`config` must hold keys, such as `{ limit: 100 }`"),
    };
    Ok(Body::Custom { plugin: plugin.trim_end_matches(".wasm").to_owned(), config })
}
