//! Policy files in CUGA's format, and the triggers that decide when each applies.

mod bind;
mod files;
mod triggers;

pub use bind::{AbsentSource, KnownTool, Surroundings, bind};
pub use files::{PolicyFile, Report, read_folder, yaml_text};
pub use triggers::Matcher;
