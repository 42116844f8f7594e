//! Tells other systems that a run has ended or paused.
//!
//! A notification is stored in the outbox with the record that it tells of. Any host may then send it, and it is
//! removed only once its receiver has taken it. So it arrives at least once.

mod message;
mod outbox;
mod sending;

use std::collections::BTreeMap;
use std::time::Duration;

use reqwest::Url;

use crate::signing::SigningKey;

/// How long a notification is tried, unless its target says otherwise.
pub const GIVE_UP_AFTER: Duration = Duration::from_secs(24 * 3600);

/// An app's `[notify.NAME]` tables.
#[derive(Default)]
pub struct Notifier {
    pub app: String,
    /// Where people reach the app's page, if the app says.
    pub public_url: Option<Url>,
    pub targets: BTreeMap<String, Target>,
}

pub struct Target {
    /// Or why it cannot be used. Its notifications wait meanwhile.
    pub receiver: Result<Receiver, String>,
    pub give_up_after: Duration,
}

pub struct Receiver {
    /// It may hold a secret, so no message shows it.
    pub url: Url,
    pub key: Option<SigningKey>,
}
