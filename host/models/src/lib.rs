//! Chat models and embedders: the providers' wire formats, and the layers that stand in front of them.

mod chat;
mod code_protocol;
mod credentials;
mod embed;
mod endpoint;
mod errors;
mod fallback;
mod open_models;
mod plain_turns;
mod providers;
mod recording;
mod settings;
mod spans;
mod text_protocol;
mod wire;

pub use embed::{EmbeddingSettings, embedder};
pub use recording::{Recorder, Replayer};
pub use settings::{ModelSettings, SettingsError, connect, connect_own, variables};
