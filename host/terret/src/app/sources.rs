//! From any source of tools to the tools that an app has of it.

use std::sync::Arc;

use terret_agent::Tool;
use terret_core::tool::ToolSource;

use super::findings::Findings;
use super::values::{Globs, prefixed};

/// `table` is the kind of table in `agent.toml` that `prefix` and `chosen` come from, such as `mcp`.
pub(super) fn tools(
    source: Arc<dyn ToolSource>,
    table: &str,
    prefix: &str,
    chosen: &Globs,
    findings: &mut Findings,
) -> Vec<Tool> {
    let all = Tool::all_of(&source, |name| prefixed(prefix, name));
    chosen.choose(all, Tool::own_name, &format!("{table}.{}.tools", source.name()), findings)
}
