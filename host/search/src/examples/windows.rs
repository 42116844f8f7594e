//! Cuts a text into passages, since one sentence is lost in the vector of three pages.

use std::collections::HashSet;

use unicode_normalization::UnicodeNormalization;

use terret_core::unseen::is_ignored_in_words;

/// A text up to this long is also matched whole.
const WHOLE_CHARACTERS: usize = 600;
/// A longer sentence is also matched in pieces of this size, each overlapping the last by half.
const PIECE_WORDS: usize = 20;
/// Stands for a word in scripts that put no spaces between them.
const LONGEST_WORD: usize = 16;

pub(super) fn windows(text: &str) -> Vec<String> {
    let text: String = text.chars().filter(|&letter| !is_ignored_in_words(letter)).nfkc().collect();
    let mut windows = Vec::new();
    if text.chars().count() <= WHOLE_CHARACTERS {
        windows.push(text.trim().to_owned());
    }
    for sentence in sentences(&text) {
        let words: Vec<_> = sentence.split_whitespace().flat_map(chunks).collect();
        if sentence.chars().count() <= WHOLE_CHARACTERS {
            windows.push(sentence.to_owned());
        }
        if words.len() > PIECE_WORDS * 3 / 2 || sentence.chars().count() > WHOLE_CHARACTERS {
            let starts = (0..words.len().saturating_sub(PIECE_WORDS / 2).max(1)).step_by(PIECE_WORDS / 2);
            windows.extend(starts.map(|start| words[start..words.len().min(start + PIECE_WORDS)].join(" ")));
        }
    }
    let mut seen = HashSet::new();
    windows.retain(|window| window.contains(char::is_alphanumeric) && seen.insert(window.clone()));
    windows
}

fn sentences(text: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    let mut start = 0;
    for (at, letter) in text.char_indices() {
        let end = at + letter.len_utf8();
        if matches!(letter, '\n' | '。') || (".!?;؟।".contains(letter) && text[end..].starts_with(char::is_whitespace))
        {
            sentences.push(text[start..end].trim());
            start = end;
        }
    }
    sentences.push(text[start..].trim());
    sentences
}

fn chunks(word: &str) -> Vec<String> {
    word.chars().collect::<Vec<_>>().chunks(LONGEST_WORD).map(String::from_iter).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_request_is_one_window_and_no_word_of_a_long_one_is_left_out() {
        assert_eq!(windows("Ｗipe my ac\u{200b}count, v1.2"), ["Wipe my account, v1.2"]);
        for count in [31, 45, 1000] {
            let words: Vec<_> = (0..count).map(|n| format!("w{n}")).collect();
            let pieces = windows(&words.join(" "));
            let is_piece_with = |piece: &String, word: &String| {
                piece.split(' ').count() <= PIECE_WORDS && piece.split(' ').any(|own| own == word)
            };
            assert!(words.iter().all(|word| pieces.iter().any(|piece| is_piece_with(piece, word))));
        }
    }
}
