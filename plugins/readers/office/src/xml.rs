//! Walks XML as it is unpacked. There is no tree, and names lose their prefixes, which writers choose freely.

use std::io::BufRead;

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

pub const DAMAGED: &str = "it is damaged or incomplete. Open it, save a new copy, and attach that";

/// An empty element opens and closes too.
pub enum Node<'a> {
    Open(&'a str, Attributes<'a>),
    Close(&'a str),
    Text(&'a str),
}

/// What to do once a node has been seen.
#[derive(PartialEq)]
pub enum Next {
    Continue,
    /// Passes over the element that just opened, with its end.
    Skip,
    Stop,
}

pub struct Attributes<'a>(&'a BytesStart<'a>);

impl Attributes<'_> {
    pub fn get(&self, name: &str) -> Option<String> {
        self.find(|key| key.rsplit(':').next() == Some(name))
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        self.get(name)?.parse().ok()
    }

    /// The id of a relationship, which only its prefix tells from an element's own id.
    pub fn relationship(&self) -> Option<String> {
        self.find(|key| key.ends_with(":id"))
    }

    pub fn find(&self, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
        let mut attributes = self.0.attributes();
        let found = attributes.with_checks(false).flatten().find(|attribute| is_wanted(attribute.key.as_ref()))?;
        Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
    }
}

pub type Visit<'a> = &'a mut dyn FnMut(Node) -> Result<Next, String>;

pub fn walk(source: impl BufRead, visit: Visit) -> Result<(), String> {
    let mut reader = Reader::from_reader(source);
    reader.config_mut().expand_empty_elements = true;
    let mut buffer = Vec::new();
    let mut depth = 0_usize;
    let mut skipped_depth = None;
    loop {
        buffer.clear();
        let event = reader.read_event_into(&mut buffer).map_err(|_| DAMAGED)?;
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth = depth.checked_sub(1).ok_or(DAMAGED)?,
            Event::Eof if depth == 0 => return Ok(()),
            Event::Eof => return Err(DAMAGED.into()),
            _ => {}
        }
        if skipped_depth.is_some() {
            skipped_depth = skipped_depth.filter(|skipped| depth >= *skipped);
            continue;
        }
        match show(&event, visit)? {
            Next::Continue => {}
            Next::Skip => skipped_depth = Some(depth),
            Next::Stop => return Ok(()),
        }
    }
}

fn show(event: &Event, visit: Visit) -> Result<Next, String> {
    match event {
        Event::Start(tag) => visit(Node::Open(tag.local_name().as_ref(), Attributes(tag))),
        Event::End(tag) => visit(Node::Close(tag.local_name().as_ref())),
        Event::Text(text) => visit(Node::Text(&text.xml10_content())),
        Event::CData(text) => visit(Node::Text(&text.xml10_content())),
        Event::GeneralRef(reference) => match reference.resolve_char_ref().map_err(|_| DAMAGED)? {
            Some(letter) => visit(Node::Text(letter.encode_utf8(&mut [0; 4]))),
            None => visit(Node::Text(resolve_predefined_entity(&reference.xml10_content()).ok_or(DAMAGED)?)),
        },
        _ => Ok(Next::Continue),
    }
}
