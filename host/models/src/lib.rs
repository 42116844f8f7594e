//! Chat models and embedders: the providers' wire formats, and the layers that stand in front of them.

mod client;
mod embed;
mod endpoint;
mod errors;
mod provider;
mod recording;
mod settings;
mod stream;
mod text_protocol;
mod wire;

pub use embed::{EmbeddingSettings, embedder};
pub use recording::{Recorder, Replayer};
pub use settings::{ModelSettings, SettingsError, ToolCalling, VARIABLES, connect};
