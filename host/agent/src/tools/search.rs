//! Ranks tools or skills for a query by its meaning and by its words, with BM25.

use std::collections::HashMap;

use terret_core::embed::{Embedder, cosine};
use tokio::sync::OnceCell;

/// What the best match of words adds to a cosine.
const WORD_WEIGHT: f32 = 0.1;
const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;

const FILLER: &str = "a an and any are as at be by can could do for from have how i in is it me my need of on or please \
    some that the this to want what which with would you your";

pub(super) struct Search {
    documents: Vec<String>,
    words: WordIndex,
    vectors: OnceCell<Vec<Vec<f32>>>,
}

impl Search {
    pub(super) fn new(documents: Vec<String>) -> Self {
        Self { words: WordIndex::new(&documents), documents, vectors: OnceCell::new() }
    }

    /// The things that the documents stand for, the best first.
    pub(super) async fn best<T>(
        &self,
        things: impl IntoIterator<Item = T>,
        query: &str,
        embedder: &dyn Embedder,
    ) -> Vec<T> {
        let mut ranked: Vec<_> = self.scores(query, embedder).await.into_iter().zip(things).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked.into_iter().map(|(_, thing)| thing).collect()
    }

    /// Without an embedder that works, words alone decide.
    async fn scores(&self, query: &str, embedder: &dyn Embedder) -> Vec<f32> {
        let by_words = self.words.scores(query);
        let best = by_words.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        match self.cosines(query, embedder).await {
            Ok(cosines) => {
                cosines.iter().zip(by_words).map(|(cosine, words)| cosine + WORD_WEIGHT * words / best).collect()
            }
            Err(error) => {
                tracing::warn!("searching by words alone: {error}");
                by_words
            }
        }
    }

    async fn cosines(&self, query: &str, embedder: &dyn Embedder) -> Result<Vec<f32>, String> {
        let vectors = self.vectors.get_or_try_init(|| embedder.embed_lasting(&self.documents)).await?;
        let query = embedder.embed(&[query.to_owned()]).await?.concat();
        Ok(vectors.iter().map(|vector| cosine(vector, &query)).collect())
    }
}

struct WordIndex {
    /// For each word, the documents that have it and how often.
    postings: HashMap<String, Vec<(usize, f32)>>,
    lengths: Vec<f32>,
}

impl WordIndex {
    fn new(documents: &[String]) -> Self {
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
    fn scores(&self, query: &str) -> Vec<f32> {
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

/// `getUser_name` as `get User name`.
pub(super) fn spaced(name: &str) -> String {
    let (mut text, mut after_lower) = (String::new(), false);
    for letter in name.chars() {
        text.extend((after_lower && letter.is_uppercase()).then_some(' '));
        text.push(if letter.is_alphanumeric() { letter } else { ' ' });
        after_lower = letter.is_lowercase();
    }
    text
}

pub(super) fn words(text: &str) -> Vec<String> {
    let text = spaced(text).to_lowercase();
    text.split_whitespace().filter(|word| !FILLER.split(' ').any(|filler| filler == *word)).map(stem).collect()
}

/// Just enough that `prices`, `priced` and `pricing` meet.
fn stem(word: &str) -> String {
    let endings = ["ies", "ing", "ed", "es", "s", "e", "y"];
    let stem = endings.iter().find_map(|ending| word.strip_suffix(ending).filter(|stem| stem.len() >= 3));
    stem.unwrap_or(word).to_owned()
}
