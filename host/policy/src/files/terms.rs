//! A policy's `approvers` and `expires`.

use std::time::Duration;

use terret_core::policy::Terms;

use super::node::{Node, ParseError};

const LONGEST: Duration = Duration::from_secs(10 * 366 * 24 * 60 * 60);

pub(super) fn read(node: &Node) -> Result<Terms, ParseError> {
    let mut approvers = node.words("approvers")?;
    approvers.retain(|role| !role.trim().is_empty());
    // Left as it is, the requester would decide, which is the opposite of what was meant.
    if let Some((_, empty)) = node.entries().iter().find(|(key, _)| key == "approvers" && approvers.is_empty()) {
        return empty.error("`approvers` names no role; write it like `approvers: [manager]`, or remove it");
    }
    Ok(Terms { approvers, expires: node.get("expires").map(time_limit).transpose()? })
}

fn time_limit(node: &Node) -> Result<Duration, ParseError> {
    match humantime::parse_duration(&node.as_text("expires")?) {
        Ok(time) if !time.is_zero() && time <= LONGEST => Ok(time),
        _ => node.error("`expires` must be a time of up to ten years, such as 30m, 12h or 2d"),
    }
}
