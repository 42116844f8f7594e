//! Crypto prices, from CoinGecko.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use terret_sdk::{Failure, data, http, tool};

use crate::allowance::sparingly;
use crate::service::{COINGECKO, setting};

#[data]
#[derive(Clone)]
struct Price {
    name: String,
    symbol: String,
    price: f64,
    currency: String,
    change_24h_percent: Option<f64>,
    source: String,
}

#[derive(Deserialize)]
struct Search {
    coins: Vec<Coin>,
}

#[derive(Deserialize)]
struct Coin {
    id: String,
    name: String,
    symbol: String,
    market_cap_rank: Option<u32>,
}

/// The price of a cryptocurrency now, and its change over a day.
#[tool(read_only)]
fn crypto_price(
    /// A name or a symbol, such as Bitcoin or ETH.
    coin: String,
    /// USD by default.
    currency: Option<String>,
) -> Result<Price, Failure> {
    let coin = coin.trim().to_lowercase();
    let currency = currency.as_deref().unwrap_or("usd").trim().to_lowercase();
    sparingly(&COINGECKO, format!("{coin} in {currency}"), || {
        let Coin { id, name, symbol, .. } = find(&coin)?;
        let request = COINGECKO.get("/api/v3/simple/price").query("ids", &id).query("vs_currencies", &currency);
        let prices: HashMap<String, HashMap<String, Option<f64>>> = ask(request.query("include_24hr_change", true))?;
        let field = |key: &str| *prices.get(&id)?.get(key)?;
        let none = || Failure::new("not_found", format!("{name} has no price in `{currency}`. Try USD or EUR."));
        Ok(Price {
            price: field(&currency).ok_or_else(none)?,
            change_24h_percent: field(&format!("{currency}_24h_change")).map(|exact| (exact * 100.0).round() / 100.0),
            name,
            symbol,
            currency: currency.to_uppercase(),
            source: COINGECKO.name.into(),
        })
    })
}

/// Many coins borrow a famous symbol, so the largest of the exact matches is the one meant.
fn find(wanted: &str) -> Result<Coin, Failure> {
    let Search { coins } = ask(COINGECKO.get("/api/v3/search").query("query", wanted))?;
    let is_exact = |coin: &Coin| [&coin.id, &coin.name, &coin.symbol].iter().any(|own| own.to_lowercase() == wanted);
    let (exact, near): (Vec<_>, Vec<_>) = coins.into_iter().partition(is_exact);
    exact.into_iter().min_by_key(|coin| coin.market_cap_rank.unwrap_or(u32::MAX)).ok_or_else(|| {
        let hint = near.first().map(|coin| format!(" The nearest is {}.", coin.name)).unwrap_or_default();
        Failure::new("not_found", format!("No coin is called `{wanted}`.{hint}"))
    })
}

fn ask<T: DeserializeOwned>(request: http::Request) -> Result<T, Failure> {
    COINGECKO.ask(match setting("COINGECKO_API_KEY") {
        Some(key) => request.header("x-cg-demo-api-key", key),
        None => request,
    })
}
