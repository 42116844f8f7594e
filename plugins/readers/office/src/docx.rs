//! Reads a Word document as Markdown, as it would stand with every tracked change accepted.

use std::collections::HashMap;

use document::{Document, text};

use crate::markdown::{Lettering, Markdown, Marker};
use crate::numbering::Numbering;
use crate::package::Package;
use crate::styles::{Format, Styles};
use crate::xml::{Attributes, Next, Node};

const NO_LIST: usize = 0;

pub fn read(package: &mut Package, main: &str) -> Result<Document, String> {
    let mut reader = Reader::default();
    if let Some(part) = package.related(main, "styles")?.first() {
        reader.styles = Styles::read(package, part)?;
    }
    if let Some(part) = package.related(main, "numbering")?.first() {
        reader.numbering = Numbering::read(package, part)?;
    }
    let mut text = reader.read(package, main)?;
    for (kind, label) in [("footnotes", ""), ("endnotes", ""), ("header", "[header]\n"), ("footer", "[footer]\n")] {
        // Each section has its own, and they mostly say the same.
        let mut seen = vec![String::new()];
        for part in package.related(main, kind)? {
            let more = reader.read(package, &part)?;
            if !seen.contains(&more) {
                text.extend([if text.is_empty() { "" } else { "\n\n" }, label, &more]);
                seen.push(more);
            }
        }
    }
    if text.is_empty() {
        return Err("it has no text. If it holds pictures of pages, attach those as images".into());
    }
    let notes = [
        (reader.has_changes, "It has tracked changes, and was read as if all were accepted."),
        (reader.has_comments, "Its comments were left out."),
        (reader.has_hidden, "Its hidden text was left out."),
        (reader.has_embedded, "It holds charts, diagrams or other files, which were left out."),
    ];
    text::document(&text, notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.into()).collect())
}

#[derive(Default)]
struct Reader {
    styles: Styles,
    numbering: Numbering,
    markdown: Markdown,
    /// Of the part being read, by the id of their relationship.
    addresses: HashMap<String, String>,
    /// Of each paragraph that is open.
    formats: Vec<Format>,
    /// Of each cell that is open.
    spans: Vec<usize>,
    link: Option<Link>,
    /// By the kind and id of a note. Ids are not what the page shows.
    note_numbers: HashMap<(String, String), usize>,
    /// What stands before the next words.
    opening: String,
    in_paragraph_settings: bool,
    in_text: bool,
    /// Of the run of words that is open.
    lettering: Lettering,
    is_hidden: bool,
    has_hidden: bool,
    has_changes: bool,
    has_comments: bool,
    has_embedded: bool,
}

struct Link {
    address: String,
    text: String,
}

impl Reader {
    fn read(&mut self, package: &mut Package, part: &str) -> Result<String, String> {
        let links = package.relationships(part)?.into_iter().filter(|relationship| relationship.kind == "hyperlink");
        self.addresses = links.map(|link| (link.id, link.target)).collect();
        package.walk(part, &mut |node| match node {
            Node::Open(name, attributes) => self.open(name, &attributes),
            Node::Close(name) => self.close(name).map(|()| Next::Continue),
            Node::Text(text) if self.in_text => self.words(text).map(|()| Next::Continue),
            Node::Text(_) => Ok(Next::Continue),
        })?;
        self.opening.clear();
        Ok(std::mem::take(&mut self.markdown).finish())
    }

    fn open(&mut self, name: &str, attributes: &Attributes) -> Result<Next, String> {
        match name {
            // A text box again for older programs, tab stops, former settings, and aids to pronunciation.
            "Fallback" | "tabs" | "pPrChange" | "rPrChange" | "tcPrChange" | "rt" => return Ok(Next::Skip),
            "del" | "moveFrom" => {
                self.has_changes = true;
                // A deleted paragraph gives up its number.
                if let Some(format) = self.formats.last_mut().filter(|_| self.in_paragraph_settings) {
                    format.list = Some(NO_LIST);
                }
                return Ok(Next::Skip);
            }
            "ins" | "moveTo" => self.has_changes = true,
            "commentReference" => self.has_comments = true,
            "chart" | "relIds" | "altChunk" | "OLEObject" => self.has_embedded = true,
            "p" => {
                self.markdown.open_paragraph()?;
                self.formats.push(Format::default());
            }
            "pPr" => self.in_paragraph_settings = true,
            "r" => {
                self.lettering = Lettering::default();
                self.is_hidden = false;
            }
            "strike" | "dstrike" => self.lettering.is_struck |= is_on(attributes),
            "vertAlign" => self.lettering.is_raised = attributes.get("val").as_deref() == Some("superscript"),
            "vanish" => self.is_hidden = is_on(attributes),
            "t" if self.is_hidden => self.has_hidden = true,
            "t" => {
                self.in_text = true;
                self.markdown.set_lettering(self.lettering);
            }
            "tab" | "ptab" => self.words("\t")?,
            "br" | "cr" => self.words("\n")?,
            "noBreakHyphen" => self.words("-")?,
            "hyperlink" => {
                let address = attributes.relationship().and_then(|id| self.addresses.get(&id).cloned());
                self.link = address.map(|address| Link { address, text: String::new() });
            }
            "footnoteReference" | "endnoteReference" => {
                let label = self.note_label(name.trim_end_matches("Reference"), attributes);
                self.words(&label)?;
            }
            // The rule above the notes is stored as one.
            "footnote" | "endnote" if attributes.get("type").is_some_and(|kind| kind != "normal") => {
                return Ok(Next::Skip);
            }
            "footnote" | "endnote" => self.opening = self.note_label(name, attributes) + ": ",
            "tbl" => self.markdown.open_table()?,
            "tc" => {
                self.markdown.open_cell()?;
                self.spans.push(1);
            }
            "gridSpan" => {
                if let Some(span) = self.spans.last_mut() {
                    *span = attributes.number("val").unwrap_or(1);
                }
            }
            "gridBefore" => {
                if let Some(span) = attributes.number("val").filter(|span| *span > 0) {
                    self.markdown.open_cell()?;
                    self.markdown.close_cell(span)?;
                }
            }
            _ => {
                if let Some(format) = self.formats.last_mut() {
                    format.set(name, attributes);
                }
            }
        }
        Ok(Next::Continue)
    }

    fn close(&mut self, name: &str) -> Result<(), String> {
        match name {
            "p" => {
                let marker = self.marker();
                self.markdown.close_paragraph(marker);
            }
            "pPr" => self.in_paragraph_settings = false,
            "t" => self.in_text = false,
            "hyperlink" => {
                if let Some(link) = self.link.take().filter(Link::hides_its_address) {
                    self.words(&format!(" ({})", link.address))?;
                }
            }
            "tc" => self.markdown.close_cell(self.spans.pop().unwrap_or(1))?,
            "tr" => self.markdown.close_row(),
            "tbl" => self.markdown.close_table(),
            _ => {}
        }
        Ok(())
    }

    fn note_label(&mut self, kind: &str, attributes: &Attributes) -> String {
        let next = self.note_numbers.len() + 1;
        let id = attributes.get("id").unwrap_or_default();
        format!("[^{}]", self.note_numbers.entry((kind.into(), id)).or_insert(next))
    }

    fn words(&mut self, mut words: &str) -> Result<(), String> {
        if !self.opening.is_empty() {
            words = words.trim_start();
            if !words.is_empty() {
                self.markdown.words(&std::mem::take(&mut self.opening))?;
            }
        }
        if let Some(link) = &mut self.link {
            link.text.push_str(words);
        }
        self.markdown.words(words)
    }

    fn marker(&mut self) -> Marker {
        let format = self.styles.apply(self.formats.pop().unwrap_or_default());
        let level = format.list_level.unwrap_or(0);
        let bullet = format.list.and_then(|list| self.numbering.next(list, level));
        match (format.heading(), bullet) {
            (Some(level), number) => Marker::Heading { level, number },
            (None, Some(bullet)) => Marker::Item { level, bullet },
            (None, None) => Marker::None,
        }
    }
}

fn is_on(setting: &Attributes) -> bool {
    !matches!(setting.get("val").as_deref(), Some("0" | "false" | "off"))
}

impl Link {
    fn hides_its_address(&self) -> bool {
        !self.address.trim_end_matches('/').ends_with(self.text.trim().trim_end_matches('/'))
    }
}
