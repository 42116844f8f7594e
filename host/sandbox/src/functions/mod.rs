//! The exported functions of a component that knows nothing of Terret, as tools.

mod docs;
mod from_json;
mod schema;
mod to_json;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use terret_core::envelope::{Failure, code};
use terret_core::json::{self, JsonError};
use terret_core::tool::{LeftOut, ToolSpec};
use terret_core::words::spaced;
use wasmtime::component::types::{ComponentFunc, ComponentItem};
use wasmtime::component::{Component, Instance, Type, Val};
use wasmtime::{Store, format_err};

use crate::capabilities::Guest;
use crate::crash;
use docs::Docs;
use schema::{Describer, Direction, json_name};

/// Wasmtime gives each byte of a `list<u8>` a whole `Val`, so this is far less than a result may be.
const BINARY_BYTES: usize = 2 << 20;

/// Where a tool's function is among its component's exports.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Function {
    pub(crate) tool: String,
    /// Such as `local:clock/time@1.0.0`.
    interface: Option<String>,
    name: String,
}

#[derive(Default)]
pub(crate) struct Exports {
    pub(crate) tools: Vec<ToolSpec>,
    pub(crate) functions: Vec<Function>,
    pub(crate) left_out: Vec<LeftOut>,
}

/// It runs none of the component's code.
pub(crate) fn describe(component: &Component, bytes: &[u8]) -> Exports {
    let docs = Docs::read(bytes);
    let found = exported(component);
    let mut exports = Exports::default();
    for (interface, name, signature) in &found {
        let short_interface = interface.as_deref().map(short_name);
        let has_namesake = found.iter().any(|(other, other_name, _)| other_name == name && other != interface);
        let mut tool = match short_interface.filter(|_| has_namesake) {
            Some(interface) => json_name(&format!("{interface}-{name}")),
            None => json_name(name),
        };
        while exports.functions.iter().any(|earlier| earlier.tool == tool) {
            tool.push('_');
        }
        let description = docs.of_function(short_interface, name).map_or_else(|| spaced(name), str::to_owned);
        match spec(&tool, description, signature, &docs) {
            Ok(spec) => {
                exports.tools.push(spec);
                exports.functions.push(Function { tool, interface: interface.clone(), name: name.clone() });
            }
            Err(reason) => exports.left_out.push(LeftOut { name: tool, reason: reason.into() }),
        }
    }
    exports
}

fn exported(component: &Component) -> Vec<(Option<String>, String, ComponentFunc)> {
    let engine = component.engine();
    let mut found = Vec::new();
    for (name, export) in component.component_type().exports(engine) {
        match export.ty {
            ComponentItem::ComponentFunc(signature) => found.push((None, name.to_owned(), signature)),
            ComponentItem::ComponentInstance(interface) if !is_for_hosts(name) => {
                for (function, export) in interface.exports(engine) {
                    if let ComponentItem::ComponentFunc(signature) = export.ty {
                        found.push((Some(name.to_owned()), function.to_owned(), signature));
                    }
                }
            }
            _ => {}
        }
    }
    found
}

/// WASI's exports make a component a command or a server, Terret's are its own business, and componentize-py leaves
/// behind the interface with which it started the interpreter.
fn is_for_hosts(interface: &str) -> bool {
    interface.starts_with("wasi:") || interface.starts_with("terret:") || interface == "exports"
}

/// Without its package and its version.
fn short_name(interface: &str) -> &str {
    let unversioned = interface.split('@').next().unwrap_or_default();
    unversioned.rsplit('/').next().unwrap_or_default()
}

fn spec(name: &str, description: String, signature: &ComponentFunc, docs: &Docs) -> Result<ToolSpec, &'static str> {
    let arguments = Describer { docs, direction: Direction::Arguments }.object(signature.params().collect(), 0)?;
    let results = Describer { docs, direction: Direction::Result };
    let data = match signature.results().next() {
        Some(Type::Result(result)) => {
            result.err().map(|error| results.schema(&error, 0)).transpose()?;
            result.ok()
        }
        other => other,
    };
    let mut spec = ToolSpec::new(name, description, arguments);
    spec.output_schema = data.map(|data| results.schema(&data, 0)).transpose()?;
    Ok(spec)
}

impl Function {
    /// The outer error is the guest's death.
    pub(crate) async fn call(
        &self,
        store: &mut Store<Guest>,
        component: &Instance,
        arguments: &Value,
    ) -> wasmtime::Result<Result<Value, Failure>> {
        let interface = self.interface.as_ref().and_then(|name| component.get_export_index(&mut *store, None, name));
        let index = component.get_export_index(&mut *store, interface.as_ref(), &self.name);
        let function = index.and_then(|index| component.get_func(&mut *store, index));
        let function = function.ok_or_else(|| format_err!("it does not export `{}`", self.name))?;
        let signature = function.ty(&*store);
        let parameters = match from_json::parameters(signature.params(), arguments, BINARY_BYTES) {
            Ok(parameters) => parameters,
            Err(failure) => return Ok(Err(failure)),
        };
        store.set_hostcall_fuel((BINARY_BYTES + 1024) * size_of::<Val>());
        let mut results = vec![Val::Bool(false); signature.results().len()];
        let called = function.call_async(&mut *store, &parameters, &mut results).await;
        if called.as_ref().is_err_and(crash::is_too_much_to_copy) {
            let why = format!("The tool's result has over {} MiB of bytes, or as many values.", BINARY_BYTES >> 20);
            return Ok(Err(Failure::new(code::TOO_LARGE, why)));
        }
        called?;
        Ok(envelope(results.pop(), signature.results().next()))
    }
}

fn envelope(returned: Option<Val>, kind: Option<Type>) -> Result<Value, Failure> {
    let data = match (returned, kind) {
        (Some(Val::Result(Ok(data))), Some(Type::Result(kind))) => to_json::payload(data, kind.ok()),
        (Some(Val::Result(Err(error))), Some(Type::Result(kind))) => {
            let error = to_json::payload(error, kind.err());
            let message = if error.is_null() { "It failed, and gave no reason.".into() } else { json::to_text(&error) };
            return Err(Failure::new(code::TOOL_ERROR, message));
        }
        (returned, kind) => to_json::payload(returned.map(Box::new), kind),
    };
    // It is held to the limits that any other plugin's result is.
    json::parse(&data.to_string()).map_err(JsonError::in_result)
}
