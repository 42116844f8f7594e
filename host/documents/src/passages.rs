//! Cuts a page into passages. None crosses a heading, and each ends with a paragraph or a sentence where it can.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use terret_core::text::clip;
use text_splitter::{ChunkConfig, ChunkSizer, TextSplitter};

use crate::contents::Page;

/// With its headings, about the 256 tokens that the default embedder reads.
const PASSAGE_BYTES: usize = 1000;
const HEADING_CHARACTERS: usize = 200;

/// A passage that is not in the index yet.
#[derive(Debug, PartialEq)]
pub(crate) struct Piece {
    pub(crate) page: Option<u32>,
    /// Those that it stands under, the outermost first.
    pub(crate) headings: Vec<String>,
    pub(crate) text: String,
}

impl Piece {
    /// What a search compares. A passage under "Returns" often never says that it is about returns.
    pub(crate) fn context(&self) -> String {
        self.headings.iter().flat_map(|heading| [heading, "\n"]).collect()
    }
}

/// Bytes follow tokens more closely than characters do, in scripts such as Chinese.
struct Bytes;

impl ChunkSizer for Bytes {
    fn size(&self, chunk: &str) -> usize {
        chunk.len()
    }
}

struct Heading {
    level: HeadingLevel,
    title: String,
    place: Range<usize>,
}

pub(crate) fn cut(page: &Page) -> Vec<Piece> {
    let splitter = TextSplitter::new(ChunkConfig::new(PASSAGE_BYTES).with_sizer(Bytes));
    let headings = if page.has_headings { headings(&page.text) } else { Vec::new() };
    let mut pieces = Vec::new();
    let mut add = |above: &[&Heading], text: &str| {
        let titles = above.iter().map(|heading| clip(&heading.title, HEADING_CHARACTERS).into_owned());
        let titles = Vec::from_iter(titles.filter(|title| !title.is_empty()));
        let texts = splitter.chunks(text).filter(|text| text.contains(char::is_alphanumeric));
        pieces.extend(texts.map(|text| Piece { page: page.number, headings: titles.clone(), text: text.into() }));
    };
    let start_of = |place: usize| headings.get(place).map_or(page.text.len(), |heading| heading.place.start);
    add(&[], &page.text[..start_of(0)]);
    let mut above: Vec<&Heading> = Vec::new();
    for (place, heading) in headings.iter().enumerate() {
        above.retain(|outer| outer.level < heading.level);
        above.push(heading);
        let body = &page.text[heading.place.end..start_of(place + 1)];
        let heads_others = headings.get(place + 1).is_some_and(|next| next.level > heading.level);
        // Its words would otherwise be in no passage.
        let heads_nothing = !heads_others && !body.contains(char::is_alphanumeric);
        if heads_nothing || heading.title.chars().count() > HEADING_CHARACTERS {
            add(&above, &heading.title);
        }
        add(&above, body);
    }
    pieces
}

fn headings(markdown: &str) -> Vec<Heading> {
    let mut headings = Vec::new();
    let mut open: Option<Heading> = None;
    for (event, place) in Parser::new_ext(markdown, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter() {
        match (event, &mut open) {
            (Event::Start(Tag::Heading { level, .. }), _) => {
                open = Some(Heading { level, title: String::new(), place })
            }
            (Event::Text(words) | Event::Code(words), Some(heading)) => heading.title.push_str(&words),
            (Event::SoftBreak, Some(heading)) => heading.title.push(' '),
            (Event::End(TagEnd::Heading(_)), _) => headings.extend(open.take()),
            _ => {}
        }
    }
    headings
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut_markdown(text: &str) -> Vec<(String, String)> {
        let pieces = cut(&Page { number: None, text: text.into(), has_headings: true });
        pieces.into_iter().map(|piece| (piece.headings.join(" > "), piece.text)).collect()
    }

    #[test]
    fn a_passage_knows_its_headings_and_a_comment_in_code_is_none() {
        let text =
            "Hello.\n\n# Pump\n## *Care*\nOil it.\n```sh\n# not a heading\n```\n## Sold out\n\nHose\n====\nCoil it.";
        let expected = [
            ("", "Hello."),
            ("Pump > Care", "Oil it.\n```sh\n# not a heading\n```"),
            ("Pump > Sold out", "Sold out"),
            ("Hose", "Coil it."),
        ];
        assert_eq!(cut_markdown(text), expected.map(|(headings, text)| (headings.into(), text.into())));
    }

    #[test]
    fn a_long_text_is_cut_between_sentences_and_loses_nothing() {
        for sentence in ["The rein passes through a ring. ", "缰绳穿过一个金属环。"] {
            let text = sentence.repeat(200);
            let pieces = cut_markdown(&text);
            assert!(pieces.iter().all(|(_, piece)| piece.len() <= PASSAGE_BYTES && piece.ends_with(['.', '。'])));
            let kept: usize = pieces.iter().map(|(_, piece)| piece.matches(sentence.trim()).count()).sum();
            assert_eq!(kept, 200);
        }
    }
}
