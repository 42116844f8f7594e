//! Finds a folder's policies: Markdown with front matter, and JSON exports.

mod definition;
mod node;
mod strays;
mod targets;
mod terms;
pub(crate) mod trigger;

use std::path::{Path, PathBuf};

use serde_json::Value;
use terret_core::text::{line_at, slip_of};

pub(crate) use definition::{Body, Definition};
use definition::{FOLDERS, Kind, Remarks};
use node::{Node, ParseError, is_fence};
pub(crate) use targets::Targets;

/// One policy as it was written, and where.
pub struct PolicyFile {
    /// Such as `.terret/playbooks/refunds.md:2`.
    pub(crate) place: String,
    pub(crate) definition: Definition,
}

impl PolicyFile {
    /// The component that it names, if it is a custom policy.
    pub fn plugin(&self) -> Option<&str> {
        if let Body::Custom { plugin, .. } = &self.definition.body { Some(plugin) } else { None }
    }
}

/// What is wrong with an app's policies. With any error, the app must not start.
#[derive(Default)]
pub struct Report {
    pub errors: Vec<String>,
    pub(crate) alerts: Vec<String>,
    /// Files that look like policies, in folders that are not read. A specialist may yet read one as its own.
    elsewhere: Vec<PathBuf>,
    pub warnings: Vec<String>,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
}

impl Report {
    /// What may leave a tool unprotected. It is said at every start, and fails a check.
    pub fn alerts(&self) -> Vec<String> {
        let is_read =
            |stray: &PathBuf| self.files.iter().any(|file| file.canonicalize().ok() == stray.canonicalize().ok());
        let misplaced = self.elsewhere.iter().filter(|stray| !is_read(stray)).map(|stray| strays::misplaced(stray));
        self.alerts.iter().cloned().chain(misplaced).collect()
    }
}

/// Reads a file as text, or says why not.
type ReadText<'a> = &'a dyn Fn(&Path) -> Result<String, String>;

pub fn read_folder(folder: &Path, read_text: ReadText<'_>, report: &mut Report) -> Vec<PolicyFile> {
    let mut reader = FolderReader { read_text, report, found: Vec::new() };
    for path in reader.list(folder) {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase().replace('-', "_");
        match (FOLDERS.iter().find(|(known, _)| *known == name), extension(&path).as_str()) {
            (Some((_, kind)), _) => reader.read_all(&path, *kind, 0),
            (None, "json") => reader.read(&path, None, FolderReader::export),
            (None, "md") => reader.read(&path, None, FolderReader::markdown),
            _ if path.is_dir() => match slip_of(&name, FOLDERS.iter().map(|(known, _)| *known)) {
                Some(guess) => {
                    let folder = path.display();
                    reader
                        .report
                        .errors
                        .push(format!("{folder}: no policies are read from this folder; did you mean `{guess}`?"));
                }
                None => reader.report.elsewhere.extend(strays::under(&path, read_text)),
            },
            _ if !strays::is_backup(&path) && read_text(&path).is_ok_and(|text| strays::looks_like_policy(&text)) => {
                reader.report.alerts.push(strays::misplaced(&path));
            }
            _ => {}
        }
    }
    reader.found
}

/// The text under a key of some YAML, as it was typed. `None` also if that is not valid YAML.
pub fn yaml_text(yaml: &str, key: &str) -> Option<String> {
    Node::from_yaml(yaml, 0).ok()?.text(key).ok()?
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

struct FolderReader<'a> {
    read_text: ReadText<'a>,
    report: &'a mut Report,
    found: Vec<PolicyFile>,
}

impl FolderReader<'_> {
    fn list(&mut self, folder: &Path) -> Vec<PathBuf> {
        let listed = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> = listed.unwrap_or_else(|error| {
            self.report.errors.push(format!("cannot read the policy folder {}: {error}", folder.display()));
            Vec::new()
        });
        paths.retain(|path| !path.file_name().unwrap_or_default().to_string_lossy().starts_with('.'));
        paths.sort();
        paths
    }

    fn read_all(&mut self, folder: &Path, kind: Kind, depth: usize) {
        for path in self.list(folder) {
            match extension(&path).as_str() {
                _ if path.is_dir() && depth < 8 => self.read_all(&path, kind, depth + 1),
                "md" | "markdown" => self.read(&path, Some(kind), Self::markdown),
                _ => {
                    let message = format!("{} is not read, since a policy's name must end in .md", path.display());
                    let is_policy = strays::is_misnamed(&path, self.read_text);
                    if is_policy { &mut self.report.alerts } else { &mut self.report.warnings }.push(message);
                }
            }
        }
    }

    fn read(
        &mut self,
        path: &Path,
        kind: Option<Kind>,
        parse: fn(&mut Self, &Path, &str, Option<Kind>) -> Result<(), ParseError>,
    ) {
        self.report.files.push(path.to_owned());
        let parsed = (self.read_text)(path)
            .and_then(|text| parse(self, path, &text, kind).map_err(|error| located(path, error)));
        self.report.errors.extend(parsed.err());
    }

    fn markdown(&mut self, path: &Path, text: &str, kind: Option<Kind>) -> Result<(), ParseError> {
        let lines: Vec<_> = text.lines().collect();
        let opening = lines.iter().position(|line| !line.trim().is_empty()).filter(|&first| is_fence(lines[first]));
        let Some(opening) = opening else {
            let is_note = kind.is_none() || path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("readme"));
            return if is_note {
                self.pass_over(path, text);
                Ok(())
            } else {
                Err((1, "a policy starts with front matter between two `---` lines".into()))
            };
        };
        let rest = &lines[opening + 1..];
        let closing = rest
            .iter()
            .position(|line| is_fence(line))
            .ok_or((opening + 1, "this `---` is never closed by another".into()))?;
        let node = Node::from_yaml(&rest[..closing].join("\n"), opening + 1)?;
        if kind.is_none() && ["type", "policy_type", "triggers"].iter().all(|key| node.get(key).is_none()) {
            self.pass_over(path, text);
            return Ok(());
        }
        self.define(path, &node, rest[closing + 1..].join("\n").trim(), kind)
    }

    /// For a file that is taken for a note.
    fn pass_over(&mut self, path: &Path, text: &str) {
        if strays::looks_like_policy(text) {
            self.report.alerts.push(strays::misplaced(path));
        }
    }

    fn export(&mut self, path: &Path, text: &str, _: Option<Kind>) -> Result<(), ParseError> {
        let export: Value =
            serde_json::from_str(text).map_err(|error| (error.line(), format!("this is not valid JSON ({error})")))?;
        let policies = match export.get("policies").unwrap_or(&export) {
            Value::Array(policies) => policies.as_slice(),
            one if one.get("triggers").is_some() || one.get("policy_type").is_some() => std::slice::from_ref(one),
            // CUGA keeps other settings here too.
            _ => {
                self.pass_over(path, text);
                return Ok(());
            }
        };
        if export["enablePolicies"] == false {
            self.report
                .warnings
                .push(format!("{}: its policies are off, since `enablePolicies` is false", path.display()));
            return Ok(());
        }
        let mut offset = 0;
        for policy in policies {
            // A JSON value has no position, so a policy's line is that of its name.
            offset += text[offset..].find(&policy["name"].to_string()).unwrap_or(0);
            let defined = self.define(path, &Node::from_json(policy, line_at(text, offset)), "", None);
            self.report.errors.extend(defined.err().map(|error| located(path, error)));
        }
        Ok(())
    }

    fn define(&mut self, path: &Path, node: &Node, body: &str, kind: Option<Kind>) -> Result<(), ParseError> {
        let fallback_name = path.file_stem().unwrap_or_default().to_string_lossy();
        let mut remarks = Remarks::default();
        let definition = Definition::read(node, body, kind, &fallback_name, &mut remarks)?;
        // One that is turned off protects nothing in any case.
        let alerts = if definition.enabled { &mut self.report.alerts } else { &mut self.report.warnings };
        alerts.extend(remarks.alerts.into_iter().map(|error| located(path, error)));
        self.report.warnings.extend(remarks.warnings.into_iter().map(|error| located(path, error)));
        self.found.push(PolicyFile { place: format!("{}:{}", path.display(), node.line), definition });
        Ok(())
    }
}

fn located(path: &Path, (line, message): ParseError) -> String {
    format!("{}:{line}: {message}", path.display())
}

#[cfg(test)]
mod properties {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn any_front_matter_is_a_policy_or_an_error_that_names_its_file(
            yaml in r#"((name|triggers|keywords|priority|config)?(: |\n|\n  |- |&a |\*a|[\[\]{}"'>|#,]|x|1|é|---)){0,25}"#,
        ) {
            let folder = tempfile::tempdir().unwrap();
            std::fs::create_dir(folder.path().join("playbooks")).unwrap();
            std::fs::write(folder.path().join("playbooks/one.md"), "").unwrap();
            let mut report = Report::default();
            let files = read_folder(folder.path(), &|_| Ok(format!("---\n{yaml}\n---\nDo it.")), &mut report);
            prop_assert!(files.len() == 1 || report.errors.iter().any(|error| error.contains("one.md")));
        }

        #[test]
        fn quoted_text_comes_back_as_it_was(text in r"\PC{0,30}") {
            let yaml = format!("description: {}", serde_json::Value::from(text.as_str()));
            prop_assert_eq!(yaml_text(&yaml, "description"), Some(text));
        }
    }
}
