//! One API, as a source of tools.

use std::collections::HashMap;

use async_trait::async_trait;
use serde_json::Value;
use serde_json::value::RawValue;
use terret_core::envelope::{Failure, code};
use terret_core::json;
use terret_core::tool::{CallContext, Catalog, LeftOut, ToolOutcome, ToolSource, ToolSpec};
use url::Url;

use crate::listing::{Listing, Operation};
use crate::loading::{self, Loaded};
use crate::request::{self, Request};
use crate::sending::Sender;
use crate::settings::{Settings, parse_base_url};
use crate::template::Template;

pub struct Api {
    settings: Settings,
    listing: Listing,
    outlines: Vec<ToolSpec>,
    places: HashMap<String, usize>,
    digest: String,
    sender: Sender,
}

impl Api {
    /// Reads its description, and calls none of its operations. An error gives the cause.
    pub async fn load(settings: Settings) -> Result<Self, String> {
        let Loaded { listing, digest } = loading::load(&settings).await?;
        let base_url = settings.base_url.as_ref().map_or("", Url::as_str);
        let names = listing.operations.iter().map(|operation| operation.name.clone());
        Ok(Self {
            outlines: listing.operations.iter().map(Operation::outline).collect(),
            places: names.zip(0..).collect(),
            // An approval is for one server, and for what the description said when it was asked for.
            digest: blake3::hash(format!("{digest} {base_url}").as_bytes()).to_string(),
            sender: Sender::default(),
            listing,
            settings,
        })
    }

    /// Whether it has operations, and neither the app nor the description says where any of them is.
    pub fn lacks_server(&self) -> bool {
        let operations = &self.listing.operations;
        !operations.is_empty() && operations.iter().all(|operation| self.base_url(operation).is_none())
    }

    /// Whether anyone on the network could read its credentials.
    pub fn is_unencrypted(&self) -> bool {
        let is_exposed = |url: &Url| url.scheme() == "http" && !terret_net::is_this_machine(url);
        !self.settings.credentials.is_empty() && self.settings.base_url.as_ref().is_some_and(is_exposed)
    }

    fn base_url(&self, operation: &Operation) -> Option<Url> {
        self.settings.base_url.clone().or_else(|| parse_base_url(&operation.server).ok())
    }

    fn operation(&self, name: &str) -> Option<&Operation> {
        self.listing.operations.get(*self.places.get(name)?)
    }

    fn request(&self, operation: &Operation, arguments: &Value) -> Result<Request, Failure> {
        let unavailable = |why: String| Failure::new(code::UNAVAILABLE, why);
        let base_url = self.base_url(operation).ok_or_else(|| {
            unavailable(format!("It has no server. Add a `base_url` to [openapi.{}].", self.settings.name))
        })?;
        let template: Template = json::parse_stored(operation.template.get())
            .map_err(|_| unavailable("Its entry in Terret's cache is damaged. Delete the cache.".into()))?;
        let surroundings = request::Surroundings {
            base_url,
            reserved: self.settings.credentials.reserved(),
            routes: &self.listing.routes,
        };
        request::build(&operation.route, &template, arguments, surroundings)
            .map_err(|why| Failure::new(code::BAD_INPUT, why))
    }

    async fn call_operation(&self, name: &str, arguments: &Value) -> Result<Value, Failure> {
        let operation = self.operation(name).ok_or(Failure::new(code::UNKNOWN_TOOL, "There is no such operation."))?;
        let request = self.request(operation, arguments)?;
        self.sender.send(operation, request, &self.settings).await
    }
}

#[async_trait]
impl ToolSource for Api {
    fn name(&self) -> &str {
        &self.settings.name
    }

    fn tools(&self) -> &[ToolSpec] {
        &self.outlines
    }

    fn left_out(&self) -> &[LeftOut] {
        &self.listing.left_out
    }

    fn catalog(&self) -> Option<&dyn Catalog> {
        Some(self)
    }

    fn digest(&self) -> Option<&str> {
        Some(&self.digest)
    }

    fn checks_arguments(&self) -> bool {
        true
    }

    async fn call(&self, tool: &str, arguments: Value, _: CallContext) -> ToolOutcome {
        self.call_operation(tool, &arguments).await.into()
    }
}

impl Catalog for Api {
    fn input_schema(&self, tool: &str) -> Option<&RawValue> {
        Some(&self.operation(tool)?.input_schema)
    }

    fn output_schema(&self, tool: &str) -> Option<&RawValue> {
        self.operation(tool)?.output_schema.as_deref()
    }
}
