//! The tools that a policy names.

/// Tools by their names, and by the names of their sources.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Targets {
    pub(crate) tools: Vec<String>,
    pub(crate) apps: Vec<String>,
}

impl Targets {
    pub(crate) fn is_empty(&self) -> bool {
        self.tools.is_empty() && self.apps.is_empty()
    }
}
