//! A REST API as a source of tools.
//!
//! `description` turns an OpenAPI file into a `Listing` of operations, and `request` turns an operation and a call's
//! arguments into a request. Neither does any I/O. `Api` sends the request, and `reply` makes an envelope of the reply.

mod api;
mod credentials;
mod description;
mod listing;
mod loading;
mod media;
mod reply;
mod request;
mod sending;
mod settings;
mod template;

pub use api::Api;
pub use credentials::Credentials;
pub use settings::{Location, Settings, parse_base_url};
