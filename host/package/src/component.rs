//! A component's bytes, and what can be read from them without running it.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use wasm_encoder::{CustomSection, Encode};
use wasmparser::{Chunk, Parser, Payload};

use crate::{Error, Manifest, Result, disk};

const SECTION: &str = "terret:manifest";

pub struct Component {
    bytes: Vec<u8>,
    pub manifest: Option<Manifest>,
    /// Where that is, with its section's header.
    section: Option<Range<usize>>,
    pub(crate) imports: Vec<String>,
    pub(crate) exports: Vec<String>,
}

impl Component {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let bytes = terret_sandbox::read_component(path).map_err(|error| disk::fault(path, error))?;
        Self::new(bytes).map_err(|error| disk::fault(path, error))
    }

    /// A file that its author is about to publish, with the manifest from beside it if there is one.
    pub fn read_own(path: &Path) -> Result<Self> {
        Self::read(path)?.with_manifest_beside(path)
    }

    pub(crate) fn new(bytes: Vec<u8>) -> Result<Self> {
        if !Parser::is_component(&bytes) {
            return Err(Error::Failed("it is not a WebAssembly component".into()));
        }
        let damaged = |error: wasmparser::BinaryReaderError| {
            Error::Failed(format!("it is truncated or damaged ({})", error.message()))
        };
        let mut parser = Parser::new(0);
        let mut offset = 0;
        let mut manifest = None;
        let mut section = None;
        let mut imports = Vec::new();
        let mut exports = Vec::new();
        while let Some(rest) = bytes.get(offset..) {
            let Chunk::Parsed { mut consumed, payload } = parser.parse(rest, true).map_err(damaged)? else { break };
            match payload {
                Payload::End(_) => return Ok(Self { bytes, manifest, section, imports, exports }),
                Payload::ModuleSection { unchecked_range, .. } | Payload::ComponentSection { unchecked_range, .. } => {
                    consumed += unchecked_range.len();
                }
                Payload::ComponentImportSection(list) => {
                    imports.extend(list.into_iter().flatten().map(|import| import.name.name.to_owned()))
                }
                Payload::ComponentExportSection(list) => {
                    exports.extend(list.into_iter().flatten().map(|export| export.name.name.to_owned()))
                }
                Payload::CustomSection(custom) if custom.name() == SECTION => {
                    let parsed = Manifest::parse(&String::from_utf8_lossy(custom.data()));
                    manifest =
                        Some(parsed.map_err(|why| Error::Failed(format!("its manifest cannot be used: {why}")))?);
                    section = Some(offset..offset + consumed);
                }
                _ => {}
            }
            offset += consumed;
        }
        Err(Error::Failed("it is truncated".into()))
    }

    /// `path` is where the component is, or will be.
    pub(crate) fn with_manifest_beside(self, path: &Path) -> Result<Self> {
        match Manifest::read_beside(path)? {
            Some(text) => self.with_manifest(&text),
            None => Ok(self),
        }
    }

    pub(crate) fn with_manifest(self, text: &str) -> Result<Self> {
        let mut bytes = self.bytes;
        bytes.drain(self.section.unwrap_or_default());
        // A custom section's id.
        bytes.push(0);
        CustomSection { name: SECTION.into(), data: Cow::Borrowed(text.as_bytes()) }.encode(&mut bytes);
        Self::new(bytes)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn digest(&self) -> String {
        terret_sandbox::sha256(&self.bytes)
    }
}
