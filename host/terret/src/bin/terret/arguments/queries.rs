//! Options of `search` and `policy`, which try a text with no chat model.

use clap::{Args, Subcommand};

use super::format::Format;

#[derive(Args)]
pub struct Search {
    /// By default each line of standard input, with a line of JSON for each
    pub query: Option<String>,
    /// Give at most this many passages
    #[arg(long, value_name = "N", default_value = "5", value_parser = clap::value_parser!(u16).range(1..=1000))]
    pub limit: u16,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Subcommand)]
pub enum Policy {
    /// Show which policies a text fires and why, with no chat model
    Explain {
        /// By default, each line of standard input
        text: Option<String>,
        #[command(flatten)]
        format: Format,
    },
}
