//! An agent's tools and skills, as its model is offered them.

pub(crate) mod builtin;
pub(crate) mod ids;
pub(crate) mod names;
pub(crate) mod schema;
mod searching;
mod sketch;
mod skills;
mod tool;
mod toolbox;

pub(crate) use tool::Runner;
pub use tool::Tool;
pub(crate) use toolbox::Offer;
pub use toolbox::Toolbox;
