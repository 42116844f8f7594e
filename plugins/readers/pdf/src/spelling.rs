//! Writes a line of glyphs as it would be typed: with spaces, without ligatures, and in the order of reading.

use unicode_bidi::{BidiClass, Level, ParagraphBidiInfo, bidi_class};
use unicode_normalization::UnicodeNormalization;

use crate::glyphs::{Glyph, UNKNOWN};

// Gaps are shares of the size of the text.
const SPACE: f64 = 0.15;
/// Wider than justified text stretches a space, so it parts the cells of a table.
const TAB: f64 = 1.2;
/// A gap in which no space was drawn is likelier to part cells.
const BARE_TAB: f64 = 0.75;

const ACCENTS: [(&str, &str); 8] = [
    ("`", "\u{300}"),
    ("´", "\u{301}"),
    ("ˆ", "\u{302}"),
    ("˜", "\u{303}"),
    ("¨", "\u{308}"),
    ("˚", "\u{30a}"),
    ("ˇ", "\u{30c}"),
    ("¸", "\u{327}"),
];

pub fn line(mut glyphs: Vec<&Glyph>) -> String {
    let letters = glyphs.iter().flat_map(|glyph| glyph.text.chars()).filter(|letter| letter.is_alphabetic());
    let is_leftward = |letter: &char| !letter.is_ascii() && matches!(bidi_class(*letter), BidiClass::R | BidiClass::AL);
    let leftward = letters.clone().filter(is_leftward).count();
    if leftward == 0 {
        return plain(&with_gaps(&glyphs));
    }
    let level = if leftward * 2 >= letters.count() { Level::rtl() } else { Level::ltr() };
    glyphs.sort_by(|one, other| one.start.total_cmp(&other.start));
    plain(&in_reading_order(&with_gaps(&glyphs), level))
}

fn with_gaps<'a>(glyphs: &[&'a Glyph]) -> Vec<&'a str> {
    let mut pieces = Vec::new();
    let mut end: Option<f64> = None;
    let mut has_space = false;
    let mut previous: Option<&Glyph> = None;
    for glyph in glyphs.iter().filter(|glyph| !glyph.text.is_empty()) {
        if glyph.text.trim().is_empty() {
            has_space = true;
            continue;
        }
        let mark = previous.and_then(|accent| combining_mark(accent, glyph));
        match end.map(|end| (glyph.start - end) / glyph.size) {
            _ if mark.is_some() => {}
            Some(gap) if gap > TAB || (gap > BARE_TAB && !has_space) => pieces.push("\t"),
            Some(gap) if has_space || !(-TAB..=SPACE).contains(&gap) => pieces.push(" "),
            _ => {}
        }
        if let Some(mark) = mark {
            pieces.pop();
            pieces.extend([&glyph.text, mark]);
        } else {
            pieces.push(&glyph.text);
        }
        previous = Some(glyph);
        // An accent may end before the letter that it stands on.
        let is_within = |end: &f64| (glyph.end..glyph.end + glyph.size).contains(end);
        end = end.filter(is_within).or(Some(glyph.end));
        has_space = false;
    }
    pieces
}

/// TeX draws an accent, and then steps back to draw the letter under it.
fn combining_mark(accent: &Glyph, letter: &Glyph) -> Option<&'static str> {
    let middle = f64::midpoint(accent.start, accent.end);
    if !(letter.start..letter.end).contains(&middle) {
        return None;
    }
    ACCENTS.iter().find(|(alone, _)| *alone == accent.text).map(|(_, mark)| *mark)
}

/// Hebrew and Arabic are drawn from the left. Ordering them for display a second time undoes the first.
fn in_reading_order<'a>(pieces: &[&'a str], level: Level) -> Vec<&'a str> {
    let initial = |piece: &&str| piece.chars().next().filter(|letter| !letter.is_control()).unwrap_or(' ');
    let initials: String = pieces.iter().map(initial).collect();
    let levels = ParagraphBidiInfo::new(&initials, Some(level)).reordered_levels_per_char(0..initials.len());
    ParagraphBidiInfo::reorder_visual(&levels).into_iter().map(|index| pieces[index]).collect()
}

fn plain(pieces: &[&str]) -> String {
    let mut line = String::new();
    for letter in pieces.iter().flat_map(|piece| piece.chars()) {
        match letter {
            // Radicals that stand in for Chinese characters, ligatures, and the joined forms of Arabic.
            '\u{2f00}'..='\u{2fd5}' | '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' => line.extend(letter.nfkc()),
            // Word's bullets, in the private codes of the Symbol and Wingdings fonts.
            '\u{f0b7}' | '\u{f0a7}' => line.push('•'),
            '\n' | '\r' => line.push(' '),
            _ if letter.is_control() && letter != '\t' => line.push(UNKNOWN),
            _ => line.push(letter),
        }
    }
    if line.is_ascii() { line } else { line.nfc().collect() }
}
