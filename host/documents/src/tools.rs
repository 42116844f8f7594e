//! `search_documents` and `read_document`.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};
use terret_core::envelope::{Failure, code};
use terret_core::limits::RESULT_BYTES;
use terret_core::tool::{CallContext, HARNESS, ToolOutcome, ToolSource, ToolSpec};

use crate::error::DocumentsError;
use crate::folder::Collection;
use crate::library::Library;

const SEARCH: &str = "search_documents";
const READ: &str = "read_document";
/// They are shown whole, and a small model's window must hold several searches.
const PASSAGES: usize = 5;

pub struct DocumentTools {
    library: Arc<Library>,
    specs: [ToolSpec; 2],
}

impl DocumentTools {
    pub fn new(library: Arc<Library>) -> Self {
        Self { specs: specs(&library.collections), library }
    }

    async fn search(&self, arguments: &Value) -> Result<Value, Failure> {
        let query = arguments["query"].as_str().unwrap_or_default();
        let found = self.library.search(query, arguments["collection"].as_str(), PASSAGES).await;
        let found = found.map_err(failure)?;
        if let Some(note) = &found.note {
            tracing::warn!("{note}");
        }
        Ok(json!(found))
    }

    async fn read(&self, arguments: &Value) -> Result<Value, Failure> {
        let file = arguments["file"].as_str().unwrap_or_default();
        let text = self.library.text(file, arguments["collection"].as_str(), arguments["page"].as_u64()).await;
        let text = text.map_err(failure)?;
        if text.len() > RESULT_BYTES {
            return Err(Failure::new(code::TOO_LARGE, "It is too long to read at once. Search it, or give a `page`."));
        }
        Ok(text.into())
    }
}

fn specs(collections: &[Collection]) -> [ToolSpec; 2] {
    let mut description = include_str!("search_documents.txt").trim().to_owned();
    for Collection { name, description: about, .. } in collections {
        description += format!("\n- {name}: {}", about.trim()).trim_end_matches([':', ' ']);
    }
    let text = json!({"type": "string", "minLength": 1});
    let names = Vec::from_iter(collections.iter().map(|collection| collection.name.as_str()));
    let collection = json!({"type": "string", "enum": names});
    let search =
        json!({"type": "object", "properties": {"query": text, "collection": collection}, "required": ["query"]});
    let mut read = json!({
        "type": "object",
        "properties": {"file": text, "page": {"type": "integer", "minimum": 1}},
        "required": ["file"],
    });
    if names.len() > 1 {
        read["properties"]["collection"] = collection;
    }
    let mut read = ToolSpec::new(READ, "Gives the text of a passage's file, or of one page of it.", read);
    read.output_schema = Some(json!({"type": "string"}));
    [ToolSpec::new(SEARCH, description, search).read_only(), read.read_only()]
}

fn failure(error: DocumentsError) -> Failure {
    let code = if matches!(error, DocumentsError::NotFound(_)) { "not_found" } else { code::UNAVAILABLE };
    Failure::new(code, error.to_string())
}

#[async_trait]
impl ToolSource for DocumentTools {
    fn name(&self) -> &str {
        HARNESS
    }

    fn tools(&self) -> &[ToolSpec] {
        &self.specs
    }

    fn gives_passages(&self, tool: &str) -> bool {
        tool == SEARCH
    }

    async fn call(&self, tool: &str, arguments: Value, _: CallContext) -> ToolOutcome {
        if tool == SEARCH { self.search(&arguments).await } else { self.read(&arguments).await }.into()
    }
}
