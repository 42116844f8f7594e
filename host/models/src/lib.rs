//! Providers' chat models and embedders: their wire formats, and the layers that stand in front of them.

mod chat;
mod code_protocol;
mod connect;
mod credentials;
mod embeddings;
mod endpoint;
mod errors;
mod fallback;
mod marked_calls;
mod open_models;
mod plain_turns;
mod price;
mod providers;
mod recording;
mod sending;
mod settings;
mod spans;
mod text_protocol;
mod tidying;
mod transcript;
mod vision;
mod wire;

pub use connect::{Candidate, Connected, connect, connect_own};
pub use embeddings::RemoteEmbedder;
pub use providers::Provider;
pub use recording::{Fingerprint, Recorder, Replayer, Tape};
pub use settings::{ModelSettings, NameOrTable, SettingsError, ToolCalling, variables};
pub use transcript::as_sent;
