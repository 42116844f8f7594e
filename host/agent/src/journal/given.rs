//! All that a run was given by whoever asked for it, so that it can be asked for again.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::log::Journal;
use crate::record::Task;
use crate::settings::Mode;
use crate::values::Deferred;

/// `V` is a value, or the promise of one.
pub struct Given<V> {
    pub task: Task,
    pub mode: Mode,
    pub metadata: Map<String, Value>,
    pub output_schema: Option<Value>,
    pub variables: BTreeMap<String, V>,
    /// Each with its name and media type. An image is in base64, and a document is what it says.
    pub attachments: Vec<(String, String, V)>,
    /// To its questions.
    pub answers: Vec<String>,
}

impl Journal {
    pub fn given(&self) -> Given<Deferred<Value>> {
        let state = self.state();
        let attachments = state.given.attachments.iter().filter_map(|file| {
            let (name, content) = match &file.image {
                Some(blob) => (file.label(), Deferred::Needs(blob.clone(), Box::new(|content| content))),
                None => (file.stem.clone(), state.given.variables.get(&file.stem)?.deferred()),
            };
            Some((name, file.media_type.clone(), content))
        });
        let questions = state.tree().into_iter().flat_map(|state| &state.questions);
        Given {
            task: state.task.clone(),
            mode: state.mode,
            metadata: self.metadata().clone(),
            output_schema: self.requested_schema().cloned(),
            variables: self.request().1.into_iter().collect(),
            attachments: attachments.collect(),
            answers: questions.filter_map(|put| Some(put.reply.clone()??.text)).collect(),
        }
    }
}
