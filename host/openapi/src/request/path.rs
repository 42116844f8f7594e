//! Fills in an operation's path, so that no argument leads to another.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::style;
use crate::listing::Operation;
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

pub(super) fn fill(operation: &Operation, given: &[(&Parameter, &Value)], all: &[Operation]) -> Result<String, String> {
    let mut path = operation.path.clone();
    let mut has_slash = false;
    for name in variables(&operation.path) {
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
    // A `/` is sent encoded, but some servers decode a path before they route it.
    let is_reached = |other: &&Operation| {
        other.method == operation.method && other.path != operation.path && fits(&other.path, &decode(&path))
    };
    match all.iter().filter(|_| has_slash).find(is_reached) {
        Some(other) => Err(format!("With a `/` in an argument, the address would be that of {}.", other.path)),
        None => Ok(path),
    }
}

fn fits(template: &str, path: &str) -> bool {
    let [template, path] = [template, path].map(|text| Vec::from_iter(text.split('/').filter(|part| !part.is_empty())));
    let fits_part = |(wanted, part): (&&str, &&str)| wanted.contains('{') || wanted.eq_ignore_ascii_case(part);
    template.len() == path.len() && template.iter().zip(&path).all(fits_part)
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
