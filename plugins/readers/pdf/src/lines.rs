//! Puts a page's glyphs into lines. They keep the order in which they were drawn, which is how they are read even in
//! columns. But forms and some tables draw their values last, so short texts join the line that they stand on.

use std::collections::BTreeMap;

use crate::glyphs::Glyph;
use crate::spelling;

// Distances are shares of the size of the text.
/// A raised or lowered letter is nearer than this to its line.
const SAME_LINE: f64 = 0.55;
/// Of a line's text to its raised letters.
const MOST_SIZE_RATIO: f64 = 1.6;
const NEW_PARAGRAPH: f64 = 1.9;
/// Most lines of a column of prose have more glyphs than this, and most cells have fewer.
const PROSE_GLYPHS: usize = 24;

/// Glyphs that were drawn one after another on a line. There is at least one.
type Phrase<'a> = &'a [Glyph];

pub fn text(glyphs: Vec<Glyph>) -> String {
    let phrases = glyphs.chunk_by(continues);
    let phrases: Vec<Phrase> = phrases.filter(|phrase| phrase.iter().any(|glyph| !is_blank(glyph))).collect();
    let mut lines = Lines::default();
    phrases.chunk_by(|one, next| is_below(&one[0], &next[0])).for_each(|column| lines.add_column(column));
    let mut text = String::new();
    let mut above: Option<&Glyph> = None;
    for mut line in lines.lines {
        let first = &line[0][0];
        if let Some(above) = above {
            let is_near = is_below(above, first) && distance(above, first) < NEW_PARAGRAPH;
            text.push_str(if is_near { "\n" } else { "\n\n" });
        }
        above = Some(first);
        line.sort_by(|one, other| one[0].start.total_cmp(&other[0].start));
        text.push_str(&spelling::line(line.into_iter().flatten().collect()));
    }
    text
}

#[derive(Default)]
struct Lines<'a> {
    lines: Vec<Vec<Phrase<'a>>>,
    /// The index of a line, by its angle and baseline.
    by_place: BTreeMap<(i32, i64), usize>,
}

impl<'a> Lines<'a> {
    /// Adds phrases that were drawn one below another.
    fn add_column(&mut self, column: &[Phrase<'a>]) {
        let beside_others = column.iter().filter(|phrase| self.level_with(&phrase[0]).is_some());
        let long = beside_others.clone().filter(|phrase| phrase.len() > PROSE_GLYPHS).count();
        let is_prose = long * 2 >= beside_others.count();
        for phrase in column {
            let first = &phrase[0];
            let latest = self.lines.len().checked_sub(1).filter(|index| is_level(&self.lines[*index][0][0], first));
            match latest.or_else(|| self.level_with(first).filter(|_| !is_prose)) {
                Some(index) => self.lines[index].push(phrase),
                None => {
                    self.by_place.insert(place(first, 0.0), self.lines.len());
                    self.lines.push(vec![phrase]);
                }
            }
        }
    }

    fn level_with(&self, glyph: &Glyph) -> Option<usize> {
        let mut near = self.by_place.range(place(glyph, -SAME_LINE)..=place(glyph, SAME_LINE)).map(|(_, index)| *index);
        near.find(|index| is_level(&self.lines[*index][0][0], glyph))
    }
}

fn place(glyph: &Glyph, shift: f64) -> (i32, i64) {
    (glyph.angle, (glyph.baseline + shift * glyph.size).round() as i64)
}

fn continues(one: &Glyph, next: &Glyph) -> bool {
    is_level(one, next) && next.start > one.start - one.size
}

fn is_level(one: &Glyph, other: &Glyph) -> bool {
    let rise = (other.baseline - one.baseline).abs();
    // A watermark or a large initial spans several lines, and is level with one at most.
    let size = one.size.max(other.size).min(one.size.min(other.size) * MOST_SIZE_RATIO);
    one.angle == other.angle && rise < size * SAME_LINE
}

fn is_below(one: &Glyph, other: &Glyph) -> bool {
    one.angle == other.angle && other.baseline > one.baseline && !is_level(one, other)
}

fn distance(one: &Glyph, other: &Glyph) -> f64 {
    (other.baseline - one.baseline) / one.size.max(other.size)
}

fn is_blank(glyph: &Glyph) -> bool {
    glyph.text.trim().is_empty()
}
