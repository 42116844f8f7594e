//! Notices files that were meant as policies, and are not read because of their name or their place.

use std::path::{Path, PathBuf};

use serde_json::Value;
use terret_core::text::slip_of;

use super::node::is_fence;

/// Keys that notes and other files of settings do not have.
const TELLING_KEYS: [&str; 9] = [
    "intent_examples",
    "required_tools",
    "required_apps",
    "approval_message",
    "target_tools",
    "target_apps",
    "format_type",
    "triggers",
    "plugin",
];
/// Folders beside the policies that have a job of their own.
const OTHER_FOLDERS: [&str; 5] = ["state", "sdk", "wit", "skills", "node_modules"];
/// Another program may keep a great many files there.
const MOST_LOOKED_AT: usize = 200;

pub(super) fn misplaced(path: &Path) -> String {
    format!(
        "{} looks like a policy, but it is not read, so it protects nothing\n  \
         save it as NAME.md in the folder of its type, such as tool_approvals/ or intent_guards/",
        path.display()
    )
}

/// Whether it has a key that only a policy has: as JSON, in its front matter, or else in its first paragraph.
pub(super) fn looks_like_policy(text: &str) -> bool {
    if let Ok(json) = serde_json::from_str::<Value>(text) {
        let held = json.get("policies").unwrap_or(&json);
        let policies = terret_core::json::one_or_many(held);
        return policies.iter().filter_map(Value::as_object).any(|policy| policy.keys().any(|key| is_telling(key)));
    }
    let mut lines = text.trim_start().lines().peekable();
    let has_front_matter = lines.next_if(|line| is_fence(line)).is_some();
    let head = lines.take_while(|line| if has_front_matter { !is_fence(line) } else { !line.trim().is_empty() });
    let mut keys = head.filter_map(|line| Some(line.split_once(':')?.0));
    keys.any(is_telling)
}

fn is_telling(key: &str) -> bool {
    slip_of(key, TELLING_KEYS).is_some_and(|meant| meant == key || meant.contains('_'))
}

/// An editor's copy of a file that is there, such as `pay.md~`.
pub(super) fn is_backup(path: &Path) -> bool {
    let name = name_of(path);
    let original = name.trim_end_matches(['~']).trim_end_matches(".bak").trim_end_matches(".orig");
    original != name && path.with_file_name(original).exists()
}

/// Of a file in a folder of policies whose name does not end in `.md`.
pub(super) fn is_misnamed(path: &Path, read_text: &dyn Fn(&Path) -> Result<String, String>) -> bool {
    let name = name_of(path).to_lowercase();
    let by_name = name.contains(".md.") || [".json", ".yaml", ".yml"].iter().any(|end| name.ends_with(end));
    let by_content =
        || read_text(path).is_ok_and(|text| text.trim_start().starts_with("---") || looks_like_policy(&text));
    !is_backup(path) && (by_name || by_content())
}

/// Those in a folder that policies are not read from.
pub(super) fn under(folder: &Path, read_text: &dyn Fn(&Path) -> Result<String, String>) -> Vec<PathBuf> {
    let mut strays = Vec::new();
    let mut pending = vec![folder.to_owned()];
    for _ in 0..MOST_LOOKED_AT {
        let Some(path) = pending.pop() else { break };
        let name = name_of(&path).to_lowercase();
        if name.starts_with('.') || OTHER_FOLDERS.contains(&&*name) || name == "skill.md" {
            continue;
        }
        pending.extend(path.read_dir().into_iter().flatten().flatten().take(MOST_LOOKED_AT).map(|entry| entry.path()));
        let may_be_policy = [".md", ".json", ".txt", ".yaml", ".yml"].iter().any(|end| name.ends_with(end));
        if may_be_policy && read_text(&path).is_ok_and(|text| looks_like_policy(&text)) {
            strays.push(path);
        }
    }
    strays.sort();
    strays
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
