//! Scores a text against each trigger's examples, which sqlite-vec holds.
//!
//! A threshold in a policy is a confidence, not a cosine, and each model has its own scale of
//! cosines. So the scale is measured on sentences that have nothing in common (model-written), and
//! mapped so that the default threshold lies at a sound operating point.

mod windows;

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use rusqlite::{Connection, params};
use terret_core::embed::{Embedder, cosine, to_bytes};

use crate::extension::register_sqlite_vec;
use windows::windows;

const DEFAULT_THRESHOLD: f32 = 0.7;
/// The default threshold, as a part of the way from unrelated to identical, for the mean of the examples.
const PIVOT_FOR_MEAN: f32 = 0.435;
/// The same for one example. It is there for triggers whose examples have little in common.
const PIVOT_FOR_EXAMPLE: f32 = 0.65;
const WINDOWS_AT_ONCE: usize = 64;

pub struct ExampleIndex {
    vectors: Mutex<Connection>,
    /// The cosine of texts that have nothing in common.
    unrelated: f32,
}

/// How near a text came to one trigger.
#[derive(Clone, Default)]
pub struct Nearness {
    pub score: f32,
    pub passage: String,
}

impl ExampleIndex {
    /// `triggers` are the examples of each, and a trigger's number is its place among them.
    pub async fn build(triggers: &[&[String]], embedder: &dyn Embedder) -> Result<Self, String> {
        let probes: Vec<_> = include_str!("unrelated.txt").lines().map(str::to_owned).collect();
        let texts: Vec<_> = probes.iter().chain(triggers.iter().copied().flatten()).cloned().collect();
        let vectors = embedder.embed_lasting(&texts).await?;
        let (probes, examples) = vectors.split_at(probes.len());
        let pairs = probes.iter().enumerate().flat_map(|(place, a)| probes[..place].iter().map(move |b| cosine(a, b)));
        let pairs: Vec<_> = pairs.collect();
        let unrelated = (pairs.iter().sum::<f32>() / pairs.len() as f32).clamp(0.0, 0.85);
        Ok(Self { vectors: Mutex::new(store(triggers, examples).map_err(|error| error.to_string())?), unrelated })
    }

    /// The best passage for each trigger that the text comes at all near to. `floor` is the least score of interest.
    pub async fn compare(
        &self,
        text: &str,
        floor: f32,
        embedder: &dyn Embedder,
    ) -> Result<HashMap<usize, Nearness>, String> {
        let mut nearest = HashMap::<usize, Nearness>::new();
        for batch in windows(text).chunks(WINDOWS_AT_ONCE) {
            for (passage, vector) in batch.iter().zip(embedder.embed(batch).await?) {
                for (trigger, score) in
                    self.scores(&vector, floor).map_err(|error| format!("cannot compare vectors: {error}"))?
                {
                    let best = nearest.entry(trigger).or_default();
                    if score > best.score {
                        *best = Nearness { score, passage: passage.clone() };
                    }
                }
            }
        }
        Ok(nearest)
    }

    fn scores(&self, vector: &[f32], floor: f32) -> rusqlite::Result<Vec<(usize, f32)>> {
        let connection = self.vectors.lock().unwrap_or_else(PoisonError::into_inner);
        let mut query = connection.prepare_cached(
            "SELECT trigger, pivot, vec_distance_cosine(vector, ?1) AS distance FROM vectors WHERE distance <= ?2",
        )?;
        let least_cosine =
            self.unrelated + (1.0 - self.unrelated) * PIVOT_FOR_MEAN * (floor / DEFAULT_THRESHOLD).min(1.0);
        let rows = query.query_map(params![to_bytes(vector), 1.0 - least_cosine], |row| {
            let (trigger, pivot, distance): (u32, f32, f32) = row.try_into()?;
            Ok((trigger as usize, calibrate((1.0 - distance - self.unrelated) / (1.0 - self.unrelated), pivot)))
        })?;
        rows.collect()
    }
}

/// Two straight lines that meet where `likeness` is at the pivot and the score is the default threshold.
fn calibrate(likeness: f32, pivot: f32) -> f32 {
    let score = if likeness < pivot {
        DEFAULT_THRESHOLD * likeness / pivot
    } else {
        DEFAULT_THRESHOLD + (1.0 - DEFAULT_THRESHOLD) * (likeness - pivot) / (1.0 - pivot)
    };
    (score.clamp(0.0, 1.0) * 1000.0).round() / 1000.0
}

fn store(triggers: &[&[String]], mut vectors: &[Vec<f32>]) -> rusqlite::Result<Connection> {
    register_sqlite_vec();
    let connection = Connection::open_in_memory()?;
    connection.execute_batch("CREATE TABLE vectors (trigger INTEGER, pivot REAL, vector BLOB)")?;
    for (examples, number) in triggers.iter().zip(0_u32..) {
        let own = vectors.split_off(..examples.len()).unwrap_or_default();
        let mut insert = connection.prepare_cached("INSERT INTO vectors VALUES (?, ?, ?)")?;
        insert.execute(params![number, PIVOT_FOR_MEAN, to_bytes(&mean_direction(own))])?;
        for vector in own.iter().filter(|_| own.len() > 1) {
            insert.execute(params![number, PIVOT_FOR_EXAMPLE, to_bytes(vector)])?;
        }
    }
    Ok(connection)
}

fn mean_direction(vectors: &[Vec<f32>]) -> Vec<f32> {
    let mut sum = vec![0.0; vectors.first().map_or(0, Vec::len)];
    for vector in vectors {
        let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        sum.iter_mut().zip(vector).for_each(|(total, x)| *total += x / length);
    }
    sum
}
