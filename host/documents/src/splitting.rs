//! Cuts the text under one heading to size. A part ends with a paragraph or a sentence where it can.

use text_splitter::{ChunkConfig, ChunkSizer, TextSplitter};

/// With its headings, about the 256 tokens that the default embedder reads.
const PASSAGE_BYTES: usize = 1000;
/// The splitter's time grows with the square of a text that has no blank line, so it is given this much at once.
const WINDOW_BYTES: usize = 8 * PASSAGE_BYTES;
/// The most that a part repeats of what came before it.
const LEAD_BYTES: usize = 300;

/// Bytes follow tokens more closely than characters do, in scripts such as Chinese.
struct Bytes;

impl ChunkSizer for Bytes {
    fn size(&self, chunk: &str) -> usize {
        chunk.len()
    }
}

/// Each part, and where it starts.
fn parts(text: &str) -> Vec<(usize, &str)> {
    let splitter = TextSplitter::new(ChunkConfig::new(PASSAGE_BYTES).with_sizer(Bytes));
    let mut parts = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let end = text.floor_char_boundary(start + WINDOW_BYTES);
        let mut found = Vec::from_iter(splitter.chunk_indices(&text[start..end]).map(|(at, part)| (start + at, part)));
        // The window's end may have cut the last one short, so the next window begins with it.
        let unfinished = found.pop_if(|(at, _)| end < text.len() && *at > start);
        start = unfinished.map_or(end, |(at, _)| at);
        parts.append(&mut found);
    }
    parts
}

/// A part from the middle of a table begins with the table's header, and one from the middle of a row with that row's
/// first cell. `has_rows` says that each line is a row.
pub(crate) fn split(text: &str, has_rows: bool) -> Vec<String> {
    let mut texts = Vec::new();
    let mut header = None;
    let mut row = "";
    for (start, part) in parts(text) {
        let is_mid_row = has_rows && start > 0 && !text[..start].ends_with('\n');
        let lead = if is_mid_row { row.split("; ").next() } else { header.filter(|_| part.starts_with('|')) };
        texts.push(
            match lead
                .filter(|lead| lead.len() <= LEAD_BYTES && header_in(part).is_none_or(|own| !part.starts_with(own)))
            {
                Some(lead) if is_mid_row => format!("{lead}; … {part}"),
                Some(lead) => format!("{lead}\n{part}"),
                None => part.to_owned(),
            },
        );
        header = header_in(part).or(header);
        if !is_mid_row || part.contains('\n') {
            row = part.lines().last().unwrap_or_default();
        }
    }
    texts
}

/// That of the last table that begins in a text.
fn header_in(text: &str) -> Option<&str> {
    let is_rule =
        |line: &str| line.starts_with('|') && line.contains("--") && line.chars().all(|mark| "|-: ".contains(mark));
    text.lines().zip(text.lines().skip(1)).filter(|(_, next)| is_rule(next)).map(|(header, _)| header).last()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_is_cut_between_sentences_and_loses_nothing() {
        for sentence in ["The rein passes through a ring. ", "缰绳穿过一个金属环。"] {
            let parts = split(&sentence.repeat(2000), false);
            assert!(parts.iter().all(|part| part.len() <= PASSAGE_BYTES && part.ends_with(['.', '。'])));
            assert_eq!(parts.iter().map(|part| part.matches(sentence.trim()).count()).sum::<usize>(), 2000);
        }
        let gaps = format!("a{}b", " ".repeat(3 * WINDOW_BYTES));
        assert_eq!(split(&gaps, false), ["a", "b"]);
    }

    #[test]
    fn a_part_of_a_table_or_of_a_row_says_what_it_belongs_to() {
        let table = |header: &str| format!("| {header} |\n| --- |\n{}", format!("| a {header} |\n").repeat(200));
        let parts = split(&(table("pump") + "\n" + &table("hose")), false);
        assert!(parts.iter().all(|part| part.starts_with(if part.contains("a pump") {
            "| pump |"
        } else {
            "| hose |"
        })));

        let parts = split(&format!("- id: 1; note: short\n- id: 2; note: {}; owner: Ann\n", "word ".repeat(500)), true);
        assert!(parts.len() > 3 && parts[1..].iter().all(|part| part.starts_with("- id: 2; ")), "{parts:?}");
    }
}
