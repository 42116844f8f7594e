//! Why documents could not be searched or read.
//!
//! A file that cannot be read is no error: it is reported, and passed over.

#[derive(Debug, thiserror::Error)]
pub enum DocumentsError {
    #[error(
        "the folder of the documents `{name}` cannot be read: {folder}: {cause}\n  \
         create it, or correct `folder` under [documents.{name}] in agent.toml"
    )]
    Folder { name: String, folder: String, cause: std::io::Error },
    #[error("the index of documents cannot be used: {0}\n  set TERRET_CACHE to a folder that can be written to")]
    Index(String),
    /// It has been removed, so the next use builds it again.
    #[error("the index of documents was damaged; try again, and it is built anew")]
    Damaged,
    #[error("{0}")]
    NotFound(String),
}
