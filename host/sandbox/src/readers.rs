//! The embedded components that read documents. Each file gets a fresh instance with no grants.

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use terret_core::envelope::{Failure, code};
use terret_core::file::{Attachment, Document, DocumentReader, Unreadable};
use terret_core::limits::DOCUMENT_BYTES;
use wasmtime::Store;

use crate::capabilities::Guest;
use crate::code::Code;
use crate::instance::{Instance, apart};
use crate::reading::ReaderIndices;
use crate::{Grants, Sandbox};

const MEMORY: usize = 512 << 20;
const OFFICE_EXTENSIONS: [&str; 11] =
    ["doc", "docx", "docm", "xls", "xlsx", "xlsm", "ppt", "pptx", "ods", "odt", "odp"];

/// Gives an embedded component by its name.
pub type Components = fn(&str) -> Option<&'static [u8]>;

/// There is one component for each family of files, so that a CSV never waits for the PDF library to be compiled.
#[derive(Clone, Copy)]
enum Family {
    Pdf,
    Office,
    Text,
}

impl Family {
    /// What a file begins with counts for more than its name.
    fn of(file: &Attachment) -> Self {
        let extension = file.name.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default();
        match &file.content[..] {
            [b'%', b'P', b'D', b'F', ..] => Self::Pdf,
            [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => Self::Office,
            _ if extension == "pdf" => Self::Pdf,
            _ if OFFICE_EXTENSIONS.contains(&extension.as_str()) => Self::Office,
            _ => Self::Text,
        }
    }

    /// Its component's name, and what people are told is being compiled.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Pdf => ("read_pdf", "the reader of PDF files"),
            Self::Office => ("read_office", "the reader of Office files"),
            Self::Text => ("read_text", "the reader of text files"),
        }
    }
}

/// Nothing of a component is read, let alone compiled, until the first file of its family.
pub struct SandboxedReader {
    sandbox: Arc<Sandbox>,
    components: Components,
    code: [OnceLock<Arc<Code>>; 3],
}

impl SandboxedReader {
    pub fn new(sandbox: Arc<Sandbox>, components: Components) -> Self {
        Self { sandbox, components, code: Default::default() }
    }

    fn code(&self, family: Family) -> Arc<Code> {
        let embedded = || {
            let (component, name) = family.names();
            let bytes = (self.components)(component).unwrap_or_default();
            Code::embedded(&self.sandbox, name, bytes, &blake3::hash(bytes).to_string())
        };
        self.code[family as usize].get_or_init(embedded).clone()
    }
}

#[async_trait]
impl DocumentReader for SandboxedReader {
    async fn read(&self, file: Attachment) -> Result<Document, Unreadable> {
        match apart(read(self.code(Family::of(&file)), file)).await {
            Ok(read) => read.map_err(|why| Unreadable { why, may_pass: false }),
            Err(failure) => {
                let may_pass = [code::TIMEOUT, code::OUT_OF_MEMORY, code::UNAVAILABLE].contains(&&*failure.code);
                Err(Unreadable { why: explain(&failure), may_pass })
            }
        }
    }
}

/// The outer error is the reader's own death, and the inner one is its word on the file.
async fn read(code: Arc<Code>, file: Attachment) -> Result<Result<Document, String>, Failure> {
    let linked = code.linked().await.map_err(|error| code.unavailable(&error))?;
    let grants = Grants { memory: MEMORY, ..Grants::default() };
    let mut instance = Instance::when_there_is_room(&code.sandbox, &grants).await;
    instance.store.set_hostcall_fuel(DOCUMENT_BYTES + (1 << 20));
    let work = async |store: &mut Store<Guest>| {
        let component = linked.instantiate_async(&mut *store).await?;
        let reader = ReaderIndices::new(linked)?.load(&mut *store, &component)?;
        reader.call_read(store, &file.name, file.media_type.as_deref().unwrap_or_default(), &file.content).await
    };
    Ok(instance.enter(work).await?.map(|document| Document { value: document.value, notes: document.notes }))
}

fn explain(failure: &Failure) -> String {
    match &*failure.code {
        code::TIMEOUT | code::OUT_OF_MEMORY | code::TOO_LARGE => {
            "it holds more than can be read at once; split it into smaller files".into()
        }
        code::UNAVAILABLE => failure.error.clone(),
        _ => {
            tracing::info!("a reader of files died: {}", failure.error);
            "it is damaged; open it in the program that made it, and save it again".into()
        }
    }
}
