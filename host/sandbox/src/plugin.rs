//! A component, or a Python file that the interpreter runs, as a source of tools.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use terret_core::envelope::{Failure, code};
use terret_core::json::{self, JsonError};
use terret_core::tool::{CallContext, LeftOut, ToolOutcome, ToolSource, ToolSpec};
use wasmtime::Store;
use wasmtime::component::{Instance as Component, InstancePre};

use crate::bindings::exports::terret::plugin::{policy, tools};
use crate::capabilities::{Caller, Guest};
use crate::code::Code;
use crate::exchange::Session;
use crate::functions::{self, Exports, Function};
use crate::instance::{Instance, apart};
use crate::load_error::LoadError;
use crate::{DropIn, Grants, Sandbox, SandboxedInterpreter};

/// A loaded plugin. Its code is compiled, or read from the cache, at its first call.
#[derive(Clone)]
pub struct Plugin {
    name: Arc<str>,
    code: Arc<Code>,
    /// Present where `code` is the interpreter.
    drop_in: Option<Arc<DropIn>>,
    pub(crate) grants: Arc<Grants>,
    description: Arc<Description>,
}

/// What a component says about itself, which depends on nothing but its bytes.
#[derive(Default, Serialize, Deserialize)]
struct Description {
    tools: Vec<ToolSpec>,
    /// Present if it exports a policy.
    stages: Option<Vec<String>>,
    /// Its tools' functions, if it does not export the plugin interface.
    #[serde(default)]
    functions: Vec<Function>,
    #[serde(default)]
    left_out: Vec<LeftOut>,
}

impl Plugin {
    /// `pinned` is the `sha256:` digest that the file must have.
    pub async fn load(
        sandbox: &Arc<Sandbox>,
        name: &str,
        path: &Path,
        pinned: Option<&str>,
        grants: Grants,
    ) -> Result<Self, LoadError> {
        let code = Code::from_file(sandbox, name, path)?;
        if let Some(pinned) = pinned
            && code.sha256()? != pinned
        {
            return Err(LoadError::NotAsLocked);
        }
        Self::described(name, code, None, grants).await
    }

    pub async fn from_source(
        interpreter: &SandboxedInterpreter,
        name: &str,
        drop_in: DropIn,
        grants: Grants,
    ) -> Result<Self, LoadError> {
        Self::described(name, interpreter.code(), Some(drop_in), grants).await
    }

    async fn described(
        name: &str,
        code: Arc<Code>,
        drop_in: Option<DropIn>,
        grants: Grants,
    ) -> Result<Self, LoadError> {
        let cache = &code.sandbox.cache;
        let note = format!("{}{}.about", code.digest, drop_in.as_ref().map_or("", |source| &source.digest));
        let description = match cache.note(&note) {
            Some(description) => description,
            None => {
                let description = describe(&code, drop_in.as_ref(), &grants).await?;
                cache.keep_note(&note, &description);
                description
            }
        };
        let drop_in = drop_in.map(Arc::new);
        Ok(Self { name: name.into(), code, drop_in, grants: Arc::new(grants), description: Arc::new(description) })
    }

    /// Whether it runs from its source.
    pub fn is_drop_in(&self) -> bool {
        self.drop_in.is_some()
    }

    /// The stages at which its policy is asked, if it exports one.
    pub fn stages(&self) -> Option<&[String]> {
        self.description.stages.as_deref()
    }

    /// A new store for one call, and whom it is to work for. `more` holds the fields of its context that are not
    /// the gate's.
    pub(crate) async fn prepare(
        &self,
        context: CallContext,
        more: Value,
    ) -> Result<(InstancePre<Guest>, Instance, Caller), Failure> {
        let linked = self.code.linked().await.map_err(|error| self.code.unavailable(&error))?;
        let network = Some(Session::new(&self.name, self.grants.clone(), self.code.sandbox.dialler.clone()));
        let caller = Caller { plugin: format!("{}{}", self.grants.state_prefix, self.name), more, context, network };
        let instance = Instance::when_there_is_room(&self.code.sandbox, &self.grants).await;
        Ok((linked.clone(), instance, caller))
    }

    /// Makes its instance, with its grants. A source's top level runs before they apply, as it does in a build.
    pub(crate) async fn instantiate(
        &self,
        store: &mut Store<Guest>,
        linked: &InstancePre<Guest>,
        caller: Caller,
    ) -> wasmtime::Result<Component> {
        let Some(drop_in) = &self.drop_in else {
            store.data_mut().grant(&self.grants, caller)?;
            return linked.instantiate_async(store).await;
        };
        let interpreter = linked.instantiate_async(&mut *store).await?;
        let loaded = drop_in.load(store, linked, &interpreter, false).await?;
        let exports = loaded.map_err(|problem| Failure::new(code::CRASHED, problem))?;
        store.data_mut().grant(&self.grants, caller)?;
        exports.call_grant(store, &self.grants.environment()).await?;
        Ok(interpreter)
    }

    async fn call_tool(self, tool: String, arguments: Value, context: CallContext) -> Result<ToolOutcome, Failure> {
        let (linked, mut instance, caller) =
            self.prepare(context, serde_json::json!({"config": self.grants.config})).await?;
        let returned = instance
            .enter(async |store: &mut Store<Guest>| {
                let component = self.instantiate(store, &linked, caller).await?;
                if let Some(function) = self.description.functions.iter().find(|function| function.tool == tool) {
                    return function.call(store, &component, &arguments).await;
                }
                let exports = tools::GuestIndices::new(&linked)?.load(&mut *store, &component)?;
                Ok(match exports.call_call_tool(store, &tool, &arguments.to_string()).await? {
                    Ok(data) => json::parse(&data).map_err(JsonError::in_result),
                    Err(failure) => Err(Failure::new(failure.code, failure.error)),
                })
            })
            .await;
        let result = returned.flatten();
        let (result, output, state) = instance.store.data_mut().conclude(result);
        instance.retire();
        Ok(ToolOutcome { result, output, state, media: Vec::new() })
    }
}

#[async_trait]
impl ToolSource for Plugin {
    fn name(&self) -> &str {
        &self.name
    }

    fn tools(&self) -> &[ToolSpec] {
        &self.description.tools
    }

    fn left_out(&self) -> &[LeftOut] {
        &self.description.left_out
    }

    fn digest(&self) -> Option<&str> {
        Some(self.drop_in.as_ref().map_or(&self.code.digest, |source| &source.digest))
    }

    async fn call(&self, tool: &str, arguments: Value, context: CallContext) -> ToolOutcome {
        let outcome = apart(self.clone().call_tool(tool.to_owned(), arguments, context)).await;
        outcome.unwrap_or_else(|failure| Err(failure).into())
    }
}

async fn describe(code: &Arc<Code>, drop_in: Option<&DropIn>, grants: &Grants) -> Result<Description, LoadError> {
    let linked = code.linked().await?;
    let tools = tools::GuestIndices::new(linked).ok();
    let policy = policy::GuestIndices::new(linked).ok();
    if tools.is_none() && policy.is_none() {
        return describe_functions(code, linked);
    }
    let mut instance = Instance::when_there_is_room(&code.sandbox, grants).await;
    let described = instance.enter(async |store: &mut Store<Guest>| {
        let component = linked.instantiate_async(&mut *store).await?;
        if let Some(drop_in) = drop_in
            && let Err(problem) = drop_in.load(store, linked, &component, true).await?
        {
            return Ok(Err(LoadError::Source(problem)));
        }
        let listed = match tools {
            Some(tools) => tools.load(&mut *store, &component)?.call_list_tools(&mut *store).await?,
            None => Vec::new(),
        };
        let stages = match policy {
            Some(policy) => Some(policy.load(&mut *store, &component)?.call_stages(&mut *store).await?),
            None => None,
        };
        // The interpreter exports a policy whether or not the source has one.
        Ok(Ok((listed, stages.filter(|stages| drop_in.is_none() || !stages.is_empty()))))
    });
    let (listed, stages) = described.await.map_err(LoadError::Undescribed)??;
    let tools = listed.into_iter().map(read_spec).collect::<Result<_, _>>().map_err(LoadError::Undescribed)?;
    Ok(Description { tools, stages, ..Description::default() })
}

fn describe_functions(code: &Code, linked: &InstancePre<Guest>) -> Result<Description, LoadError> {
    let Exports { tools, functions, left_out } = functions::describe(linked.component(), &code.bytes()?);
    if tools.is_empty() {
        let example = left_out.first().map(|LeftOut { name, reason }| format!(" (`{name}` cannot: {reason})"));
        return Err(LoadError::NoExports(example.unwrap_or_default()));
    }
    Ok(Description { tools, functions, left_out, stages: None })
}

fn read_spec(tool: tools::Tool) -> Result<ToolSpec, Failure> {
    let parse = |part: &str, text: &str| {
        let failure = |error| Failure::new(code::BAD_OUTPUT, format!("the {part} of `{}` {error}", tool.name));
        json::parse(text).map_err(failure)
    };
    let mut spec = ToolSpec::new(&tool.name, &tool.description, parse("input schema", &tool.input_schema)?);
    if tool.name.is_empty() || !spec.input_schema.is_object() {
        return Err(Failure::new(
            code::BAD_OUTPUT,
            format!("`{}` needs a name, and an object as its schema", tool.name),
        ));
    }
    spec.output_schema = tool.output_schema.as_ref().map(|schema| parse("output schema", schema)).transpose()?;
    if !tool.annotations.trim().is_empty()
        && let Value::Object(annotations) = parse("annotations object", &tool.annotations)?
    {
        spec.annotations = annotations;
    }
    Ok(spec)
}
