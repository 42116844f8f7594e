//! The European Central Bank's reference rates, from Frankfurter.

use std::collections::HashMap;

use terret_sdk::{Failure, data, tool};

use crate::service::FRANKFURTER;

#[data]
struct Rate {
    base: String,
    quote: String,
    /// What one unit of the base buys.
    rate: f64,
    date: String,
    source: String,
}

#[derive(serde::Deserialize)]
struct Reply {
    date: String,
    rates: HashMap<String, f64>,
}

/// How much of one currency a unit of another buys, at the last working day's reference rate.
#[tool(read_only)]
fn exchange_rate(
    /// The code of the currency that you have, such as EUR.
    base: String,
    /// The code of the currency that you want, such as USD.
    quote: String,
) -> Result<Rate, Failure> {
    let base = code(&base)?;
    let quote = code(&quote)?;
    let unknown = |code: &str| {
        Failure::new("not_found", format!("There is no rate for {code}. Only about 30 major currencies have one."))
    };
    let reply = FRANKFURTER.ask(FRANKFURTER.get("/v1/latest").query("base", &base));
    let Reply { date, rates } =
        reply.map_err(|failure| if failure.code == "not_found" { unknown(&base) } else { failure })?;
    let rate = if base == quote { 1.0 } else { *rates.get(&quote).ok_or_else(|| unknown(&quote))? };
    Ok(Rate { base, quote, rate, date, source: "European Central Bank, through Frankfurter".into() })
}

fn code(text: &str) -> Result<String, Failure> {
    let code = text.trim().to_uppercase();
    if code.len() != 3 || !code.bytes().all(|letter| letter.is_ascii_uppercase()) {
        return Err(Failure::new("bad_input", format!("`{text}` is not a currency's three-letter code, such as EUR.")));
    }
    Ok(code)
}
