//! Scores documents by the words that they share with a query, with BM25.

use std::collections::HashMap;

use terret_core::words::words;

const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;

pub(crate) struct WordIndex {
    /// For each word, the documents that have it and how often.
    postings: HashMap<String, Vec<(usize, f32)>>,
    lengths: Vec<f32>,
}

impl WordIndex {
    pub(crate) fn new(documents: &[String]) -> Self {
        let mut index = Self { postings: HashMap::new(), lengths: Vec::new() };
        for (place, document) in documents.iter().enumerate() {
            let words = words(document);
            index.lengths.push(words.len() as f32);
            for word in words {
                let posting = index.postings.entry(word).or_default();
                match posting.last_mut() {
                    Some((last, count)) if *last == place => *count += 1.0,
                    _ => posting.push((place, 1.0)),
                }
            }
        }
        index
    }

    /// A score for each document, which is zero where no word matches.
    pub(crate) fn scores(&self, query: &str) -> Vec<f32> {
        let documents = self.lengths.len() as f32;
        let usual_length = self.lengths.iter().sum::<f32>() / documents;
        let mut scores = vec![0.0; self.lengths.len()];
        for posting in words(query).iter().filter_map(|word| self.postings.get(word)) {
            let rarity = ((documents + 1.0) / (posting.len() as f32 + 0.5)).ln();
            for &(place, count) in posting {
                let length = 1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * self.lengths[place] / usual_length;
                scores[place] += rarity * count * (SATURATION + 1.0) / (count + SATURATION * length);
            }
        }
        scores
    }
}
