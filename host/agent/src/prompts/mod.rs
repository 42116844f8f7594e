//! What the harness itself says to a model. Small models pay for every word here.

use crate::settings::Settings;
use crate::tools::Toolbox;

pub(crate) const EMPTY_REPLY: &str = include_str!("empty_reply.txt");
pub(crate) const CUT_OFF_REPLY: &str = include_str!("cut_off_reply.txt");

/// Fixed for the life of an agent, as prompt caches need.
pub(crate) fn system(settings: &Settings, toolbox: &Toolbox) -> String {
    let mut parts = vec![settings.instructions.trim()];
    if toolbox.listed().next().is_some() {
        parts.push(include_str!("tools.txt").trim());
    }
    parts.join("\n\n")
}
