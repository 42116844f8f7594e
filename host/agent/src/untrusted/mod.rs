//! The guard against prompt injection. It asks no model, so it holds when the model has been wholly fooled.
//!
//! The journal's fold keeps a thread's `provenance`: all that it has read, and from whom. Once any of that is
//! untrusted, a call that could act for an outsider waits for a person. `destinations` finds where a call is aimed,
//! and `inquiry` looks for those values in the provenance.

mod destinations;
mod fold;
mod guard;
mod inquiry;
mod matching;
mod provenance;

pub(crate) use guard::Trust;
pub use guard::{Ask, Guard, is_gateway};
pub(crate) use inquiry::Inquiry;
pub(crate) use provenance::{Provenance, ProvenanceDelta};
