//! Sizes that no configuration raises, so that untrusted input cannot exhaust the host.

const MIB: usize = 1024 * 1024;

/// A user's request.
pub const REQUEST_BYTES: usize = MIB;
/// The files that come with it, together.
pub const ATTACHMENT_BYTES: usize = 20 * MIB;
/// How many files those may be.
pub const ATTACHMENTS: usize = 20;
/// What one of them says, as JSON.
pub const DOCUMENT_BYTES: usize = 32 * MIB;
/// A tool's result as JSON, and so any variable but a document.
pub const RESULT_BYTES: usize = 16 * MIB;
/// Specialists that delegate to specialists.
pub const DELEGATION_DEPTH: u32 = 4;
/// Arrays and objects inside one another.
pub const JSON_DEPTH: usize = 128;
/// A configuration or policy file.
pub const TEXT_FILE_BYTES: usize = MIB;
/// A WebAssembly component.
pub const COMPONENT_BYTES: usize = 256 * MIB;
/// What one call may print, over both of its streams.
pub const OUTPUT_BYTES: usize = MIB;
/// All that a plugin remembers in one scope.
pub const STATE_BYTES: usize = 4 * MIB;
/// The body of a plugin's HTTP request, or of the response.
pub const HTTP_BODY_BYTES: usize = 16 * MIB;
/// All that one call sends and receives over HTTP.
pub const HTTP_CALL_BYTES: usize = 64 * MIB;
/// A file in a folder of documents.
pub const INDEXED_FILE_BYTES: usize = 100 * MIB;
/// A fact in a user's memory.
pub const FACT_BYTES: usize = 1024;
/// How many facts a user may have.
pub const FACTS: usize = 1000;
/// An OpenAPI file.
pub const API_DESCRIPTION_BYTES: usize = 64 * MIB;
/// How many reminders a user may have.
pub const REMINDERS: usize = 100;
/// What one of them asks for.
pub const REMINDER_BYTES: usize = 4096;
