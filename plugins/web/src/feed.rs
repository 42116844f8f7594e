//! Reads RSS 0.9 to 2.0, and Atom.

use roxmltree::{Document, Node, ParsingOptions};
use terret_sdk::{Failure, data, tool};
use url::Url;
use webpage::{html, prose};

use crate::{fetch, salvage};

const ACCEPT: &str = "application/atom+xml, application/rss+xml, application/xml;q=0.9, */*;q=0.1";
pub const DUBLIN_CORE: &str = "http://purl.org/dc/elements/1.1/";
pub const CONTENT: &str = "http://purl.org/rss/1.0/modules/content/";

#[data]
struct Feed {
    title: String,
    items: Vec<Item>,
    /// How many there are, with any that were left out.
    total: usize,
}

#[data]
struct Item {
    title: String,
    url: Option<String>,
    /// As the feed writes it.
    published: Option<String>,
    summary: String,
}

/// Reads the items of an RSS or Atom feed, in the feed's own order.
#[tool(read_only)]
fn read_feed(
    url: String,
    /// How many items: 10 by default, and 50 at most.
    limit: Option<u32>,
) -> Result<Feed, Failure> {
    let fetch::Resource { url, text, .. } = fetch::resource(&url, ACCEPT)?;
    let not_a_feed = |why: String| {
        let error = format!("{url} is not an RSS or Atom feed ({why}). page_links lists the feeds of a page.");
        Failure::new("unsupported", error)
    };
    let xml = mend(text.trim_start());
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let salvaged;
    let document = match Document::parse_with_options(&xml, options) {
        Ok(document) => document,
        Err(fault) => {
            salvaged = salvage::rewrite(&text).ok_or_else(|| not_a_feed(fault.to_string()))?;
            Document::parse(&salvaged).map_err(|_| not_a_feed(fault.to_string()))?
        }
    };
    let root = document.root_element();
    let channel = root.children().find(|node| node.tag_name().name() == "channel");
    let (head, parent, name) = match (root.tag_name().name(), channel) {
        ("feed", _) => (root, root, "entry"),
        ("rss", Some(channel)) => (channel, channel, "item"),
        ("RDF", Some(channel)) => (channel, root, "item"),
        (other, _) => return Err(not_a_feed(format!("it begins with <{other}>"))),
    };
    let entries: Vec<_> = parent.children().filter(|node| node.tag_name().name() == name).collect();
    let items = entries.iter().take(limit.unwrap_or(10).clamp(1, 50) as usize).map(|entry| item(*entry, &url));
    Ok(Feed { title: title(head), items: items.collect(), total: entries.len() })
}

fn item(entry: Node, feed: &Url) -> Item {
    let extension = |name| entry.children().filter(move |node| node.has_tag_name(name));
    let dates = ["pubDate", "published", "updated"].into_iter().flat_map(|name| own(entry, name));
    let bodies = ["description", "summary", "content"].into_iter().flat_map(|name| own(entry, name));
    let mut bodies = bodies.chain(extension((CONTENT, "encoded"))).map(|body| prose::brief(&readable(body), 400));
    Item {
        title: title(entry),
        url: link(entry, feed).map(String::from),
        published: dates.chain(extension((DUBLIN_CORE, "date"))).find_map(trimmed).map(String::from),
        summary: bodies.find(|body| !body.is_empty()).unwrap_or_default(),
    }
}

/// Children in their parent's namespace, so that `media:title` is not taken for `title`.
fn own<'a, 'x>(parent: Node<'a, 'x>, name: &'static str) -> impl Iterator<Item = Node<'a, 'x>> {
    let space = parent.tag_name().namespace();
    parent.children().filter(move |node| node.tag_name().name() == name && node.tag_name().namespace() == space)
}

fn trimmed<'a>(node: Node<'a, '_>) -> Option<&'a str> {
    node.text().map(str::trim).filter(|text| !text.is_empty())
}

fn title(parent: Node) -> String {
    own(parent, "title").next().map(|title| prose::brief(&readable(title), 200)).unwrap_or_default()
}

fn link(entry: Node, feed: &Url) -> Option<Url> {
    let alternates = own(entry, "link").filter(|link| matches!(link.attribute("rel"), None | Some("alternate")));
    let permalinks = own(entry, "guid").filter(|guid| {
        guid.attribute("isPermaLink") != Some("false") && trimmed(*guid).is_some_and(|text| text.starts_with("http"))
    });
    alternates.chain(permalinks).find_map(|node| {
        let bases: Vec<_> = node.ancestors().filter_map(|up| up.attribute((roxmltree::NS_XML_URI, "base"))).collect();
        let base = bases.iter().rev().try_fold(feed.clone(), |base, next| base.join(next)).ok()?;
        let url = base.join(node.attribute("href").or_else(|| trimmed(node))?).ok()?;
        matches!(url.scheme(), "http" | "https").then_some(url)
    })
}

fn readable(node: Node) -> String {
    let text = node.text().unwrap_or_default();
    let is_html = matches!(node.tag_name().name(), "description" | "encoded")
        || node.attribute("type").is_some_and(|kind| kind.contains("html"));
    match node.first_element_child() {
        Some(_) => html::parse(&node.document().input_text()[node.range()].replacen("<title", "<p", 1)).text,
        None if is_html => html::parse(text).text,
        // Plain text has no tags, but feeds put HTML's entities in it.
        None => html::parse(&text.replace('<', "&lt;")).text,
    }
}

/// Escapes what feeds often hold and XML forbids: a bare `&`, and HTML's entities.
fn mend(xml: &str) -> String {
    let mut mended = String::with_capacity(xml.len());
    let mut rest = xml;
    while !rest.is_empty() {
        let (markup, after) = rest.split_at(rest.find("<![CDATA[").unwrap_or(rest.len()));
        let (literal, after) = after.split_at(after.find("]]>").unwrap_or(after.len()));
        for (index, piece) in markup.split('&').enumerate() {
            let is_reference = ["#", "amp;", "lt;", "gt;", "quot;", "apos;"].iter().any(|name| piece.starts_with(name));
            if index > 0 {
                mended.push_str(if is_reference { "&" } else { "&amp;" });
            }
            mended.push_str(piece);
        }
        mended.push_str(literal);
        rest = after;
    }
    mended
}
