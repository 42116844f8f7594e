//! What both stores need in order to find the approvals that a person may decide.

use serde_json::json;
use terret_core::people::Person;

/// Of the `approvers` that rows have, those that a person satisfies. An app has only a few different ones, so
/// the rule is applied here, and the query only matches text.
pub(crate) fn satisfied_by(person: &Person, mut approvers: Vec<String>) -> Vec<String> {
    let is_satisfied = |lists: Vec<Vec<String>>| !lists.is_empty() && person.satisfies(&lists);
    approvers.retain(|json| serde_json::from_str(json).is_ok_and(is_satisfied));
    approvers
}

/// A person's name, as it would stand in a row's `requesters`.
pub(crate) fn as_requester(person: &Person) -> String {
    json!(person.name).to_string()
}
