//! A recording that is open, to be written or replayed.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};
use terret_core::outside::Outside;
use terret_core::text::{clip, shown_path};

use super::file::{Exchange, Fingerprint, Recording};
use super::secrets::Secrets;

const MOST_CHANGES_NAMED: usize = 10;

pub struct Tape {
    path: PathBuf,
    is_replayed: bool,
    contents: Mutex<Contents>,
}

pub(super) struct Contents {
    pub(super) recording: Recording,
    secrets: Secrets,
    /// Why each request that found no reply did not.
    misses: Vec<String>,
}

impl Tape {
    /// Fails now, before any reply is paid for, if the file cannot be written. It is replaced at the first reply.
    pub fn create(path: &Path) -> Result<Arc<Self>, String> {
        std::fs::File::options().create(true).append(true).open(path).map_err(|error| unwritable(path, &error))?;
        Ok(Self::of(path, false, Recording::empty()))
    }

    pub fn open(path: &Path) -> Result<Arc<Self>, String> {
        Ok(Self::of(path, true, Recording::read(path)?))
    }

    /// Keeps its replies and its note, and records the rest anew.
    pub fn renew(path: &Path) -> Result<Arc<Self>, String> {
        let Recording { note, replies, .. } = Recording::read(path)?;
        Ok(Self::of(path, false, Recording { note, replies, ..Recording::empty() }))
    }

    fn of(path: &Path, is_replayed: bool, recording: Recording) -> Arc<Self> {
        let contents = Contents { recording, secrets: Secrets::default(), misses: Vec::new() };
        Arc::new(Self { path: path.into(), is_replayed, contents: contents.into() })
    }

    pub(super) fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_replayed(&self) -> bool {
        self.is_replayed
    }

    /// False for the replay of one that has only replies. All else then really runs.
    pub fn covers_outside(&self) -> bool {
        !self.is_replayed || self.contents().recording.fingerprint.is_some()
    }

    /// No text with this in it is written.
    pub fn hide(&self, secret: &str) {
        self.contents().secrets.add(secret);
    }

    /// Whether a plugin's secret was set when this was recorded. `is_set` says whether it is now.
    pub fn had_secret(&self, name: &str, is_set: bool) -> bool {
        let secrets = &mut self.contents().recording.secrets;
        if is_set && !self.is_replayed {
            secrets.insert(name.into());
        }
        secrets.contains(name)
    }

    /// Notes the app's fingerprint. In a replay, an error says how the app has changed since.
    pub fn take_fingerprint(&self, now: Fingerprint) -> Result<(), String> {
        let recorded = &mut self.contents().recording.fingerprint;
        if !self.is_replayed {
            *recorded = Some(now);
            return Ok(());
        }
        let Some(then) = recorded else { return Ok(()) };
        let change = |part: &String| match (then.get(part), now.get(part)) {
            (Some(_), None) => Some(format!("removed: {part}")),
            (None, Some(_)) => Some(format!("added: {part}")),
            (before, after) => (before != after).then(|| format!("changed: {part}")),
        };
        let mut changes =
            Vec::from_iter(BTreeSet::from_iter(then.keys().chain(now.keys())).into_iter().filter_map(change));
        if changes.is_empty() {
            return Ok(());
        }
        if changes.len() > MOST_CHANGES_NAMED {
            let more = changes.split_off(MOST_CHANGES_NAMED).len();
            changes.push(format!("and {more} more"));
        }
        Err(format!(
            "the recording {} is stale, since the app is not as it was\n  {}\n  \
             record it again with --record, as in `terret test --record CASE`; add --keep-replies to ask no model",
            shown_path(&self.path),
            changes.join("\n  ")
        ))
    }

    /// The part of it that is one source's.
    pub fn of_source(self: &Arc<Self>, source: String) -> Arc<dyn Outside> {
        Arc::new(Track { tape: self.clone(), source })
    }

    /// A run may work around a request that found no reply, but it has gone another way all the same.
    pub fn take_misses(&self) -> Vec<String> {
        std::mem::take(&mut self.contents().misses)
    }

    pub(super) fn lacks(&self, what: &str) -> String {
        let path = shown_path(&self.path);
        format!("the recording {path} has no {what}, so this run has gone another way\n  record it again with --record")
    }

    /// Takes the secrets out of something that is to be written beside it.
    pub fn hide_in(&self, value: &mut Value) {
        let secrets = &mut self.contents().secrets;
        secrets.learn_from(value);
        secrets.hide_in(value);
    }

    pub fn save(&self) -> Result<(), String> {
        // Held to the end, so that two writers cannot cross.
        let contents = self.contents();
        let mut json = json!(contents.recording);
        for part in ["replies", "outside"] {
            json.get_mut(part).into_iter().for_each(|part| contents.secrets.hide_in(part));
        }
        std::fs::write(&self.path, format!("{json:#}\n")).map_err(|error| unwritable(&self.path, &error))
    }
}

fn unwritable(path: &Path, error: &std::io::Error) -> String {
    format!("cannot write the recording {}: {error}", path.display())
}

struct Track {
    tape: Arc<Tape>,
    source: String,
}

impl fmt::Debug for Track {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.source)
    }
}

impl Outside for Track {
    fn is_replayed(&self) -> bool {
        self.tape.is_replayed
    }

    /// A request that was made several times gets its replies in order, and then the last again.
    fn replay(&self, request: &Value) -> Result<Value, String> {
        let mut contents = self.tape.contents();
        let mut hidden = request.clone();
        contents.secrets.hide_in(&mut hidden);
        let is_same = |each: &&mut Exchange| each.source == self.source && [request, &hidden].contains(&&each.request);
        let mut same = Vec::from_iter(contents.recording.outside.iter_mut().filter(is_same));
        let place = same.iter().position(|each| !each.is_used).unwrap_or(same.len().saturating_sub(1));
        if let Some(exchange) = same.get_mut(place) {
            exchange.is_used = true;
            return Ok(exchange.reply.clone());
        }
        let miss = self.tape.lacks(&format!("reply from {} to {}", self.source, clip(&hidden.to_string(), 300)));
        contents.misses.push(miss.clone());
        Err(miss)
    }

    /// It is written with the model's next reply.
    fn record(&self, request: Value, reply: Value) {
        let mut contents = self.tape.contents();
        contents.secrets.learn_from(&reply);
        contents.recording.outside.push(Exchange { source: self.source.clone(), request, reply, is_used: false });
    }
}
