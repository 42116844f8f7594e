//! Builds the request for a call. An error is a sentence for the model about its arguments.

mod content;
mod path;
mod style;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use reqwest::Method;
use reqwest::header::{ACCEPT, COOKIE, HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;
use url::Url;

pub(crate) use content::Content;
pub(crate) use path::{climbs, variables};

use crate::credentials::Reserved;
use crate::listing::Route;
use crate::template::{BODY, Parameter, Place, Template};

/// What a cookie cannot hold. Many servers decode nothing in one, so no more is encoded.
const IN_COOKIE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b',').add(b';').add(b'\\');

/// It has no credentials yet.
#[derive(Clone)]
pub(crate) struct Request {
    pub(crate) method: Method,
    pub(crate) base_url: Url,
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    pub(crate) content: Content,
}

pub(crate) struct Surroundings<'a> {
    pub(crate) base_url: Url,
    pub(crate) reserved: &'a Reserved,
    /// All of the API's.
    pub(crate) routes: &'a [Route],
}

impl Request {
    /// Whether an address is under the API's own, and so may be given its credentials.
    pub(crate) fn may_reach(&self, url: &Url) -> bool {
        let below = url.path().strip_prefix(self.base_url.path().trim_end_matches('/'));
        let is_below = below.is_some_and(|rest| (rest.is_empty() || rest.starts_with('/')) && !climbs(rest));
        let has_own_login = !url.username().is_empty() || url.password().is_some();
        url.origin() == self.base_url.origin() && is_below && !has_own_login
    }
}

pub(crate) fn build(
    route: &Route,
    template: &Template,
    arguments: &Value,
    Surroundings { base_url, reserved, routes }: Surroundings<'_>,
) -> Result<Request, String> {
    let given = |place: Place| {
        let there = template.parameters.iter().filter(move |parameter| parameter.place == place);
        there.map(|parameter| (parameter, &arguments[&parameter.argument])).filter(|(_, value)| !value.is_null())
    };
    let mut url = base_url.clone();
    let path = path::fill(route, &Vec::from_iter(given(Place::Path)), routes)?;
    url.set_path(&format!("{}{path}", base_url.path().trim_end_matches('/')));

    let is_given =
        |pair: &str| given(Place::Query).any(|(parameter, _)| pair.split('=').next() == Some(&parameter.name));
    let mut query = Vec::from_iter(template.fixed_query.iter().filter(|pair| !is_given(pair)).cloned());
    for (parameter, value) in given(Place::Query) {
        query.extend(pairs(parameter, value, reserved, style::escape_for(parameter.encoding))?);
    }
    url.set_query(Some(query.join("&")).filter(|query| !query.is_empty()).as_deref());

    let mut headers = HeaderMap::new();
    headers.extend(HeaderValue::from_str(&template.accept).ok().map(|accept| (ACCEPT, accept)));
    for (parameter, value) in given(Place::Header) {
        let name = HeaderName::try_from(&parameter.name).map_err(|_| unfit_for_header(&parameter.argument))?;
        let text = style::joined(value, parameter.encoding, str::to_owned);
        headers.insert(name, header_value(&text, &parameter.argument)?);
    }
    let mut cookies = Vec::new();
    for (parameter, value) in given(Place::Cookie) {
        cookies.extend(pairs(parameter, value, reserved, |text| utf8_percent_encode(text, IN_COOKIE).to_string())?);
    }
    if !cookies.is_empty() {
        headers.insert(COOKIE, header_value(&cookies.join("; "), "A cookie")?);
    }

    let content = match (&template.body, arguments.get(BODY)) {
        (Some(body), Some(value)) => Content::of(body, value, reserved)?,
        _ => Content::None,
    };
    let method = Method::from_bytes(route.method.as_bytes()).map_err(|error| error.to_string())?;
    Ok(Request { method, base_url, url, headers, content })
}

/// Each as `name=value`. An exploded object's keys become names, so the model chooses those.
fn pairs(
    parameter: &Parameter,
    value: &Value,
    reserved: &Reserved,
    escape: style::Escape,
) -> Result<Vec<String>, String> {
    let write =
        |(name, value): (String, String)| match name != parameter.name && reserved.is_barred(parameter.place, &name) {
            true => Err(format!("`{}` cannot set `{name}`. Leave that out.", parameter.argument)),
            false => Ok(format!("{}={value}", style::escape_name(&name))),
        };
    style::pairs(&parameter.name, value, parameter.encoding, escape).into_iter().map(write).collect()
}

fn header_value(text: &str, argument: &str) -> Result<HeaderValue, String> {
    HeaderValue::from_bytes(text.as_bytes()).map_err(|_| unfit_for_header(argument))
}

fn unfit_for_header(argument: &str) -> String {
    format!("`{argument}` goes in a header, so it cannot have a line break or another control character.")
}
