//! Chat models: the providers' wire formats, and the layers that stand in front of them.

mod client;
mod errors;
mod provider;
mod recording;
mod settings;
mod stream;
mod text_protocol;
mod wire;

pub use recording::{Recorder, Replayer};
pub use settings::{ModelSettings, SettingsError, ToolCalling, VARIABLES, connect};
