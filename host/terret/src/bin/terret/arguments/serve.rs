//! Options of `serve`.

use clap::Args;

use super::requests::Replay;

#[derive(Args)]
pub struct Serve {
    /// Anything but loopback needs TERRET_TOKENS, or `oidc` under [auth]
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7860")]
    pub listen: String,
    /// Answer 429 while this many runs are in progress
    #[arg(long, value_name = "N", default_value = "1024")]
    pub max_runs: std::num::NonZeroUsize,
    /// Answer 429 to a user who has this many runs in progress
    #[arg(long, value_name = "N")]
    pub max_user_runs: Option<std::num::NonZeroUsize>,
    /// Answer 429 to a user who makes more requests than this in a minute
    #[arg(long, value_name = "N")]
    pub max_user_requests: Option<std::num::NonZeroU32>,
    /// How long runs get to finish after SIGTERM or Ctrl-C; the rest resume at the next start
    #[arg(long, value_name = "TIME", default_value = "25s")]
    pub drain: humantime::Duration,
    /// Answer to this name too, as behind a proxy
    #[arg(long, value_name = "HOST")]
    pub allow_host: Vec<String>,
    /// Let pages of this origin call the API, such as http://localhost:3000
    #[arg(long, value_name = "ORIGIN")]
    pub allow_origin: Vec<String>,
    #[command(flatten)]
    pub replay: Replay,
}
