//! An MCP server or an API, whose calls are recorded or replayed.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use terret_agent::Tool;
use terret_core::envelope::{Envelope, Failure, code};
use terret_core::outside::Outside;
use terret_core::tool::{CallContext, Catalog, LeftOut, ToolOutcome, ToolSource, ToolSpec};

/// The request under which a source's tools are recorded.
const LISTING: &str = "tools";

pub(crate) struct RecordedTools {
    outside: Arc<dyn Outside>,
    source: Arc<dyn ToolSource>,
}

impl RecordedTools {
    pub(crate) fn around(source: Arc<dyn ToolSource>, outside: Arc<dyn Outside>) -> Arc<dyn ToolSource> {
        Arc::new(Self { outside, source })
    }

    /// Stands in for a source that cannot list its tools without being reached.
    pub(crate) fn listed(name: &str, is_catalog: bool, outside: &dyn Outside) -> Result<Arc<dyn ToolSource>, String> {
        let listing = outside.replay(&LISTING.into())?;
        let spec = |entry: &Value| match entry.as_str() {
            Some(name) => Ok(ToolSpec::new(name, "", json!({}))),
            None => serde_json::from_value(entry.clone())
                .map_err(|error| format!("its recorded tools are damaged: {error}")),
        };
        let specs: Vec<ToolSpec> = terret_core::json::items(&listing).iter().map(spec).collect::<Result<_, _>>()?;
        let raw = |schema: Option<&Value>| to_raw_value(schema?).ok();
        let schemas =
            |spec: &ToolSpec| (spec.name.clone(), [Some(&spec.input_schema), spec.output_schema.as_ref()].map(raw));
        let schemas = is_catalog.then(|| Schemas(specs.iter().map(schemas).collect()));
        Ok(Arc::new(Listing { name: name.into(), specs, schemas }))
    }
}

/// A source may have thousands of tools, so those that the app has not chosen have only their names.
pub(crate) fn record_listing(source: &dyn ToolSource, chosen: &[Tool], outside: &dyn Outside) {
    let entry = |own: &ToolSpec| match chosen.iter().find(|tool| tool.own_name() == own.name) {
        Some(tool) => {
            let mut spec = tool.spec().clone();
            spec.name.clone_from(&own.name);
            json!(spec)
        }
        None => json!(own.name),
    };
    outside.record(LISTING.into(), source.tools().iter().map(entry).collect());
}

#[async_trait]
impl ToolSource for RecordedTools {
    fn name(&self) -> &str {
        self.source.name()
    }

    fn tools(&self) -> &[ToolSpec] {
        self.source.tools()
    }

    fn left_out(&self) -> &[LeftOut] {
        self.source.left_out()
    }

    fn catalog(&self) -> Option<&dyn Catalog> {
        self.source.catalog()
    }

    fn digest(&self) -> Option<&str> {
        self.source.digest()
    }

    fn checks_arguments(&self) -> bool {
        self.source.checks_arguments()
    }

    async fn call(&self, tool: &str, arguments: Value, context: CallContext) -> ToolOutcome {
        let request = json!({"tool": tool, "arguments": arguments});
        if self.outside.is_replayed() {
            return replayed(self.outside.replay(&request))
                .unwrap_or_else(|why| Err(Failure::new(code::UNAVAILABLE, why)).into());
        }
        let outcome = self.source.call(tool, arguments, context).await;
        let mut reply = Envelope::from(outcome.result.clone()).into_json();
        if !outcome.media.is_empty() {
            reply["media"] = outcome.media.clone().into();
        }
        self.outside.record(request, reply);
        outcome
    }
}

fn replayed(reply: Result<Value, String>) -> Result<ToolOutcome, String> {
    let reply = reply?;
    let media = terret_core::json::items(&reply["media"]).to_vec();
    let envelope = Envelope::from_json(reply).ok_or("the recorded reply is not an envelope")?;
    Ok(ToolOutcome { media, ..Result::from(envelope).into() })
}

struct Listing {
    name: String,
    specs: Vec<ToolSpec>,
    schemas: Option<Schemas>,
}

/// By tool, those of its input and its output.
struct Schemas(HashMap<String, [Option<Box<RawValue>>; 2]>);

impl Catalog for Schemas {
    fn input_schema(&self, tool: &str) -> Option<&RawValue> {
        self.0.get(tool)?[0].as_deref()
    }

    fn output_schema(&self, tool: &str) -> Option<&RawValue> {
        self.0.get(tool)?[1].as_deref()
    }
}

#[async_trait]
impl ToolSource for Listing {
    fn name(&self) -> &str {
        &self.name
    }

    fn tools(&self) -> &[ToolSpec] {
        &self.specs
    }

    fn catalog(&self) -> Option<&dyn Catalog> {
        self.schemas.as_ref().map(|schemas| schemas as _)
    }

    fn checks_arguments(&self) -> bool {
        true
    }

    async fn call(&self, _: &str, _: Value, _: CallContext) -> ToolOutcome {
        unreachable!("a listing is only ever inside `RecordedTools`, which replays its calls")
    }
}
