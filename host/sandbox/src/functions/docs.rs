//! The comments of a component's WIT, where its build has kept them in a `package-docs` section.

use serde_json::Value;
use wasmparser::{Parser, Payload};

/// Each section is a byte that gives its version, and then JSON.
const SECTION: &str = "package-docs";

#[derive(Default)]
pub(super) struct Docs {
    /// What is said of each world, which has no name here, and of each interface.
    scopes: Vec<(Option<String>, Value)>,
}

impl Docs {
    pub(super) fn read(component: &[u8]) -> Self {
        let mut docs = Self::default();
        for payload in Parser::new(0).parse_all(component).map_while(Result::ok) {
            if let Payload::CustomSection(section) = payload
                && section.name() == SECTION
                && let Ok(package) = serde_json::from_slice::<Value>(section.data().get(1..).unwrap_or_default())
            {
                docs.add_interfaces(&package["interfaces"]);
                for (_, world) in entries(&package["worlds"]) {
                    docs.scopes.push((None, world.clone()));
                    docs.add_interfaces(&world["interface_exports"]);
                    docs.add_interfaces(&world["interfaces"]);
                }
            }
        }
        docs
    }

    fn add_interfaces(&mut self, interfaces: &Value) {
        self.scopes.extend(entries(interfaces).map(|(name, interface)| (Some(name.clone()), interface.clone())));
    }

    pub(super) fn of_function(&self, interface: Option<&str>, name: &str) -> Option<&str> {
        let scopes = self.scopes.iter().filter(|(scope, _)| scope.as_deref() == interface);
        let mut candidates = scopes.flat_map(|(_, scope)| [&scope["func_exports"][name], &scope["funcs"][name]]);
        candidates.find_map(|said| said.as_str().or(said["docs"].as_str()))
    }

    /// Wasmtime gives a record no name. So it is known by its fields, if only one type's comments fit those.
    pub(super) fn of_field(&self, fields: &[&str], name: &str) -> Option<&str> {
        let types = self.scopes.iter().flat_map(|(_, scope)| entries(&scope["types"])).map(|(_, kind)| &kind["items"]);
        let fitting = types.filter(|items| entries(items).all(|(field, _)| fields.contains(&field.as_str())));
        let mut said = fitting.filter_map(|items| items[name].as_str());
        let first = said.next()?;
        said.all(|other| other == first).then_some(first)
    }
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}
