//! A thread's conversation as each run leaves it, stored as the changes since an earlier checkpoint.
//!
//! Checkpoints are numbered. Most follow the one before them, but every 16th follows the 16th before it, every 256th
//! the 256th before it, and so on. So a message is stored a few times at most, and a few dozen reads give any
//! conversation.

use terret_core::ids::BlobHash;
use terret_core::json;
use terret_core::store::{Blob, StoreError};

use super::delta::Delta;
use crate::conversation::Conversation;
use crate::values::blob_of;

const STRIDE: u64 = 16;

/// The number of the checkpoint that one follows. Zero stands for an empty conversation.
fn parent_number(number: u64) -> u64 {
    let mut distance = 1;
    while number.is_multiple_of(distance * STRIDE) {
        distance *= STRIDE;
    }
    number - distance
}

/// Gathers a checkpoint from the store, newest part first.
#[derive(Default)]
pub struct CheckpointReader {
    base: Option<BlobHash>,
    wanted: Option<BlobHash>,
    parts: Vec<(BlobHash, u64, Delta)>,
}

impl CheckpointReader {
    /// Without a hash, the conversation is empty.
    pub fn new(base: Option<BlobHash>) -> Self {
        Self { wanted: base.clone(), base, parts: Vec::new() }
    }

    /// The blob that it needs next, if any.
    pub fn wanted(&self) -> Option<&BlobHash> {
        self.wanted.as_ref()
    }

    /// Takes the JSON of that blob.
    pub fn add(&mut self, text: &str) -> Result<(), StoreError> {
        let Some(hash) = self.wanted.take() else { return Ok(()) };
        let damaged = |error| StoreError::Failed(format!("the stored value {hash} is damaged: it {error}"));
        // The first format stored the whole conversation each time, as an object.
        let (number, parent, delta) = if text.starts_with('{') {
            (1, None, Delta::between(&Conversation::default(), &json::parse_stored(text).map_err(damaged)?))
        } else {
            json::parse_stored(text).map_err(damaged)?
        };
        self.wanted = parent;
        self.parts.push((hash, number, delta));
        Ok(())
    }

    pub(super) fn finish(self) -> (Conversation, Lineage) {
        let next_number = self.parts.first().map_or(0, |(_, number, _)| *number) + 1;
        let mut lineage = Lineage { base: self.base, next_number, parent: None, at_parent: Conversation::default() };
        let mut conversation = Conversation::default();
        for (hash, number, delta) in self.parts.into_iter().rev() {
            delta.apply(&mut conversation);
            if number == parent_number(next_number) {
                lineage.parent = Some(hash);
                lineage.at_parent = conversation.clone();
            }
        }
        (conversation, lineage)
    }
}

/// Where a run stands among its thread's checkpoints.
pub(super) struct Lineage {
    /// The one that it began from.
    pub(super) base: Option<BlobHash>,
    next_number: u64,
    /// The one that its own is to follow, and the conversation as it was there.
    parent: Option<BlobHash>,
    at_parent: Conversation,
}

impl Lineage {
    pub(super) fn next_checkpoint(&self, conversation: &Conversation) -> Blob {
        let stored = (self.next_number, &self.parent, Delta::between(&self.at_parent, conversation));
        blob_of(serde_json::to_string(&stored).expect("a conversation's maps have text keys"))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use serde_json::json;
    use terret_core::model::Message;

    use super::*;
    use crate::values::StoredValue;

    fn change_at_random(conversation: &mut Conversation, random: &mut fastrand::Rng) {
        let name = random.u8(..4).to_string();
        conversation.push(Message::user(random.u64(..).to_string()));
        match random.u8(..12) {
            0 => conversation.forget_oldest(3),
            1 => conversation.summary = name,
            2 => drop(conversation.variables.remove(&name)),
            3 => drop(conversation.variables.insert(name, StoredValue::inline(json!({"a": null, "b": 2})))),
            4 => drop(conversation.variables.insert(name, StoredValue::inline(json!({"b": 2, "a": null})))),
            5 => conversation.skills.push((name, json!("a skill").into())),
            6 => drop(conversation.next_variable(&name)),
            7 => {
                let memory = conversation.specialists.entry(name).or_default();
                memory.turns += 1;
                change_at_random(memory, random);
            }
            _ => {}
        }
    }

    #[test]
    fn every_turn_of_a_long_thread_is_read_back_exactly_and_in_few_reads() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut blobs = HashMap::<BlobHash, String>::new();
        let mut newest = None;
        let mut expected = json!(Conversation::default()).to_string();
        for _ in 0..300 {
            let mut reader = CheckpointReader::new(newest);
            while let Some(hash) = reader.wanted() {
                reader.add(&blobs[hash]).unwrap();
            }
            assert!(reader.parts.len() <= 30);
            let (mut conversation, lineage) = reader.finish();
            assert_eq!(json!(conversation).to_string(), expected);
            change_at_random(&mut conversation, &mut random);
            expected = json!(conversation).to_string();
            let blob = lineage.next_checkpoint(&conversation);
            newest = Some(blob.hash.clone());
            blobs.insert(blob.hash, blob.json);
        }
    }
}
