//! What FTS5 is asked for a query.

use terret_core::words::is_filler;
use terret_search::folding::{fold, is_ideograph, is_in_word, is_unspaced};

/// The rest of a longer query counts only for its meaning.
const MOST_TERMS: usize = 64;
/// A shorter number is an amount more often than a code.
const SHORTEST_NUMBER: usize = 4;

/// One word, or several that must stand together.
#[derive(Debug, PartialEq)]
pub(crate) struct Term {
    words: String,
    pub(crate) code: Option<Code>,
}

/// Such as `ERR-4012`, folded. Whoever asks for one wants that one, and not one that looks like it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Code(String);

impl Term {
    fn plain(words: impl Into<String>) -> Self {
        Self { words: words.into(), code: None }
    }

    /// In FTS5's language. It holds only letters, digits and spaces, so nothing in a query can be an operator.
    pub(crate) fn phrase(&self) -> String {
        format!("\"{}\"", self.words)
    }
}

impl Code {
    /// FTS5 also finds `ERR-4012` in `ERR-4012-B`, and `X100` in `X100S`. This does not.
    pub(crate) fn is_in(&self, folded: &str) -> bool {
        let goes_on = |letter: char| is_in_word(letter) && !is_unspaced(letter);
        folded.match_indices(&self.0).any(|(start, code)| {
            let after = &folded[start + code.len()..];
            !folded[..start].ends_with(goes_on)
                && !after.strip_prefix(['-', '_', '.']).unwrap_or(after).starts_with(goes_on)
        })
    }
}

pub(crate) fn of_query(query: &str) -> Vec<Term> {
    let mut all = Vec::new();
    for run in Vec::from_iter(fold(query).chars()).chunk_by(|&a, &b| is_unspaced(a) == is_unspaced(b)) {
        if is_unspaced(run[0]) {
            // One ideograph can be a word. One letter of a syllabary seldom is.
            let singles = run.chunks(1).filter(|single| run.len() == 1 || is_ideograph(single[0]));
            all.extend(run.windows(2).chain(singles).map(|piece| Term::plain(String::from_iter(piece))));
        } else {
            all.extend(String::from_iter(run).split_whitespace().flat_map(of_word));
        }
    }
    let has_subject = all.iter().any(|term| !is_filler(&term.words));
    let mut terms = Vec::new();
    for term in all.into_iter().filter(|term| !(has_subject && is_filler(&term.words))) {
        if terms.len() < MOST_TERMS && !terms.iter().any(|known: &Term| known.words == term.words) {
            terms.push(term);
        }
    }
    terms
}

/// A code gives itself, and then its parts.
fn of_word(word: &str) -> Vec<Term> {
    let word = word.trim_matches(|letter| !is_in_word(letter)).trim_end_matches("'s").trim_end_matches("’s");
    let parts: Vec<_> = word.split(|letter| !is_in_word(letter)).filter(|part| !part.is_empty()).collect();
    let has_digit = word.contains(|letter: char| letter.is_ascii_digit());
    let is_code =
        word.contains('_') || (has_digit && (word.contains(char::is_alphabetic) || word.len() >= SHORTEST_NUMBER));
    let code = is_code.then(|| Term { words: parts.join(" "), code: Some(Code(word.into())) });
    code.into_iter().chain(parts.into_iter().map(Term::plain)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn phrases(query: &str) -> String {
        let shown = |term: &Term| format!("{}{}", term.phrase(), if term.code.is_some() { "!" } else { "" });
        of_query(query).iter().map(shown).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_code_is_sought_whole_and_no_query_holds_an_operator() {
        assert_eq!(phrases("What is ＥＲＲ-4012, or E5?"), r#""err 4012"! "err" "4012" "e5"!"#);
        assert_eq!(phrases(r#"pump's" NEAR(x*) text:^y"#), r#""pump" "near" "x" "text" "y""#);
        assert_eq!(phrases("to be"), r#""to" "be""#);
        assert_eq!(phrases("猫は?"), r#""猫は" "猫""#);
        assert_eq!(phrases(" ?! "), "");
    }

    #[test]
    fn a_code_is_not_the_start_of_a_longer_one() {
        let code = Code("x-100".into());
        assert!(["x-100", "(x-100).", "see x-100. then", "型号x-100的"].iter().all(|text| code.is_in(text)));
        assert!(["x-100s", "x-100-b", "x-100.5", "ax-100"].iter().all(|text| !code.is_in(text)));
    }
}
