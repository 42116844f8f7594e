//! Why a plugin cannot be loaded. Each message completes a sentence about its file.

use terret_core::envelope::Failure;

/// Why a file is not a usable plugin.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("it cannot be read: {0}")]
    Unreadable(#[from] std::io::Error),
    #[error("it is larger than the limit of 256 MiB")]
    TooLarge,
    #[error("it is not WebAssembly; put the compiled component here, and not its source or a link to it")]
    NotWasm,
    #[error("it is a core module, not a component; build it for the target wasm32-wasip2")]
    CoreModule,
    #[error("it is truncated or damaged ({0}); build or copy it again")]
    Damaged(String),
    #[error(
        "it imports something that Terret does not provide ({0}); \
         only WASI 0.2, wasi:config and terret:plugin are there"
    )]
    UnknownImport(String),
    #[error(
        "it exports neither `tools` nor `policy` of terret:plugin@1.0.0, nor a function that can be a tool{0}; \
         export a function of plain values, or build it with an SDK"
    )]
    NoExports(String),
    #[error("it failed to describe itself ({0})")]
    Undescribed(Failure),
    /// Its top level failed. The message has the place and the remedy.
    #[error("{0}")]
    Source(String),
    #[error("it changed while Terret was using it; start again")]
    Changed,
    #[error(
        "it differs from terret.lock\n  restore it with `terret plugin install`, or pin it with `terret plugin add`"
    )]
    NotAsLocked,
    #[error("the WebAssembly engine failed: {0}")]
    Engine(String),
    /// A variable of the process is wrong. The message names it.
    #[error("{0}")]
    Setting(String),
}

impl LoadError {
    pub(crate) fn engine(error: impl std::fmt::Display) -> Self {
        Self::Engine(format!("{error:#}"))
    }
}
