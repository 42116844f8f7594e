//! Splits names and descriptions into words that can be compared.

const FILLER: &str = "a an and any are as at be by can could do for from have how i in is it me my need of on or please \
    some that the this to want what which with would you your";

/// `getUser_name` as `get User name`.
pub fn spaced(name: &str) -> String {
    let mut text = String::new();
    let mut after_lower = false;
    for letter in name.chars() {
        if after_lower && letter.is_uppercase() {
            text.push(' ');
        }
        text.push(if letter.is_alphanumeric() { letter } else { ' ' });
        after_lower = letter.is_lowercase();
    }
    text
}

/// Whether a word in lower case says nothing of a text's subject.
pub fn is_filler(word: &str) -> bool {
    FILLER.split(' ').any(|filler| filler == word)
}

/// The stems of a text's words, without those that say nothing of its subject.
pub fn words(text: &str) -> Vec<String> {
    let text = spaced(text).to_lowercase();
    text.split_whitespace().filter(|word| !is_filler(word)).map(stem).collect()
}

/// Just enough that `prices`, `priced` and `pricing` meet.
fn stem(word: &str) -> String {
    let endings = ["ies", "ing", "ed", "es", "s", "e", "y"];
    let stem = endings.iter().find_map(|ending| word.strip_suffix(ending).filter(|stem| stem.len() >= 3));
    stem.unwrap_or(word).to_owned()
}
