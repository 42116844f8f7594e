//! Recordings: a model's replies, and what came from outside, in a file that people can read and write.

mod file;
mod replies;
mod secrets;
mod tape;

pub use file::Fingerprint;
pub use replies::{Recorder, Replayer};
pub use tape::Tape;
