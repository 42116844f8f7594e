//! Reads a TOML file, reporting each unknown key with its line and the known ones.

use std::ops::Range;
use std::path::Path;

use serde::de::DeserializeOwned;
use terret_core::text::{did_you_mean, line_at};
use toml::de::{DeTable, DeValue, Deserializer};

use super::files;
use crate::{Error, Problem};

pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let text = files::read_text(path)?;
    let problem = |error: &toml::de::Error| {
        let line = line_at(&text, error.span().unwrap_or_default().start);
        Problem::error(format!("{}:{line}: {}", files::shown(path), explain(error.message())))
    };
    let mut table = DeTable::parse(&text).map_err(|error| Error::bad_app(vec![problem(&error)]))?;
    let mut problems = Vec::new();
    let mut set_aside = Vec::new();
    loop {
        let error = match T::deserialize(Deserializer::from(table.clone())) {
            Ok(value) if problems.is_empty() => return Ok(value),
            Ok(_) => return Err(Error::bad_app(problems)),
            Err(error) => error,
        };
        // A key that is in the file is not missing, whatever is wrong with it.
        if !set_aside.iter().any(|key| error.message() == format!("missing field `{key}`")) {
            problems.push(problem(&error));
        }
        // Serde stops at the first fault. Without the key that has it, it finds the next.
        match error.span().and_then(|span| remove(table.get_mut(), &span)) {
            Some(key) if problems.len() < 20 => set_aside.push(key),
            _ => return Err(Error::bad_app(problems)),
        }
    }
}

/// Gives the name of the key that it has removed.
fn remove(table: &mut DeTable<'_>, span: &Range<usize>) -> Option<String> {
    let at_fault = table.iter().find(|(key, value)| key.span() == *span || value.span() == *span);
    match at_fault.map(|(key, _)| key.clone()) {
        Some(key) => table.remove(&key).map(|_| key.get_ref().to_string()),
        None => table.iter_mut().find_map(|(_, value)| match value.get_mut() {
            DeValue::Table(inner) => remove(inner, span),
            _ => None,
        }),
    }
}

/// Rewords serde's "unknown field `a`, expected one of `b`, `c`".
pub(crate) fn explain(message: &str) -> String {
    let what = match message.split_once(" `") {
        Some(("unknown field", _)) => "key",
        Some(("unknown variant", _)) => "value",
        _ => {
            let plain = [
                ("a nonzero u64", "a whole number above 0"),
                ("a nonzero u32", "a whole number above 0"),
                ("a nonzero usize", "a whole number above 0"),
                ("expected u64", "expected a whole number"),
            ];
            return plain.iter().fold(message.to_owned(), |message, (rust, words)| message.replace(rust, words));
        }
    };
    let mut names = message.split('`').skip(1).step_by(2);
    let typed = names.next().unwrap_or_default();
    let known = names.collect::<Vec<_>>();
    let guess = did_you_mean(typed, known.iter().copied());
    format!("unknown {what} `{typed}`{guess}\n  the {what}s here are: {}", known.join(", "))
}
