//! A component that exports the plugin interface, as a source of tools.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use terret_core::envelope::{Failure, code};
use terret_core::json::{self, JsonError};
use terret_core::tool::{CallContext, ToolOutcome, ToolSource, ToolSpec};
use wasmtime::Store;
use wasmtime::component::InstancePre;

use crate::bindings::exports::terret::plugin::{policy, tools};
use crate::capabilities::{Caller, Guest};
use crate::code::{Code, LoadError};
use crate::instance::{Instance, apart};
use crate::network::Session;
use crate::{Grants, Sandbox};

/// A loaded plugin. Its code is compiled, or read from the cache, at its first call.
#[derive(Clone)]
pub struct Plugin {
    code: Arc<Code>,
    pub(crate) grants: Arc<Grants>,
    description: Arc<Description>,
}

/// What a component says about itself, which depends on nothing but its bytes.
#[derive(Default, Serialize, Deserialize)]
struct Description {
    tools: Vec<ToolSpec>,
    /// Present if it exports a policy.
    stages: Option<Vec<String>>,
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
        let note = format!("{}.about", code.digest);
        let description = match sandbox.cache.note(&note) {
            Some(description) => description,
            None => {
                let description = describe(&code, &grants.limits_only()).await?;
                sandbox.cache.keep_note(&note, &description);
                description
            }
        };
        Ok(Self { code, grants: Arc::new(grants), description: Arc::new(description) })
    }

    pub fn tools(&self) -> &[ToolSpec] {
        &self.description.tools
    }

    /// The stages at which its policy is asked, if it exports one.
    pub fn stages(&self) -> Option<&[String]> {
        self.description.stages.as_deref()
    }

    /// A new store for one call. `more` holds the fields of its context that are not the gate's.
    pub(crate) async fn instantiate(
        &self,
        context: CallContext,
        more: Value,
    ) -> Result<(InstancePre<Guest>, Instance), Failure> {
        let linked = self.code.linked().await.map_err(|error| self.code.unavailable(&error))?;
        let network = Some(Session::new(&self.code.name, self.grants.clone(), self.code.sandbox.dialler.clone()));
        let guest = Guest::new(
            &self.grants,
            Some(Caller { plugin: format!("{}{}", self.grants.state_prefix, self.code.name), more, context, network }),
        )?;
        Ok((linked.clone(), Instance::new(&self.code.sandbox, guest, self.grants.timeout)))
    }

    async fn call_tool(self, tool: String, arguments: String, context: CallContext) -> Result<ToolOutcome, Failure> {
        let (linked, mut instance) =
            self.instantiate(context, serde_json::json!({"config": self.grants.config})).await?;
        let returned = instance
            .enter(async |store: &mut Store<Guest>| {
                let component = linked.instantiate_async(&mut *store).await?;
                let exports = tools::GuestIndices::new(&linked)?.load(&mut *store, &component)?;
                exports.call_call_tool(store, &tool, &arguments).await
            })
            .await;
        let result = returned.and_then(|returned| match returned {
            Ok(data) => json::parse(&data).map_err(JsonError::in_result),
            Err(failure) => Err(Failure::new(failure.code, failure.error)),
        });
        let (result, output, state) = instance.store.data_mut().conclude(result);
        instance.retire();
        Ok(ToolOutcome { result, output, state })
    }
}

#[async_trait]
impl ToolSource for Plugin {
    fn name(&self) -> &str {
        &self.code.name
    }

    fn digest(&self) -> Option<&str> {
        Some(&self.code.digest)
    }

    async fn call(&self, tool: &str, arguments: Value, context: CallContext) -> ToolOutcome {
        let outcome = apart(self.clone().call_tool(tool.to_owned(), arguments.to_string(), context)).await;
        outcome.unwrap_or_else(|failure| Err(failure).into())
    }
}

async fn describe(code: &Arc<Code>, grants: &Grants) -> Result<Description, LoadError> {
    let linked = code.linked().await?;
    let (tools, policy) = (tools::GuestIndices::new(linked).ok(), policy::GuestIndices::new(linked).ok());
    if tools.is_none() && policy.is_none() {
        return Err(LoadError::NoExports);
    }
    let guest = Guest::new(grants, None).map_err(LoadError::Undescribed)?;
    let mut instance = Instance::new(&code.sandbox, guest, grants.timeout);
    let described = instance.enter(async |store: &mut Store<Guest>| {
        let component = linked.instantiate_async(&mut *store).await?;
        let listed = match tools {
            Some(tools) => tools.load(&mut *store, &component)?.call_list_tools(&mut *store).await?,
            None => Vec::new(),
        };
        let stages = match policy {
            Some(policy) => Some(policy.load(&mut *store, &component)?.call_stages(&mut *store).await?),
            None => None,
        };
        Ok((listed, stages))
    });
    let (listed, stages) = described.await.map_err(LoadError::Undescribed)?;
    let tools = listed.into_iter().map(read_spec).collect::<Result<_, _>>().map_err(LoadError::Undescribed)?;
    Ok(Description { tools, stages })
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
