//! What an agent's card says of how to reach it.

use reqwest::Url;
use serde_json::Value;
use terret_core::a2a::Version;
use terret_core::json::items;
use terret_core::text::clip;

const PATHS: [&str; 2] = [".well-known/agent-card.json", ".well-known/agent.json"];

pub(super) struct Card {
    pub(super) description: String,
    pub(super) endpoint: Url,
    pub(super) version: Version,
    /// Which of the agents at that endpoint it is. Each request must say so.
    pub(super) tenant: Option<String>,
    pub(super) streams: bool,
}

/// Where to look, given the card's own address, the agent's, or its endpoint's.
pub(super) fn places(url: &Url) -> Vec<Url> {
    if url.path().ends_with(".json") {
        return vec![url.clone()];
    }
    let bases = [url.path().trim_end_matches('/'), ""];
    let mut places: Vec<_> =
        PATHS.iter().flat_map(|path| bases.map(|base| url.join(&format!("{base}/{path}")))).flatten().collect();
    places.dedup();
    places
}

impl Card {
    /// `None` if it offers no JSON-RPC in a version that is spoken here.
    pub(super) fn read(card: &Value, configured: &Url, has_credentials: bool) -> Option<Self> {
        let offered = items(&card["supportedInterfaces"]).iter().filter(|offer| offer["protocolBinding"] == "JSONRPC");
        let in_version = |version: Version| {
            let speaks =
                |offer: &&Value| offer["protocolVersion"].as_str().and_then(Version::numbered) == Some(version);
            offered.clone().find(speaks).map(|offer| (offer, version))
        };
        let old = || {
            let is_main = card.get("preferredTransport").is_none_or(|transport| transport == "JSONRPC");
            let other = items(&card["additionalInterfaces"]).iter().find(|offer| offer["transport"] == "JSONRPC");
            if is_main { Some(card) } else { other }.map(|offer| (offer, Version::V03))
        };
        let (offer, version) = in_version(Version::V1).or_else(|| in_version(Version::V03)).or_else(old)?;
        let mut endpoint = configured.join(offer["url"].as_str()?).ok()?;
        // A card cannot send the app's token elsewhere, and often names the address that its server is bound to.
        if endpoint.origin() != configured.origin()
            && (has_credentials || matches!(endpoint.host_str(), Some("0.0.0.0" | "[::]")))
        {
            let path = endpoint.path().to_owned();
            endpoint = configured.clone();
            endpoint.set_path(&path);
        }
        let description = clip(card["description"].as_str().unwrap_or_default(), 1000).into_owned();
        let tenant = offer["tenant"].as_str().filter(|tenant| !tenant.is_empty() && version == Version::V1);
        Some(Self {
            description,
            endpoint,
            version,
            tenant: tenant.map(str::to_owned),
            streams: card["capabilities"]["streaming"] == true,
        })
    }
}
