//! The words that Terret's parts share, and the traits at the seams between them. No I/O.

pub mod embed;
pub mod envelope;
pub mod event;
pub mod json;
pub mod limits;
pub mod model;
pub mod policy;
pub mod script;
pub mod state;
pub mod store;
pub mod text;
pub mod tool;
