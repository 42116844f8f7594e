//! Wikipedia, through MediaWiki's Action API.

use serde::Deserialize;
use terret_sdk::{Failure, Value, data, http, tool};

use crate::{etiquette, sections, text};

const LONGEST_TEXT: usize = 20_000;

#[data]
struct Hit {
    title: String,
    snippet: String,
}

#[data]
struct Summary {
    title: String,
    description: Option<String>,
    summary: String,
    url: String,
}

#[data]
#[serde(untagged)]
enum Sections {
    Contents { title: String, url: String, sections: Vec<Heading> },
    One { title: String, url: String, section: String, text: String, truncated: bool },
}

#[data]
struct Heading {
    number: usize,
    heading: String,
    level: usize,
    /// In characters, with its subsections. Tables are not counted, and cannot be read.
    length: usize,
}

#[derive(Deserialize)]
struct Reply {
    query: Option<Query>,
    error: Option<Refusal>,
}

#[derive(Deserialize)]
struct Refusal {
    code: String,
    info: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Query {
    search: Vec<Hit>,
    pages: Vec<Page>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Page {
    title: String,
    /// Absent from a page that is missing, invalid or special.
    extract: Option<String>,
    description: Option<String>,
    fullurl: String,
    pageprops: Value,
}

/// Finds Wikipedia articles by plain words. Gives their exact titles, the best first.
#[tool(read_only)]
fn wikipedia_search(
    query: String,
    /// A Wikipedia's code, such as "de". It is "en" by default.
    language: Option<String>,
) -> Result<Vec<Hit>, Failure> {
    let words = text::plain_words(&query)?.join(" ");
    let found = ask(language, &[("list", "search"), ("srsearch", &words), ("srlimit", "8"), ("srprop", "snippet")])?;
    Ok(found.search.into_iter().map(|hit| Hit { snippet: without_markup(&hit.snippet), ..hit }).collect())
}

/// The introduction of a Wikipedia article, and its address.
#[tool(read_only)]
fn wikipedia_summary(
    /// The article's exact title, as wikipedia_search gives it.
    title: String,
    /// A Wikipedia's code, such as "de". It is "en" by default.
    language: Option<String>,
) -> Result<Summary, Failure> {
    let (page, extract) = article(&title, language, &[("exintro", "1")])?;
    let summary = text::clip(extract.trim(), 4000);
    Ok(Summary { title: page.title, description: page.description, summary, url: page.fullurl })
}

/// Lists the sections of a Wikipedia article, or with `section`, reads one.
#[tool(read_only)]
fn wikipedia_sections(
    /// The article's exact title, as wikipedia_search gives it.
    title: String,
    /// A heading, or its number in the list.
    section: Option<String>,
    /// A Wikipedia's code, such as "de". It is "en" by default.
    language: Option<String>,
) -> Result<Sections, Failure> {
    let (Page { title, fullurl: url, .. }, extract) = article(&title, language, &[("exsectionformat", "wiki")])?;
    let all = sections::split(&extract);
    let Some(wanted) = section.as_deref().map(str::trim).filter(|wanted| !wanted.is_empty()) else {
        let headings = all.iter().zip(1..).map(|(section, number)| Heading {
            number,
            heading: section.heading.to_owned(),
            level: section.level,
            length: section.text.chars().count(),
        });
        return Ok(Sections::Contents { title, url, sections: headings.collect() });
    };
    let named = all.iter().find(|section| section.heading.to_lowercase() == wanted.to_lowercase());
    let found = named.or_else(|| all.get(wanted.parse::<usize>().ok()?.checked_sub(1)?)).ok_or_else(|| {
        let headings: Vec<_> = all.iter().filter(|section| section.level == 1).map(|top| top.heading).collect();
        Failure::new("not_found", format!("{title} has no section {wanted:?}. Its main ones are {headings:?}."))
    })?;
    let text = text::clip(found.text, LONGEST_TEXT);
    let truncated = found.text.chars().count() > LONGEST_TEXT;
    Ok(Sections::One { title, url, section: found.heading.to_owned(), text, truncated })
}

fn article(title: &str, language: Option<String>, options: &[(&str, &str)]) -> Result<(Page, String), Failure> {
    let title = title.trim();
    let missing = || Failure::new("not_found", format!("No article has the title {title:?}. Try wikipedia_search."));
    // No title has these. The API would read `|` as a list of titles, and "C#" as "C".
    if title.is_empty() || title.contains(|letter: char| letter.is_control() || "|#".contains(letter)) {
        return Err(missing());
    }
    let always = [
        ("titles", title),
        ("prop", "extracts|description|info|pageprops"),
        ("explaintext", "1"),
        ("inprop", "url"),
        ("ppprop", "disambiguation"),
        ("redirects", "1"),
        ("converttitles", "1"),
    ];
    let mut page = ask(language, &[&always, options].concat())?.pages.pop().ok_or_else(missing)?;
    if page.pageprops.get("disambiguation").is_some() {
        let error = format!("{title:?} has several meanings. Find the exact title with wikipedia_search.");
        return Err(Failure::new("ambiguous", error));
    }
    let extract = page.extract.take().ok_or_else(missing)?;
    Ok((page, extract))
}

fn ask(language: Option<String>, parameters: &[(&str, &str)]) -> Result<Query, Failure> {
    let language = language.map(|code| code.trim().to_ascii_lowercase()).filter(|code| !code.is_empty());
    let language = language.as_deref().unwrap_or("en");
    // It becomes part of a host's name.
    if !is_language_code(language) {
        return Err(Failure::new("bad_input", format!("{language:?} is not a Wikipedia's code, such as en or de.")));
    }
    let base = etiquette::base_url("WIKIPEDIA_URL", "https://{language}.wikipedia.org").replace("{language}", language);
    let request = http::get(format!("{base}/w/api.php?action=query&format=json&formatversion=2"));
    let request = parameters.iter().fold(request, |request, (name, value)| request.query(name, value));
    let reply: Reply = etiquette::send(request)?.ok()?.json()?;
    if let Some(Refusal { code, info }) = reply.error {
        let is_busy = matches!(code.as_str(), "ratelimited" | "maxlag" | "cirrussearch-too-busy-error");
        let error = format!("Wikipedia refused the request: {}", text::clip(&info, 200));
        return Err(Failure::new(if is_busy { "rate_limit" } else { "upstream" }, error));
    }
    reply.query.ok_or_else(|| Failure::new("upstream", "Wikipedia's reply had neither a result nor an error."))
}

fn is_language_code(code: &str) -> bool {
    let is_part = |part: &str| !part.is_empty() && part.bytes().all(|letter| letter.is_ascii_lowercase());
    code == "simple" || (matches!(code.find('-').unwrap_or(code.len()), 2 | 3) && code.split('-').all(is_part))
}

/// A snippet is escaped text, with a span around each match.
fn without_markup(snippet: &str) -> String {
    let text: String = snippet.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text)).collect();
    let entities = [("&quot;", "\""), ("&#039;", "'"), ("&#39;", "'"), ("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&")];
    entities.iter().fold(text, |text, (entity, letter)| text.replace(entity, letter))
}
