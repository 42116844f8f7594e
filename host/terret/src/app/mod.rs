//! An app's folder: reading its files, and holding its plugins to what it grants.

pub(crate) mod api_table;
pub(crate) mod assemble;
pub(crate) mod auth;
pub(crate) mod config;
pub(crate) mod definition;
pub(crate) mod documents;
mod drop_in;
mod embeddings;
pub(crate) mod environment;
pub(crate) mod files;
pub(crate) mod findings;
pub(crate) mod grants;
mod guarded;
pub(crate) mod layout;
pub(crate) mod location;
pub(crate) mod mcp;
pub(crate) mod openapi;
pub(crate) mod plugins;
pub(crate) mod policies;
pub(crate) mod postgres;
pub(crate) mod skills;
pub(crate) mod snapshot;
mod sources;
pub(crate) mod specialist;
pub(crate) mod toml_file;
pub(crate) mod values;
