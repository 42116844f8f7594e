//! Fuses what the search by words and the search by meaning found into one order.

/// What a passage that has all of the query's words gains, where the same meaning gains 1.
const WORD_WEIGHT: f32 = 1.0;
/// What one gains that has a code of the query's.
const CODE_WEIGHT: f32 = 0.5;

/// A passage that either search found.
#[derive(Clone, Copy, Default)]
pub(crate) struct Candidate {
    pub(crate) number: i64,
    /// Its BM25 score, as a share of what a passage gets that has each term once.
    pub(crate) words: f32,
    pub(crate) has_code: bool,
    /// Absent without an embedder, and until the passage has been embedded.
    pub(crate) cosine: Option<f32>,
}

/// The best first.
pub(crate) fn rank(candidates: &mut [Candidate]) {
    // Each model has its own cosine for texts that have little in common.
    let floor = candidates.iter().filter_map(|candidate| candidate.cosine).fold(0.9, f32::min);
    let score = |candidate: &Candidate| {
        let meaning = candidate.cosine.map_or(candidate.words / 2.0, |cosine| (cosine - floor) / (1.0 - floor));
        meaning + WORD_WEIGHT * candidate.words + CODE_WEIGHT * f32::from(candidate.has_code)
    };
    candidates.sort_by(|a, b| score(b).total_cmp(&score(a)).then(a.number.cmp(&b.number)));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn best(found: &[(f32, f32, bool)]) -> i64 {
        let candidate =
            |(&(cosine, words, has_code), number)| Candidate { number, words, has_code, cosine: Some(cosine) };
        let mut candidates = Vec::from_iter(found.iter().zip(0..).map(candidate));
        rank(&mut candidates);
        candidates[0].number
    }

    #[test]
    fn meaning_beats_a_chance_word_and_an_exact_code_beats_its_lookalike() {
        assert_eq!(best(&[(0.15, 0.2, false), (0.6, 0.0, false), (0.05, 0.0, false)]), 1);
        assert_eq!(best(&[(0.8, 0.5, false), (0.45, 0.5, true), (0.05, 0.0, false)]), 1);
    }
}
