//! `remember` and `forget`. They take the user from the call's context, so no argument can name another.

use std::time::SystemTime;

use async_trait::async_trait;
use serde_json::{Value, json};
use terret_core::envelope::{Failure, code};
use terret_core::limits::{FACT_BYTES, FACTS};
use terret_core::memory::Fact;
use terret_core::store::StoreError;
use terret_core::tool::{CallContext, HARNESS, ToolOutcome, ToolSource, ToolSpec};

use super::Memory;
use super::identity::id_of;

const REMEMBER: &str = "remember";
const FORGET: &str = "forget";
/// From this cosine up, an older fact may say the same as a new one, or be what it corrects.
const SIMILAR: f32 = 0.7;
const MOST_SIMILAR: usize = 3;

pub struct MemoryTools {
    memory: Memory,
    specs: [ToolSpec; 2],
}

impl MemoryTools {
    pub fn new(memory: Memory) -> Self {
        let remember = spec(REMEMBER, include_str!("remember.txt").trim(), "fact");
        let forget =
            spec(FORGET, "Removes a fact from your memory, by its id, when it is wrong or the user asks.", "id");
        Self { memory, specs: [remember, forget] }
    }

    async fn remember(
        &self,
        text: &str,
        CallContext { facts: store, user, has_read_untrusted, .. }: &CallContext,
    ) -> Result<Value, Failure> {
        if text.is_empty() || text.len() > FACT_BYTES {
            return Err(Failure::new(code::BAD_INPUT, "A fact must have 1 to 1,024 bytes. Say it in one sentence."));
        }
        let id = id_of(user, text);
        let mut known = self.memory.facts(&**store, user).await.map_err(unavailable)?;
        if known.iter().any(|stored| stored.fact.id == id) {
            return Ok(json!({"id": id, "known": true}));
        }
        if known.len() >= FACTS {
            return Err(Failure::new(
                code::TOO_LARGE,
                format!("The memory is full, with {FACTS} facts. Forget one first."),
            ));
        }
        let mut similar = Vec::new();
        if !known.is_empty() {
            let cosines = self.memory.cosines(&**store, user, &mut known, text).await.map_err(unavailable)?;
            similar.extend(cosines.unwrap_or_default().into_iter().zip(known).filter(|(cosine, _)| *cosine >= SIMILAR));
            similar.sort_by(|a, b| b.0.total_cmp(&a.0));
        }
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64;
        store
            .add_fact(user, Fact::new(id.clone(), text.into(), now, *has_read_untrusted))
            .await
            .map_err(unavailable)?;
        let shown = similar.iter().take(MOST_SIMILAR).map(|(_, stored)| shown(&stored.fact));
        Ok(if similar.is_empty() { json!({"id": id}) } else { json!({"id": id, "similar": Value::from_iter(shown)}) })
    }
}

fn shown(fact: &Fact) -> Value {
    let mut shown = json!({"id": fact.id, "fact": fact.fact});
    if fact.untrusted {
        shown["untrusted"] = true.into();
    }
    shown
}

async fn forget(id: &str, context: &CallContext) -> Result<Value, Failure> {
    match context.facts.forget(&context.user, id).await.map_err(unavailable)? {
        true => Ok(json!({"forgotten": id})),
        false => Err(Failure::new("not_found", "No fact has that id. Give the `id` of one that you were shown.")),
    }
}

fn spec(name: &str, description: &str, parameter: &str) -> ToolSpec {
    let schema = json!({"type": "object", "properties": {parameter: {"type": "string"}}, "required": [parameter]});
    let mut spec = ToolSpec::new(name, description, schema);
    // So a call that a crash cut short is made again.
    spec.annotations.insert("idempotentHint".into(), true.into());
    spec
}

fn unavailable(error: StoreError) -> Failure {
    tracing::warn!("the memory cannot be used: {error}");
    Failure::new(code::UNAVAILABLE, "The memory cannot be reached. Try again later.")
}

#[async_trait]
impl ToolSource for MemoryTools {
    fn name(&self) -> &str {
        HARNESS
    }

    fn tools(&self) -> &[ToolSpec] {
        &self.specs
    }

    fn keeps_the_models_words(&self) -> bool {
        true
    }

    async fn call(&self, tool: &str, arguments: Value, context: CallContext) -> ToolOutcome {
        let text = |name: &str| arguments[name].as_str().unwrap_or_default().trim();
        if tool == REMEMBER { self.remember(text("fact"), &context).await } else { forget(text("id"), &context).await }
            .into()
    }
}
