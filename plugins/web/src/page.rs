//! A page's text, a part at a time, and its links.

use std::collections::HashMap;

use terret_sdk::{Failure, data, tool};
use url::Url;
use webpage::html::{self, Document};
use webpage::prose;

use crate::fetch;

const ACCEPT: &str = "text/html, application/xhtml+xml, text/*;q=0.9, */*;q=0.1";
/// Characters. With its other fields, a part fits in the default `inline_result`.
const PART: usize = 6000;
const MOST_LINKS: usize = 200;

#[data]
struct Page {
    url: String,
    title: String,
    description: String,
    text: String,
    /// The characters in the whole page.
    length: usize,
    /// Where the next part begins, or null at the end.
    next_offset: Option<usize>,
}

#[data]
struct Links {
    url: String,
    links: Vec<Link>,
    /// How many there are, with any that were left out.
    total: usize,
    feeds: Vec<String>,
}

#[data]
struct Link {
    text: String,
    url: String,
}

/// Reads a web page as plain text, without its menus and scripts. A long page comes in parts.
#[tool(read_only)]
fn read_page(
    url: String,
    /// The `next_offset` of the part before, to read on.
    offset: Option<usize>,
) -> Result<Page, Failure> {
    let (url, document) = open(&url)?;
    let offset = offset.unwrap_or(0);
    let length = document.text.chars().count();
    if offset > 0 && offset >= length {
        return Err(Failure::new("bad_input", format!("The page has only {length} characters.")));
    }
    let start = document.text.char_indices().nth(offset).map_or(0, |(start, _)| start);
    let text = prose::head(&document.text[start..], PART).to_owned();
    let end = offset + text.chars().count();
    Ok(Page {
        url: url.into(),
        title: prose::brief(&document.title, 200),
        description: prose::brief(&document.description, 300),
        text,
        length,
        next_offset: (end < length).then_some(end),
    })
}

/// Lists a web page's links, with its mailto: and tel: ones, and the feeds that it announces.
#[tool(read_only)]
fn page_links(url: String) -> Result<Links, Failure> {
    let (mut url, document) = open(&url)?;
    url.set_fragment(None);
    let base = document.base.and_then(|base| url.join(&base).ok()).unwrap_or_else(|| url.clone());
    let mut links = Vec::new();
    let mut places = HashMap::new();
    for anchor in document.anchors {
        let Ok(mut target) = base.join(&anchor.href) else { continue };
        target.set_fragment(None);
        if target == url || !matches!(target.scheme(), "http" | "https" | "mailto" | "tel") {
            continue;
        }
        let place = *places.entry(target).or_insert_with_key(|target| {
            links.push(Link { text: String::new(), url: target.to_string() });
            links.len() - 1
        });
        if links[place].text.is_empty() {
            let text = if anchor.text.trim().is_empty() { anchor.label.unwrap_or_default() } else { anchor.text };
            links[place].text = prose::brief(&text, 100);
        }
    }
    let total = links.len();
    links.truncate(MOST_LINKS);
    let feeds = document.feeds.iter().filter_map(|feed| base.join(feed).ok()).map(String::from).take(10).collect();
    Ok(Links { url: url.into(), links, total, feeds })
}

fn open(address: &str) -> Result<(Url, Document), Failure> {
    let resource = fetch::resource(address, ACCEPT)?;
    if !resource.is_text() {
        let error =
            format!("{} is not text (its type is {:?}). Look for an HTML version.", resource.url, resource.kind);
        return Err(Failure::new("unsupported", error));
    }
    let document = match resource.is_html() {
        true => html::parse(&resource.text),
        false => Document { text: resource.text, ..Document::default() },
    };
    Ok((resource.url, document))
}
