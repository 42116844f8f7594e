//! Options of `test`.

use std::path::PathBuf;

use clap::Args;

#[derive(Args)]
pub struct Test {
    /// Run only the cases whose names hold this. With --from, the name of the new case
    #[arg(default_value = "", hide_default_value = true)]
    pub filter: String,
    /// Ask the live model and reach the real servers, even in cases that have a recording
    #[arg(long)]
    pub live: bool,
    /// Do the same, and write each case's recording again
    #[arg(long)]
    pub record: bool,
    /// With --record: keep the model's recorded replies, and renew only the fingerprint and the outside requests
    #[arg(long, requires = "record", conflicts_with = "live")]
    pub keep_replies: bool,
    /// Run each case this many times, and give its pass rate
    #[arg(long, value_name = "N", default_value = "1", conflicts_with = "record")]
    pub repeat: std::num::NonZeroUsize,
    /// Also write the results as JUnit XML, for a CI system
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write a new case from a stored run, and run nothing
    #[arg(long, value_name = "RUN", conflicts_with_all = ["live", "record", "repeat", "junit"])]
    pub from: Option<String>,
}
