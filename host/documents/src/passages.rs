//! Cuts a page into passages. None crosses a heading.

use terret_core::text::clip;

use crate::contents::Page;
use crate::headings::{self, Heading};
use crate::splitting::split;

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

/// `has_rows` says that each line is a row of a table.
pub(crate) fn cut(page: &Page, has_rows: bool) -> Vec<Piece> {
    let headings = if page.has_headings { headings::of(&page.text) } else { Vec::new() };
    let mut pieces = Vec::new();
    let mut add = |above: &[&Heading], text: &str| {
        let titles = above.iter().map(|heading| clip(&heading.title, HEADING_CHARACTERS).into_owned());
        let titles = Vec::from_iter(titles.filter(|title| !title.is_empty()));
        let texts = split(text, has_rows).into_iter().filter(|text| text.contains(char::is_alphanumeric));
        pieces.extend(texts.map(|text| Piece { page: page.number, headings: titles.clone(), text }));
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

#[cfg(test)]
mod tests {
    use super::*;

    fn cut_markdown(text: &str) -> Vec<(String, String)> {
        let pieces = cut(&Page { number: None, text: text.into(), has_headings: true }, false);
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
}
