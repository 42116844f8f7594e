//! Searches with Tavily if there is a key, and otherwise with a SearXNG instance.

use serde::Deserialize;
use terret_sdk::{Failure, Value, data, http, json, tool};
use webpage::prose;

use crate::fetch::{send, variable};

/// Tavily's limit, in characters.
const LONGEST_QUERY: usize = 400;

#[data]
struct Hit {
    title: String,
    url: String,
    snippet: String,
}

/// The two services name these fields alike.
#[derive(Deserialize)]
struct Reply {
    results: Vec<Found>,
    #[serde(default)]
    unresponsive_engines: Vec<Vec<Value>>,
}

#[derive(Deserialize)]
struct Found {
    title: Option<String>,
    url: Option<String>,
    content: Option<String>,
}

/// Searches the web. Gives each result's title, address and a snippet; read_page gives the rest.
#[tool(read_only)]
fn web_search(
    query: String,
    /// How many results: 5 by default, and 20 at most.
    limit: Option<u32>,
) -> Result<Vec<Hit>, Failure> {
    let query = query.trim();
    let limit = limit.unwrap_or(5).clamp(1, 20) as usize;
    if query.is_empty() {
        return Err(Failure::new("bad_input", "The query is empty. Say what to search for."));
    }
    let reply = match (variable("TAVILY_API_KEY"), variable("SEARXNG_URL")) {
        (Some(key), _) => tavily(&key, query, limit)?,
        (None, Some(base)) => searxng(&base, query)?,
        (None, None) => {
            let error = "Search is not set up. Put TAVILY_API_KEY in .env, or SEARXNG_URL in the env of [plugins.web].";
            return Err(Failure::new("missing_key", error));
        }
    };
    let hits = reply.results.into_iter().filter_map(|found| {
        let brief = |text: Option<String>, most| prose::brief(&text.unwrap_or_default(), most);
        Some(Hit { url: found.url?, title: brief(found.title, 200), snippet: brief(found.content, 500) })
    });
    Ok(hits.take(limit).collect())
}

fn tavily(key: &str, query: &str, limit: usize) -> Result<Reply, Failure> {
    if query.chars().count() > LONGEST_QUERY {
        return Err(Failure::new("bad_input", format!("A query has from 1 to {LONGEST_QUERY} characters.")));
    }
    let base = variable("TAVILY_URL").unwrap_or_else(|| "https://api.tavily.com".into());
    let request = http::post(endpoint(&base)).header("authorization", format!("Bearer {key}"));
    let response = send(request.json(&json!({ "query": query, "max_results": limit, "search_depth": "basic" }))?)?;
    let remedy = match response.status {
        401 => return Err(Failure::new("missing_key", "Tavily does not accept the key. Check TAVILY_API_KEY.")),
        400 => "Change the query.",
        403 => "Do not try again: the app's owner must check what the account of TAVILY_API_KEY is allowed.",
        // These are not `rate_limit`, since no short wait cures them.
        432 => "Do not try again: the app's owner must raise the plan's or the key's limit, at app.tavily.com.",
        433 => "Do not try again: the app's owner must raise the pay-as-you-go limit, at app.tavily.com.",
        _ => return response.ok()?.json(),
    };
    let reply = response.json::<Value>().unwrap_or_default();
    let reason = reply["detail"]["error"].as_str().or(reply["detail"].as_str());
    let why = prose::brief(reason.unwrap_or("It gave no reason."), 200);
    Err(Failure::new("upstream", format!("Tavily refused the search. {}. {remedy}", why.trim_end_matches('.'))))
}

fn searxng(base: &str, query: &str) -> Result<Reply, Failure> {
    // Unquoted, such a word would choose an engine, a language or a timeout, or redirect to another site.
    let as_text = |word: &str| if word.starts_with(['!', ':', '<']) { format!("\"{word}\"") } else { word.to_owned() };
    let words: Vec<_> = query.split_whitespace().map(as_text).collect();
    let response = send(http::get(endpoint(base)).query("q", words.join(" ")).query("format", "json"))?;
    if response.status == 403 {
        let error = "The SearXNG instance does not serve JSON. Add json to search.formats in its settings.yml.";
        return Err(Failure::new("upstream", error));
    }
    let reply: Reply = response.ok()?.json()?;
    let silent: Vec<_> = reply.unresponsive_engines.iter().filter_map(|engine| engine.first()?.as_str()).collect();
    if reply.results.is_empty() && !silent.is_empty() {
        let error = format!("SearXNG found nothing, but these engines did not answer it: {}.", silent.join(", "));
        return Err(Failure::new("upstream", error));
    }
    Ok(reply)
}

fn endpoint(base: &str) -> String {
    format!("{}/search", base.trim_end_matches('/'))
}
