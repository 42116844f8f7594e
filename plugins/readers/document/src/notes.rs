//! Keeps notes few and short, since all of them go into a prompt.

const MOST_NOTES: usize = 8;
const MOST_LETTERS: usize = 300;
const MOST_LISTED: usize = 10;
const MOST_QUOTED: usize = 40;

/// Keeps the first, so the most important go there.
pub fn fewer(mut notes: Vec<String>) -> Vec<String> {
    if notes.len() > MOST_NOTES {
        let others = notes.drain(MOST_NOTES - 1..).count();
        notes.push(format!("{others} more notes were left out."));
    }
    notes.iter().map(|note| shortened(note, MOST_LETTERS)).collect()
}

pub fn list(items: &[impl ToString]) -> String {
    let listed: Vec<String> = items.iter().take(MOST_LISTED).map(ToString::to_string).collect();
    match items.len() - listed.len() {
        0 => listed.join(", "),
        others => format!("{} and {others} more", listed.join(", ")),
    }
}

/// A note for each remark that is true of some pages or slides, with their numbers.
pub fn about_pages(remarks: &[(&str, Vec<usize>)]) -> Vec<String> {
    let applying = remarks.iter().filter(|(_, numbers)| !numbers.is_empty());
    applying.map(|(remark, numbers)| format!("{remark}: {}.", list(numbers))).collect()
}

/// The start of a text from the file, in backticks and on one line.
pub fn quote(text: &str) -> String {
    format!("`{}`", shortened(text, MOST_QUOTED))
}

fn shortened(text: &str, most: usize) -> String {
    let mut letters = text.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    let mut start: String = letters.by_ref().take(most).collect();
    start.extend(letters.next().map(|_| '…'));
    start
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_long_notes_become_a_few_short_ones_and_a_count() {
        let notes = fewer(vec!["é".repeat(1000); 20]);
        assert_eq!(notes.len(), MOST_NOTES);
        assert_eq!(notes[0].chars().count(), MOST_LETTERS + 1);
        assert_eq!(notes[MOST_NOTES - 1], "13 more notes were left out.");
    }
}
