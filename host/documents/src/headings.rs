//! The headings of a text in Markdown.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

pub(crate) struct Heading {
    pub(crate) level: HeadingLevel,
    pub(crate) title: String,
    pub(crate) place: Range<usize>,
}

pub(crate) fn of(markdown: &str) -> Vec<Heading> {
    let start = front_matter_end(markdown).unwrap_or(0);
    let mut headings = Vec::new();
    let mut open: Option<Heading> = None;
    for (event, place) in Parser::new_ext(&markdown[start..], Options::ENABLE_HEADING_ATTRIBUTES).into_offset_iter() {
        match (event, &mut open) {
            (Event::Start(Tag::Heading { level, .. }), _) => {
                open = Some(Heading { level, title: String::new(), place: start + place.start..start + place.end });
            }
            (Event::Text(words) | Event::Code(words), Some(heading)) => heading.title.push_str(&words),
            (Event::SoftBreak, Some(heading)) => heading.title.push(' '),
            (Event::End(TagEnd::Heading(_)), _) => headings.extend(open.take()),
            _ => {}
        }
    }
    headings
}

/// The parser's own option would also take two rules in the middle of a text for front matter.
fn front_matter_end(markdown: &str) -> Option<usize> {
    let fence = ["---", "+++"].into_iter().find(|fence| markdown.lines().next() == Some(fence))?;
    let closing = format!("\n{fence}\n");
    markdown.find(&closing).map(|start| start + closing.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn titles(markdown: &str) -> Vec<String> {
        of(markdown).into_iter().map(|heading| heading.title).collect()
    }

    #[test]
    fn front_matter_is_only_at_the_start_and_has_no_headings() {
        assert_eq!(titles("---\ntitle: A\n---\n# One {#one}"), ["One"]);
        assert_eq!(titles("+++\n# a comment\n+++\n# One"), ["One"]);
        assert_eq!(titles("Intro\n\n---\nText\n\n# One\n\nMore\n\n---\n"), ["One"]);
    }
}
