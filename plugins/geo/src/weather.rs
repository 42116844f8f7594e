//! The daily forecast, from Open-Meteo.

use serde::Deserialize;
use terret_sdk::{Failure, data, tool};

use crate::point::Point;
use crate::service::OPEN_METEO;

const DAILY: &str = "weather_code,temperature_2m_max,temperature_2m_min,\
    precipitation_probability_max,precipitation_sum,wind_speed_10m_max";

#[data]
struct Forecast {
    timezone: String,
    days: Vec<Day>,
    source: String,
}

/// A value is null where the weather model has none.
#[data]
struct Day {
    date: String,
    conditions: String,
    low_c: Option<f64>,
    high_c: Option<f64>,
    /// The chance of rain or snow.
    rain_percent: Option<u8>,
    rain_mm: Option<f64>,
    wind_kmh: Option<f64>,
}

#[derive(Deserialize)]
struct Reply {
    timezone: String,
    daily: Daily,
}

#[derive(Deserialize)]
struct Daily {
    time: Vec<String>,
    weather_code: Vec<Option<f64>>,
    temperature_2m_min: Vec<Option<f64>>,
    temperature_2m_max: Vec<Option<f64>>,
    precipitation_probability_max: Vec<Option<f64>>,
    precipitation_sum: Vec<Option<f64>>,
    wind_speed_10m_max: Vec<Option<f64>>,
}

/// The weather at a position for each day, beginning with today.
#[tool(read_only)]
fn weather_forecast(
    latitude: f64,
    longitude: f64,
    /// From 1 to 16; 3 by default.
    days: Option<u32>,
) -> Result<Forecast, Failure> {
    let point = Point::new(latitude, longitude)?;
    let days = days.unwrap_or(3);
    if !(1..=16).contains(&days) {
        return Err(Failure::new("bad_input", "A forecast is for 1 to 16 days."));
    }
    let request = OPEN_METEO.get("/v1/forecast").query("latitude", point.lat).query("longitude", point.lon);
    let request = request.query("daily", DAILY).query("forecast_days", days).query("timezone", "auto");
    let Reply { timezone, daily } = OPEN_METEO.ask(request)?;

    let day = |(index, date): (usize, &String)| {
        let of = |values: &[Option<f64>]| values.get(index).copied().flatten();
        Day {
            date: date.clone(),
            conditions: of(&daily.weather_code).map_or("unknown", |code| conditions(code as u8)).into(),
            low_c: of(&daily.temperature_2m_min),
            high_c: of(&daily.temperature_2m_max),
            rain_percent: of(&daily.precipitation_probability_max).map(|percent| percent as u8),
            rain_mm: of(&daily.precipitation_sum),
            wind_kmh: of(&daily.wind_speed_10m_max),
        }
    };
    Ok(Forecast { timezone, days: daily.time.iter().enumerate().map(day).collect(), source: "Open-Meteo.com".into() })
}

/// The WMO codes that Open-Meteo uses.
fn conditions(code: u8) -> &'static str {
    match code {
        0 => "clear",
        1 => "mainly clear",
        2 => "partly cloudy",
        3 => "overcast",
        45 | 48 => "fog",
        51 | 53 | 55 => "drizzle",
        56 | 57 => "freezing drizzle",
        61 => "light rain",
        63 => "rain",
        65 => "heavy rain",
        66 | 67 => "freezing rain",
        71 | 77 => "light snow",
        73 => "snow",
        75 => "heavy snow",
        80 | 81 => "rain showers",
        82 => "violent rain showers",
        85 | 86 => "snow showers",
        95 => "thunderstorm",
        96 | 99 => "thunderstorm with hail",
        _ => "unknown",
    }
}
