//! Reads HTML in one pass over its tokens. There is no tree, so no depth of nesting can exhaust the stack.

use std::borrow::Cow;

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

use crate::prose::Prose;

/// Elements whose text is no part of what a page says. Footers stay, since they hold addresses and opening hours.
const UNREAD: &[&str] = &["script", "style", "noscript", "template", "svg", "iframe", "select", "nav", "title"];
const PARAGRAPHS: &[&str] = &["p", "h1", "h2", "h3", "h4", "h5", "h6", "pre", "blockquote", "table", "hr", "footer"];
const LINES: &[&str] = &[
    "div",
    "br",
    "ul",
    "ol",
    "li",
    "tr",
    "dt",
    "dd",
    "section",
    "article",
    "aside",
    "header",
    "main",
    "address",
    "figcaption",
    "caption",
    "summary",
    "form",
    "button",
];

/// No real table has cells that span more columns.
const MOST_SPAN: usize = 64;

#[derive(Default)]
pub struct Document {
    pub title: String,
    pub description: String,
    pub text: String,
    pub base: Option<String>,
    pub anchors: Vec<Anchor>,
    /// The addresses of the feeds that it announces.
    pub feeds: Vec<String>,
}

pub struct Anchor {
    pub href: String,
    pub text: String,
    /// What names a link that has no text, such as an icon.
    pub label: Option<String>,
}

pub fn parse(html: &str) -> Document {
    read(html, Reader::default())
}

/// Gathers no links, and keeps each row of a table on one line even if its cells hold paragraphs, as they do when a
/// word processor saved them.
pub fn parse_for_text(html: &str) -> Document {
    read(html, Reader { is_for_text: true, ..Reader::default() })
}

fn read(html: &str, mut reader: Reader) -> Document {
    // Icons have these. The tokenizer knows no SVG, and would take the rest of the page for their text.
    let empty = ["<title/>", "<title />", "<style/>", "<style />"];
    let mut html = Cow::from(html);
    for tag in empty {
        if html.contains(tag) {
            html = html.replace(tag, "").into();
        }
    }
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    for Ok(token) in Tokenizer::new_with_emitter(html.as_ref(), emitter) {
        match token {
            Token::StartTag(tag) => reader.open(&String::from_utf8_lossy(&tag.name), &tag),
            Token::EndTag(tag) => reader.close(&String::from_utf8_lossy(&tag.name)),
            Token::String(text) => reader.text(&String::from_utf8_lossy(&text)),
            _ => {}
        }
    }
    Document { text: reader.prose.finish(), ..reader.document }
}

#[derive(Default)]
struct Reader {
    document: Document,
    prose: Prose,
    unread: Vec<&'static str>,
    in_anchor: bool,
    in_pre: bool,
    in_heading: bool,
    /// How many rows of tables have begun.
    rows: usize,
    /// In a table's row, how many columns have begun.
    cells: usize,
    /// For each column, the first row that its newest cell does not cover.
    free_from: Vec<usize>,
    in_cell: bool,
    is_for_text: bool,
}

impl Reader {
    fn open(&mut self, name: &str, tag: &StartTag<()>) {
        if !self.is_for_text {
            self.note(name, tag);
        }
        // A menu that was never closed must not swallow the page.
        if name == "main" {
            self.unread.retain(|open| *open != "nav");
        }
        if !(tag.self_closing && name == "svg") {
            self.unread.extend(UNREAD.iter().find(|unread| **unread == name));
        }
        self.separate(name);
        if !self.unread.is_empty() {
            return;
        }
        match name.as_bytes() {
            [b'h', level @ b'1'..=b'6'] => {
                self.prose.mark("#".repeat(usize::from(level - b'0')) + " ");
                self.in_heading = true;
            }
            b"li" => self.prose.mark("- "),
            b"pre" => {
                self.fence();
                self.in_pre = true;
            }
            // Or 10 to the 6th would read as 106.
            b"sup" => self.prose.mark("^"),
            // Or a price of 50, struck out beside one of 40, would read as 5040.
            b"del" | b"s" | b"strike" => self.prose.words("~~"),
            b"table" | b"thead" | b"tbody" | b"tfoot" => self.free_from.clear(),
            b"tr" => {
                self.rows += 1;
                self.cells = 0;
            }
            b"td" | b"th" => self.open_cell(tag),
            _ => {}
        }
    }

    /// Sets code off as Markdown does, so that a comment in it is not taken for a heading.
    fn fence(&mut self) {
        if self.is_for_text && !self.in_cell {
            self.prose.line();
            self.prose.words("```");
            self.prose.line();
        }
    }

    /// The places that a merged cell covers are left empty, so that the rest stay under their headers.
    fn open_cell(&mut self, tag: &StartTag<()>) {
        let span = |key: &[u8]| {
            let written = tag.attributes.get(key).map(|value| String::from_utf8_lossy(value));
            written.and_then(|number| number.trim().parse().ok()).unwrap_or(1).clamp(1, MOST_SPAN)
        };
        while self.free_from.get(self.cells).is_some_and(|free| *free > self.rows) {
            self.begin_column();
        }
        let columns = self.cells..(self.cells + span(b"colspan")).min(MOST_SPAN);
        self.free_from.resize(self.free_from.len().max(columns.end), 0);
        for column in columns {
            self.free_from[column] = self.rows + span(b"rowspan");
        }
        self.begin_column();
        self.in_cell = true;
    }

    fn begin_column(&mut self) {
        self.prose.words(if self.cells > 0 { " | " } else { "" });
        self.cells += 1;
    }

    /// Keeps what a tag's attributes say about the page and its links.
    fn note(&mut self, name: &str, tag: &StartTag<()>) {
        let value = |key: &str| tag.attributes.get(key.as_bytes()).map(|v| String::from_utf8_lossy(v).into_owned());
        let is = |key: &str, wanted: &str| value(key).is_some_and(|value| value.eq_ignore_ascii_case(wanted));
        let document = &mut self.document;
        match name {
            "a" => {
                let label = value("aria-label").or_else(|| value("title"));
                let anchor = value("href").map(|href| Anchor { href, text: String::new(), label });
                self.in_anchor = anchor.is_some();
                document.anchors.extend(anchor);
            }
            "img" if self.in_anchor => {
                if let Some(anchor) = document.anchors.last_mut().filter(|anchor| anchor.label.is_none()) {
                    anchor.label = value("alt");
                }
            }
            "base" if document.base.is_none() => document.base = value("href"),
            "meta" if is("name", "description") => document.description = value("content").unwrap_or_default(),
            "link" if is("type", "application/rss+xml") || is("type", "application/atom+xml") => {
                document.feeds.extend(value("href"));
            }
            _ => {}
        }
    }

    fn close(&mut self, name: &str) {
        // Only the last few are searched, so that stray end tags cannot make this quadratic.
        if let Some(above) = self.unread.iter().rev().take(16).position(|open| *open == name) {
            self.unread.truncate(self.unread.len() - above - 1);
        }
        match name {
            "a" => self.in_anchor = false,
            "pre" if self.in_pre => {
                self.fence();
                self.in_pre = false;
            }
            "del" | "s" | "strike" if self.unread.is_empty() => self.prose.words("~~"),
            "table" => self.free_from.clear(),
            "li" | "sup" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => self.prose.mark(""),
            _ => {}
        }
        self.separate(name);
    }

    fn separate(&mut self, name: &str) {
        self.in_cell &= !matches!(name, "td" | "th" | "tr" | "table");
        self.in_heading &= !PARAGRAPHS.contains(&name);
        let stays_on_its_line =
            (self.in_cell && matches!(name, "p" | "div" | "br")) || (self.in_heading && name == "br");
        if self.is_for_text && stays_on_its_line {
            self.prose.words(" ");
        } else if PARAGRAPHS.contains(&name) {
            self.prose.paragraph();
        } else if LINES.contains(&name) {
            self.prose.line();
        } else {
            return;
        }
        self.link_text(" ");
    }

    fn text(&mut self, text: &str) {
        match self.unread.as_slice() {
            [] if self.in_pre => self.prose.verbatim(text),
            [] => self.prose.words(text),
            ["title"] if self.document.title.is_empty() => self.document.title = text.to_owned(),
            _ => {}
        }
        if matches!(self.unread.last(), None | Some(&"nav")) {
            self.link_text(text);
        }
    }

    fn link_text(&mut self, text: &str) {
        if let Some(anchor) = self.document.anchors.last_mut().filter(|_| self.in_anchor) {
            anchor.text.push_str(text);
        }
    }
}
