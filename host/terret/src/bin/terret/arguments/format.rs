//! The choice of JSON, which many commands have.

use clap::Args;

#[derive(Args, Clone, Copy)]
pub struct Format {
    /// Print JSON, one object a line
    #[arg(long)]
    pub json: bool,
}
