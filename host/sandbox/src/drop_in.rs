//! A Python plugin that runs from its source, in the embedded interpreter.

use std::collections::BTreeMap;

use wasmtime::Store;
use wasmtime::component::{Instance, InstancePre};

use crate::capabilities::Guest;
use crate::python::exports::terret::script::drop_ins;

/// A plugin's source, with the files beside it that it may import. They are read once, so a later edit changes
/// nothing that an approval was given for.
pub struct DropIn {
    source: drop_ins::Source,
    pub(crate) digest: String,
}

impl DropIn {
    /// `files` are by their paths from the source's folder, and `file` is among them.
    pub fn new(file: String, files: BTreeMap<String, Vec<u8>>) -> Self {
        let mut hasher = blake3::Hasher::new();
        hasher.update(blake3::hash(file.as_bytes()).as_bytes());
        for (path, content) in &files {
            hasher.update(blake3::hash(path.as_bytes()).as_bytes()).update(blake3::hash(content).as_bytes());
        }
        let source = drop_ins::Source { file, files: files.into_iter().collect() };
        Self { source, digest: hasher.finalize().to_string() }
    }

    /// Runs its top level. An inner error is the source's own, with its place and its remedy.
    pub(crate) async fn load(
        &self,
        store: &mut Store<Guest>,
        linked: &InstancePre<Guest>,
        interpreter: &Instance,
        check: bool,
    ) -> wasmtime::Result<Result<drop_ins::Guest, String>> {
        let exports = drop_ins::GuestIndices::new(linked)?.load(&mut *store, interpreter)?;
        Ok(exports.call_load(store, &self.source, check).await?.map(|()| exports))
    }
}
