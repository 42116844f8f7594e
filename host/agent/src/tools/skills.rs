//! An agent's skills. Only their names and descriptions are in the prompt, and past a number not even those.

use std::sync::Arc;

use serde_json::{Value, json};
use terret_core::envelope::Failure;
use terret_core::skill::Skill;
use terret_core::text::{clip, near_miss};
use terret_core::words::spaced;

use super::builtin::{Builtin, MOST_FOUND, MOST_OFFERED};

/// A little over the specification's limit, which real skills pass.
const DESCRIPTION_CHARACTERS: usize = 1200;

pub(crate) struct Skills {
    all: Vec<Arc<Skill>>,
}

impl Skills {
    pub(super) fn new(all: Vec<Arc<Skill>>) -> Self {
        Self { all }
    }

    pub(crate) fn all(&self) -> &[Arc<Skill>] {
        &self.all
    }

    pub(super) fn builtins(&self) -> &[Builtin] {
        match self.all.len() {
            0 => &[],
            1..=MOST_OFFERED => &[Builtin::LoadSkill, Builtin::ReadSkillFile],
            _ => &[Builtin::FindSkills, Builtin::LoadSkill, Builtin::ReadSkillFile],
        }
    }

    /// Their part of the system prompt.
    pub(crate) fn introduction(&self) -> Option<String> {
        let line = |skill: &Arc<Skill>| format!("\n- {}: {}", skill.name, description(skill));
        match self.all.len() {
            0 => None,
            1..=MOST_OFFERED => {
                let list: String = self.all.iter().map(line).collect();
                Some(format!("{}{list}", include_str!("../prompts/skills_listed.txt").trim()))
            }
            _ => Some(include_str!("../prompts/skills_searched.txt").trim().into()),
        }
    }

    /// The text by which each is found. With few skills there is no search, and so none.
    pub(crate) fn documents(&self) -> Vec<String> {
        if self.all.len() <= MOST_OFFERED {
            return Vec::new();
        }
        self.all.iter().map(|skill| format!("{}: {}", spaced(&skill.name), skill.description)).collect()
    }

    /// The data of a `find_skills` result, from the ranking of `documents`.
    pub(crate) fn found(&self, ranking: &[usize]) -> Value {
        let best = ranking.iter().take(MOST_FOUND).filter_map(|&position| self.all.get(position));
        let card = |skill: &Arc<Skill>| json!({"name": skill.name, "description": description(skill)});
        json!({"skills": best.map(card).collect::<Value>()})
    }

    pub(crate) fn load(&self, name: &str) -> Result<Value, Failure> {
        let skill = self.named(name)?;
        let mut loaded = json!({"name": skill.name, "instructions": skill.body});
        if !skill.files.is_empty() {
            loaded["files"] = json!(skill.files);
        }
        loaded["note"] = include_str!("../prompts/skill_loaded.txt").trim().into();
        Ok(loaded)
    }

    pub(crate) fn named(&self, name: &str) -> Result<&Skill, Failure> {
        self.all.iter().find(|skill| skill.name == name).map(|skill| &**skill).ok_or_else(|| {
            let guess = near_miss(name, self.all.iter().map(|skill| skill.name.as_str()));
            let hint = guess.map(|guess| format!(" Did you mean `{guess}`?")).unwrap_or_default();
            Failure::new("not_found", format!("There is no skill named `{}`.{hint}", clip(name, 100)))
        })
    }
}

fn description(skill: &Skill) -> String {
    clip(&skill.description, DESCRIPTION_CHARACTERS).into_owned()
}
