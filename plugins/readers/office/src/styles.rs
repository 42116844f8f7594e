//! Tells which of a Word document's paragraphs are headings or list items, by their own settings and their styles'.

use std::collections::HashMap;

use crate::package::Package;
use crate::xml::{Attributes, Next, Node};

/// Styles may be based on one another in a circle.
const MOST_ANCESTORS: usize = 10;

#[derive(Clone, Default)]
pub struct Format {
    /// The style that gives whatever is not set here.
    base: Option<String>,
    /// From 0. Word uses 9 for body text.
    outline_level: Option<usize>,
    pub list: Option<usize>,
    pub list_level: Option<usize>,
}

impl Format {
    /// Takes in an element, if it is one of the settings that matter.
    pub fn set(&mut self, name: &str, attributes: &Attributes) {
        match name {
            "pStyle" | "basedOn" => self.base = attributes.get("val"),
            "outlineLvl" => self.outline_level = attributes.number("val"),
            "numId" => self.list = attributes.number("val"),
            "ilvl" => self.list_level = attributes.number("val"),
            _ => {}
        }
    }

    pub fn heading(&self) -> Option<usize> {
        self.outline_level.filter(|level| *level < 9).map(|level| level + 1)
    }
}

#[derive(Default)]
pub struct Styles(HashMap<String, Format>);

impl Styles {
    pub fn read(package: &mut Package, part: &str) -> Result<Self, String> {
        let mut styles = Self::default();
        let mut id = String::new();
        let mut format = Format::default();
        package.walk(part, &mut |node| {
            match node {
                Node::Open("style", attributes) => {
                    id = attributes.get("styleId").unwrap_or_default();
                    format = Format::default();
                }
                Node::Open("name", attributes) => format.outline_level = attributes.get("val").and_then(outline_level),
                Node::Open(name, attributes) => format.set(name, &attributes),
                Node::Close("style") => drop(styles.0.insert(id.clone(), format.clone())),
                _ => {}
            }
            Ok(Next::Continue)
        })?;
        Ok(styles)
    }

    pub fn apply(&self, mut format: Format) -> Format {
        for _ in 0..MOST_ANCESTORS {
            let Some(style) = format.base.and_then(|id| self.0.get(&id)) else {
                return Format { base: None, ..format };
            };
            format.base = style.base.clone();
            format.outline_level = format.outline_level.or(style.outline_level);
            format.list = format.list.or(style.list);
            format.list_level = format.list_level.or(style.list_level);
        }
        format
    }
}

/// A built-in style has an English name in the file, whatever the language of its id.
fn outline_level(name: String) -> Option<usize> {
    match name.to_lowercase().as_str() {
        "title" => Some(0),
        name => name.strip_prefix("heading ")?.parse::<usize>().ok()?.checked_sub(1),
    }
}
