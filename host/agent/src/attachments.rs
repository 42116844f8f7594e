//! The files and variables that come with a person's words: how they are named, stored and put to the model.
//!
//! A document becomes a variable, and so do any notes on it. All that the model reads of it therefore passes the
//! policies on input, as any variable does.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use terret_core::file::{self, Document, File, Place};
use terret_core::ids::BlobHash;
use terret_core::json;
use terret_core::store::Blob;
use unicode_normalization::UnicodeNormalization;

use crate::agent::Agent;
use crate::tools::names::fit_for_python;
use crate::values::{StoredValue, blob_of};

/// A file named after one of these would take it from every later script in its thread.
const NEEDED_BY_SCRIPTS: &str = "abs all any bool bytes dict divmod enumerate filter float format int isinstance iter \
    len list map max min next open range repr reversed round set sorted str sum tuple type zip";

/// An attachment, once it has been told apart and read.
pub struct ReadFile {
    pub name: String,
    pub media_type: String,
    pub bytes: usize,
    /// A hash of its name and content.
    pub digest: String,
    pub content: Content,
}

pub enum Content {
    Image(Vec<u8>),
    Document(Document),
}

/// An attachment, as a record holds it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Attached {
    pub(crate) name: String,
    pub(crate) media_type: String,
    pub(crate) bytes: usize,
    pub(crate) digest: String,
    /// Its variable's name. An image has no variable, but is known to the model by such a name too.
    pub(crate) stem: String,
    /// The variable that holds the notes on it.
    pub(crate) notes: Option<String>,
    pub(crate) image: Option<BlobHash>,
}

impl Attached {
    /// What the model is told that it is called. Its real name is a stranger's text that no policy has seen.
    pub(crate) fn label(&self) -> String {
        let is_plain = |text: &&str| text.len() <= 5 && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
        match self.name.rsplit_once('.').map(|(_, extension)| extension).filter(is_plain) {
            Some(extension) => format!("{}.{extension}", self.stem),
            None => self.stem.clone(),
        }
    }

    /// Only an image is kept as a file.
    pub(crate) fn file(&self) -> Option<File> {
        let place = Place { blob: self.image.as_ref()?.as_str(), block: None };
        Some(File::new(&self.name, &self.media_type, self.bytes, place))
    }

    pub(crate) fn for_model(&self) -> Option<File> {
        let mut image = self.file()?;
        image.name = self.label();
        Some(image)
    }
}

/// All that comes with a request's text, or with an answer's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Enclosures {
    pub(crate) variables: BTreeMap<String, StoredValue>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) attachments: Vec<Attached>,
}

impl Enclosures {
    pub(crate) fn new(
        variables: BTreeMap<String, Value>,
        files: Vec<ReadFile>,
        agent: &Agent,
        blobs: &mut Vec<Blob>,
    ) -> Result<Self, String> {
        let mut enclosures = Self::default();
        for (name, value) in variables {
            check_variable(&name, &value, agent).map_err(|why| format!("the variable `{name}` {why}"))?;
            enclosures.variables.insert(name, StoredValue::new(value, agent.variable_budget(), blobs));
        }
        for file in files {
            enclosures.attach(file, agent, blobs)?;
        }
        Ok(enclosures)
    }

    fn attach(&mut self, file: ReadFile, agent: &Agent, blobs: &mut Vec<Blob>) -> Result<(), String> {
        let ReadFile { name, media_type, bytes, digest, content } = file;
        let stem = self.free_name(&stem_of(&name), agent);
        let mut image = None;
        let mut notes_variable = None;
        match content {
            Content::Image(content) => {
                let blob = blob_of(file::as_blob(&content));
                image = Some(blob.hash.clone());
                blobs.push(blob);
            }
            Content::Document(Document { value, notes }) => {
                let value = StoredValue::from_json(value, agent.variable_budget(), blobs);
                let value = value.map_err(|error| format!("`{name}` cannot be read: what it holds {error}"))?;
                self.variables.insert(stem.clone(), value);
                if !notes.is_empty() {
                    let notes = StoredValue::new(notes.into(), agent.variable_budget(), blobs);
                    let variable = notes_variable.insert(self.free_name(&format!("{stem}_notes"), agent));
                    self.variables.insert(variable.clone(), notes);
                }
            }
        }
        self.attachments.push(Attached { name, media_type, bytes, digest, stem, notes: notes_variable, image });
        Ok(())
    }

    fn free_name(&self, wanted: &str, agent: &Agent) -> String {
        let is_taken = |name: &String| {
            self.variables.contains_key(name)
                || agent.toolbox.has_function(name)
                || self.attachments.iter().any(|attached| attached.stem == *name)
        };
        let numbered = (2..).map(|number| format!("{wanted}_{number}"));
        std::iter::once(wanted.to_owned()).chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.variables.is_empty() && self.attachments.is_empty()
    }

    pub(crate) fn is_from_a_file(&self, variable: &str) -> bool {
        self.attachments.iter().any(|attached| attached.stem == variable || attached.notes.as_deref() == Some(variable))
    }

    pub(crate) fn images(&self) -> Vec<File> {
        self.attachments.iter().filter_map(Attached::for_model).collect()
    }

    /// A person's words, with what came with them.
    pub(crate) fn after(&self, words: &str) -> String {
        let mut paragraphs = vec![words.to_owned()];
        paragraphs.extend(self.images().iter().map(|image| format!("The image {} is attached.", image.name)));
        for (name, value) in &self.variables {
            let source = self.attachments.iter().find(|attached| attached.stem == *name);
            let subject = match source {
                Some(attached) => format!("The attached file {} is the variable {name}, which", attached.label()),
                None => format!("The variable {name}"),
            };
            paragraphs.push(match &value.preview_of {
                Some(whole) => format!("{subject} holds {whole}. A preview: {}", value.shown),
                None => format!("{subject} holds: {}", value.shown),
            });
        }
        paragraphs.join("\n\n")
    }
}

fn check_variable(name: &str, value: &Value, agent: &Agent) -> Result<(), String> {
    if fit_for_python(name) != name {
        return Err(format!("needs a name that scripts can use, such as `{}`", fit_for_python(name)));
    }
    if agent.toolbox.has_function(name) {
        return Err("has the name of a tool; choose another".into());
    }
    json::parse(&value.to_string()).map(drop).map_err(|error| error.to_string())
}

/// The name in Python that is nearest to a file's.
fn stem_of(file_name: &str) -> String {
    let stem = file_name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map_or(file_name, |(stem, _)| stem);
    let unaccented: String =
        stem.nfkd().filter(|letter| !unicode_normalization::char::is_combining_mark(*letter)).collect();
    let words = unaccented.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut joined = Vec::from_iter(words).join("_");
    joined.truncate(50);
    if NEEDED_BY_SCRIPTS.split(' ').any(|needed| needed == joined) {
        joined.push('_');
    }
    fit_for_python(if joined.is_empty() { "file" } else { &joined })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_name_gives_a_name_that_python_takes() {
        let names =
            ["report.pdf", "Q3 sales (final).xlsx", "résumé.docx", "2026.csv", "請求書.pdf", "class.txt", ".env"];
        let stems = ["report", "Q3_sales_final", "resume", "_2026", "file", "class_", "env"];
        assert_eq!(names.map(stem_of), stems);
        assert_eq!(stem_of("sum.csv"), "sum_");
    }
}
