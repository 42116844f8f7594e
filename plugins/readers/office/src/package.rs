//! The zip archive that holds a document's parts. No part is unpacked beyond the size that it declares, and an archive
//! that declares too much is not opened.

use std::io::{self, BufReader, Cursor, Read};

use document::LOCKED;
use zip::ZipArchive;

use crate::xml::{self, DAMAGED, Next, Node, Visit};

pub const SWOLLEN: &str = "it unpacks to far more than a document of its size would, as a zip bomb does. If you \
                           trust it, save it as PDF or CSV";

const MOST_UNPACKED: u64 = 256 << 20;
/// Real documents shrink some ten to thirty times.
const SUSPECT_RATIO: u64 = 100;
/// This much is read quickly, however well it was packed.
const MOST_SUSPECT: u64 = 8 << 20;

pub struct Relationship {
    pub id: String,
    /// The last word of its type, such as `footer`.
    pub kind: String,
    /// The name of a part, or an address outside the package.
    pub target: String,
}

pub struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// How much more may be unpacked. A part counts each time, since a document may refer to it without end.
    allowance: u64,
}

impl<'a> Package<'a> {
    pub fn open(content: &'a [u8]) -> Result<Self, String> {
        let mut archive = ZipArchive::new(Cursor::new(content)).map_err(|_| DAMAGED)?;
        let mut total = 0_u64;
        let mut suspect = 0_u64;
        for index in 0..archive.len() {
            let part = archive.by_index_raw(index).map_err(|_| DAMAGED)?;
            if part.encrypted() {
                return Err(LOCKED.into());
            }
            if !part.name().is_ok_and(|name| is_picture(&name)) {
                let packed = part.compressed_size().min(content.len() as u64);
                total = total.saturating_add(part.size());
                suspect = suspect.saturating_add(if part.size() > packed * SUSPECT_RATIO { part.size() } else { 0 });
            }
        }
        if suspect > MOST_SUSPECT {
            return Err(SWOLLEN.into());
        }
        if total > MOST_UNPACKED {
            let most = MOST_UNPACKED >> 20;
            return Err(format!("it unpacks to over {most} MiB. Split it, or attach only the part that matters"));
        }
        Ok(Self { archive, allowance: total * 2 + MOST_SUSPECT })
    }

    /// For a library that unpacks the parts itself, and would not notice one that is larger than it declares.
    pub fn verify_sizes(&mut self) -> Result<(), String> {
        for index in 0..self.archive.len() {
            if self.archive.name_for_index(index).is_some_and(|name| name.is_ok_and(|name| is_picture(&name))) {
                continue;
            }
            let part = self.archive.by_index(index).map_err(|_| DAMAGED)?;
            let declared = part.size();
            if io::copy(&mut part.take(declared + 1), &mut io::sink()).map_err(|_| DAMAGED)? > declared {
                return Err(SWOLLEN.into());
            }
        }
        Ok(())
    }

    pub fn has(&self, name: &str) -> bool {
        self.archive.index_for_name(name).is_some()
    }

    pub fn walk(&mut self, name: &str, visit: Visit) -> Result<(), String> {
        let part = self.archive.by_name(name).map_err(|_| DAMAGED)?;
        let declared = part.size();
        self.allowance = self.allowance.checked_sub(declared).ok_or(SWOLLEN)?;
        // The one byte more lets the archive reach the part's end, where it compares the checksum.
        xml::walk(BufReader::new(part.take(declared + 1)), visit)
    }

    pub fn root_element(&mut self, name: &str) -> Result<String, String> {
        let mut root = String::new();
        self.walk(name, &mut |node| {
            let Node::Open(element, _) = node else { return Ok(Next::Continue) };
            root = element.into();
            Ok(Next::Stop)
        })?;
        Ok(root)
    }

    /// Such as `spreadsheet`, if this is an OpenDocument file.
    pub fn open_document_type(&mut self) -> Result<Option<String>, String> {
        let Ok(part) = self.archive.by_name("mimetype") else { return Ok(None) };
        let media_type = io::read_to_string(part.take(100)).map_err(|_| DAMAGED)?;
        Ok(media_type.trim().strip_prefix("application/vnd.oasis.opendocument.").map(String::from))
    }

    /// Those of a part, or of the package if the name is empty.
    pub fn relationships(&mut self, name: &str) -> Result<Vec<Relationship>, String> {
        let (folder, file) = name.split_at(name.rfind('/').map_or(0, |slash| slash + 1));
        let listing = format!("{folder}_rels/{file}.rels");
        let mut found = Vec::new();
        if !self.has(&listing) {
            return Ok(found);
        }
        self.walk(&listing, &mut |node| {
            if let Node::Open("Relationship", attributes) = node {
                let value = |name| attributes.get(name).unwrap_or_default();
                let kind = value("Type").rsplit('/').next().unwrap_or_default().into();
                let is_external = value("TargetMode") == "External";
                let target = if is_external { value("Target") } else { resolve(folder, &value("Target")) };
                found.push(Relationship { id: value("Id"), kind, target });
            }
            Ok(Next::Continue)
        })?;
        Ok(found)
    }

    /// The names of the parts of one kind that a part refers to.
    pub fn related(&mut self, name: &str, kind: &str) -> Result<Vec<String>, String> {
        let of_kind = self.relationships(name)?.into_iter().filter(|relationship| relationship.kind == kind);
        Ok(of_kind.map(|relationship| relationship.target).collect())
    }
}

/// Pictures are never unpacked, and a plain bitmap can shrink as much as a bomb.
fn is_picture(name: &str) -> bool {
    name.contains("/media/") || name.starts_with("Pictures/")
}

fn resolve(folder: &str, target: &str) -> String {
    let start = if target.starts_with('/') { "" } else { folder };
    let mut steps = Vec::new();
    for step in start.split('/').chain(target.split('/')) {
        match step {
            "" | "." => {}
            ".." => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    steps.join("/")
}
