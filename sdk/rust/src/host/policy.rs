//! What `#[policy]` expands to. The plugin's own crate exports it, so a plugin with only tools exports no policy.

pub use bindings::exports::terret::plugin::policy::{Failure as HostFailure, Guest, Verdict as HostVerdict};
use serde_json::{Map, Value};

use crate::{Failure, Subject, Verdict};

pub mod bindings {
    wit_bindgen::generate!({ path: "wit", world: "policy-plugin", pub_export_macro: true, disable_custom_section_link_helpers: true });
}

pub fn check(
    stage: &str,
    subject: &str,
    policy: fn(Subject) -> Result<Verdict, Failure>,
) -> Result<HostVerdict, HostFailure> {
    let ask = || {
        let mut subject: Map<String, Value> = serde_json::from_str(subject)?;
        subject.insert("stage".into(), stage.into());
        Ok(match policy(serde_json::from_value(subject.into())?)? {
            Verdict::Allow => HostVerdict::Allow,
            Verdict::Deny(reason) => HostVerdict::Deny(reason),
            Verdict::Ask(question) => HostVerdict::Ask(question),
            Verdict::Replace(subject) => HostVerdict::Replace(serde_json::to_string(&subject)?),
        })
    };
    ask().map_err(|Failure { code, error }| HostFailure { code, error })
}
