//! Reads a presentation as Markdown, slide by slide.

use std::collections::HashMap;

use document::{Document, notes, text};

use crate::markdown::{Lettering, Markdown, Marker};
use crate::package::Package;
use crate::xml::{Attributes, DAMAGED, Next, Node};

pub fn read(package: &mut Package, main: &str) -> Result<Document, String> {
    let mut text = String::new();
    let mut has_text = false;
    let mut hidden = Vec::new();
    let mut blank = Vec::new();
    let mut with_embedded = Vec::new();
    for (number, part) in (1_usize..).zip(slides_in_order(package, main)?) {
        let slide = Slide::read(package, &part)?;
        hidden.extend(slide.is_hidden.then_some(number));
        with_embedded.extend(slide.has_embedded.then_some(number));
        let words = slide.markdown.finish();
        let spoken = match package.related(&part, "notesSlide")?.first() {
            Some(part) => Slide::read(package, part)?.markdown.finish(),
            None => String::new(),
        };
        blank.extend(words.is_empty().then_some(number));
        has_text |= !words.is_empty() || !spoken.is_empty();
        text.push_str(if number == 1 { "" } else { "\n\n" });
        text.push_str(format!("[slide {number}]\n{words}").trim_end());
        if !spoken.is_empty() {
            text.extend(["\n\n[speaker notes]\n", &spoken]);
        }
        if text.len() > text::MOST_BYTES {
            return Err(text::too_long());
        }
    }
    if !has_text {
        return Err("it has no text. If its slides are pictures, attach those as images".into());
    }
    let remarks = [
        ("These slides have no text", blank),
        ("Charts, diagrams or other files were left out of these slides", with_embedded),
        ("These slides are hidden in the show", hidden),
    ];
    text::document(&text, notes::about_pages(&remarks))
}

/// A slide keeps the name of its part when it is moved, so only the presentation's own list gives the order.
fn slides_in_order(package: &mut Package, main: &str) -> Result<Vec<String>, String> {
    let relationships = package.relationships(main)?.into_iter();
    let mut parts: HashMap<_, _> = relationships.map(|relationship| (relationship.id, relationship.target)).collect();
    let mut slides = Vec::new();
    package.walk(main, &mut |node| {
        match node {
            Node::Open("sldId", attributes) => {
                slides.push(attributes.relationship().and_then(|id| parts.remove(&id)).ok_or(DAMAGED)?);
            }
            // Sections list the slides again, further on.
            Node::Close("sldIdLst") => return Ok(Next::Stop),
            Node::Open("extLst", _) => return Ok(Next::Skip),
            _ => {}
        }
        Ok(Next::Continue)
    })?;
    Ok(slides)
}

/// What a shape is for.
#[derive(Default, PartialEq)]
enum Role {
    #[default]
    Text,
    Title,
    /// Its paragraphs have bullets unless they say otherwise.
    Outline,
    /// Such as the slide's number.
    Furniture,
}

#[derive(Default)]
struct Slide {
    markdown: Markdown,
    role: Role,
    level: usize,
    has_bullet: bool,
    in_text: bool,
    /// Of the run of words that is open.
    lettering: Lettering,
    is_notes: bool,
    is_hidden: bool,
    has_embedded: bool,
}

impl Slide {
    fn read(package: &mut Package, part: &str) -> Result<Self, String> {
        let mut slide = Self::default();
        package.walk(part, &mut |node| match node {
            Node::Open(name, attributes) => slide.open(name, &attributes),
            Node::Close(name) => slide.close(name).map(|()| Next::Continue),
            Node::Text(text) if slide.in_text => slide.markdown.words(text).map(|()| Next::Continue),
            Node::Text(_) => Ok(Next::Continue),
        })?;
        Ok(slide)
    }

    fn open(&mut self, name: &str, attributes: &Attributes) -> Result<Next, String> {
        match name {
            "Fallback" | "lstStyle" => return Ok(Next::Skip),
            "txBody" if self.role == Role::Furniture => return Ok(Next::Skip),
            "sld" => self.is_hidden = matches!(attributes.get("show").as_deref(), Some("0" | "false")),
            "notes" => self.is_notes = true,
            "chart" | "relIds" | "oleObj" => self.has_embedded = true,
            "sp" => self.role = Role::Text,
            "ph" => {
                self.role = match attributes.get("type").as_deref() {
                    Some("title" | "ctrTitle") => Role::Title,
                    Some("sldNum" | "dt" | "hdr" | "ftr" | "sldImg") => Role::Furniture,
                    None | Some("body" | "obj") if !self.is_notes => Role::Outline,
                    _ => Role::Text,
                };
            }
            "p" => {
                self.markdown.open_paragraph()?;
                self.level = 0;
                self.has_bullet = self.role == Role::Outline;
            }
            "pPr" => self.level = attributes.number("lvl").unwrap_or(0),
            "buNone" => self.has_bullet = false,
            "buChar" | "buAutoNum" | "buBlip" => self.has_bullet = true,
            "r" => self.lettering = Lettering::default(),
            "rPr" => {
                self.lettering.is_struck = attributes.get("strike").is_some_and(|kind| kind != "noStrike");
                self.lettering.is_raised = attributes.number("baseline").is_some_and(|height| height > 0);
            }
            "t" => {
                self.in_text = true;
                self.markdown.set_lettering(self.lettering);
            }
            "br" => self.markdown.words("\n")?,
            "tbl" => {
                self.role = Role::Text;
                self.markdown.open_table()?;
            }
            "tc" => self.markdown.open_cell()?,
            _ => {}
        }
        Ok(Next::Continue)
    }

    fn close(&mut self, name: &str) -> Result<(), String> {
        match name {
            "p" => self.markdown.close_paragraph(match self.role {
                Role::Title => Marker::Heading { level: 1, number: None },
                _ if self.has_bullet => Marker::Item { level: self.level, bullet: "-".into() },
                _ => Marker::None,
            }),
            "t" => self.in_text = false,
            // The cells that a merged one covers are in the file, so none has to be added.
            "tc" => self.markdown.close_cell(1)?,
            "tr" => self.markdown.close_row(),
            "tbl" => self.markdown.close_table(),
            _ => {}
        }
        Ok(())
    }
}
