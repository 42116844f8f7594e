//! Fills in an operation's path, so that no argument leads to another.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::style;
use crate::listing::Route;
use crate::template::Parameter;

/// The names between braces.
pub(crate) fn variables(path: &str) -> impl Iterator<Item = &str> {
    path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
}

/// Whether a server or a proxy could find `.` or `..` among its parts. Some decode twice, some take `\` for `/`, and
/// some drop what follows a `;`.
pub(crate) fn climbs(path: &str) -> bool {
    let decoded = decode(&decode(path));
    decoded.split(['/', '\\']).any(|part| matches!(part.split([';', '\0']).next().map(str::trim), Some("." | "..")))
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

pub(super) fn fill(route: &Route, given: &[(&Parameter, &Value)], all: &[Route]) -> Result<String, String> {
    let mut path = route.path.clone();
    let mut has_slash = false;
    for name in variables(&route.path) {
        let found = given.iter().find(|(parameter, _)| parameter.name == name);
        let (parameter, value) = found.ok_or_else(|| format!("`{name}` is part of the address, so it is required."))?;
        let written = style::in_path(name, value, parameter.encoding);
        let decoded = decode(&written);
        if decoded.trim_matches(['/', '\\', ' ']).is_empty() {
            return Err(format!("`{}` is part of the address, so it cannot be empty.", parameter.argument));
        }
        has_slash |= decoded.contains('/');
        path = path.replace(&format!("{{{name}}}"), &written);
    }
    if climbs(&path) {
        return Err("An argument that is part of the address cannot have `.` or `..` as a folder's name.".into());
    }
    // Some servers decode a path before they route it, and all prefer `/orders/all` to `/orders/{id}`.
    let decoded = decode(&path);
    let is_reached = |other: &&Route| {
        let may_be_preferred = has_slash || fixed_length(&other.path) > fixed_length(&route.path);
        let is_rival = other.method == route.method && !literals(&other.path).eq(literals(&route.path));
        is_rival && may_be_preferred && fits(&other.path, &decoded)
    };
    match all.iter().find(is_reached) {
        Some(Route { method, path }) => {
            Err(format!("With those arguments, this would be another call: {method} {path}."))
        }
        None => Ok(path),
    }
}

/// The text before, between and after the variables.
fn literals(template: &str) -> impl Iterator<Item = &str> {
    template.split(['{', '}']).step_by(2)
}

fn fixed_length(template: &str) -> usize {
    literals(template.trim_end_matches('/')).map(str::len).sum()
}

fn fits(template: &str, path: &str) -> bool {
    let [template, path] = [template, path].map(|text| Vec::from_iter(text.split('/').filter(|part| !part.is_empty())));
    let fits_part = |(wanted, part): (&&str, &&str)| fits_part(&wanted.to_lowercase(), &part.to_lowercase()).is_some();
    template.len() == path.len() && template.iter().zip(&path).all(fits_part)
}

fn fits_part(template: &str, part: &str) -> Option<()> {
    let literals = Vec::from_iter(literals(template));
    let [first, between @ .., last] = literals.as_slice() else { return (template == part).then_some(()) };
    let middle = part.strip_prefix(first)?.strip_suffix(last)?;
    between.iter().try_fold(middle, |rest, literal| Some(rest.split_once(literal)?.1)).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dots_climb_however_they_are_disguised_and_only_as_a_whole_part() {
        let climbing = ["/a/..", "/a/./b", "/a/..%2Fb", "/a/%2e%2E/b", "/a/%252e%252e", "/a/..%5Cb", "/a/..%3Bx/b"];
        assert!(climbing.into_iter().all(climbs));
        assert!(!["/a/main...topic", "/a/.gitignore", "/a/1.2", "/a/b%2Fc"].into_iter().any(climbs));
    }
}
