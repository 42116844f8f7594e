//! Other names for a tool or an argument, where a provider or Python forbids its own.

use std::collections::HashMap;

use serde_json::Value;
use terret_core::tool::{ToolSpec, is_python_keyword};

const LONGEST: usize = 64;

/// The functions that scripts cannot do without.
const TAKEN_IN_PYTHON: [&str; 3] = ["final_answer", "parallel", "print"];

pub(crate) fn fit_for_providers(name: &str) -> String {
    let fitted = keep_only(name, |letter| letter.is_ascii_alphanumeric() || letter == '-');
    if fitted.is_empty() { "_".into() } else { fitted }
}

pub(crate) fn fit_for_python(name: &str) -> String {
    let fitted = keep_only(name, |letter| letter.is_ascii_alphanumeric());
    if is_python_keyword(&fitted) || TAKEN_IN_PYTHON.contains(&fitted.as_str()) {
        fitted + "_"
    } else if fitted.starts_with(|first: char| !first.is_ascii_digit()) {
        fitted
    } else {
        keep_only(&format!("_{fitted}"), |_| true)
    }
}

fn keep_only(name: &str, allowed: impl Fn(char) -> bool) -> String {
    name.chars().map(|letter| if allowed(letter) { letter } else { '_' }).take(LONGEST).collect()
}

/// Registers a fitted name for the tool at `place`, with a hash in it if another tool has it.
pub(super) fn claim(name: &str, fit: fn(&str) -> String, place: usize, taken: &mut HashMap<String, usize>) -> String {
    let mut candidate = fit(name);
    let mut hash = blake3::hash(name.as_bytes());
    while *taken.entry(candidate.clone()).or_insert(place) != place {
        candidate = format!("{:.57}_{}", fit(name), &hash.to_hex()[..6]);
        hash = blake3::hash(hash.as_bytes());
    }
    candidate
}

/// The arguments whose names a provider would refuse, such as `$top` or `sent<`, each with one that it takes.
fn unfit_arguments(spec: &ToolSpec) -> Vec<(&str, String)> {
    let is_fit = |name: &&str| fit_for_providers(name) == name.replace('.', "_");
    let mut renamed = Vec::<(&str, String)>::new();
    for name in spec.parameters().filter(|name| !is_fit(name)) {
        let mut fitted = fit_for_providers(&name.replace('<', "_lt").replace('>', "_gt").replace('=', "_eq"));
        while spec.parameters().chain(renamed.iter().map(|(_, taken)| taken.as_str())).any(|taken| taken == fitted) {
            fitted.push('_');
        }
        renamed.push((name, fitted));
    }
    renamed
}

/// `schema` is a copy of the tool's input schema.
pub(super) fn fit_arguments(schema: &mut Value, spec: &ToolSpec) {
    for (name, fitted) in unfit_arguments(spec) {
        for required in schema["required"].as_array_mut().into_iter().flatten().filter(|required| **required == name) {
            *required = fitted.as_str().into();
        }
        rename(&mut schema["properties"], name, fitted);
    }
}

/// Gives each argument that came under a fitted name its own, where only one can be meant.
pub(super) fn restore_arguments(arguments: &mut Value, spec: &ToolSpec) {
    let in_python = spec.parameters().map(|name| (name, fit_for_python(name)));
    let is_clear =
        |(_, fitted): &(&str, String)| spec.parameters().filter(|other| fit_for_python(other) == *fitted).count() == 1;
    for (name, fitted) in unfit_arguments(spec).into_iter().chain(in_python.filter(is_clear)) {
        if arguments.get(name).is_none() {
            rename(arguments, &fitted, name.into());
        }
    }
}

fn rename(object: &mut Value, old: &str, new: String) {
    if let Some(value) = object.as_object_mut().and_then(|fields| fields.shift_remove(old)) {
        object[new] = value;
    }
}

/// Some open models write `functions.ls<|channel|>commentary` for `ls`.
pub(crate) fn without_model_noise(name: &str) -> &str {
    let name = name.split_once("<|").map_or(name, |(name, _)| name).trim();
    name.strip_prefix("functions.").unwrap_or(name)
}

/// Whether a name stands in some code as a word of its own.
pub(crate) fn is_named_in(code: &str, name: &str) -> bool {
    let is_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    code.match_indices(name)
        .any(|(at, _)| !code[..at].ends_with(is_word) && !code[at + name.len()..].starts_with(is_word))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn arguments_that_a_provider_would_refuse_get_names_that_differ_and_get_their_own_back() {
        let own = json!({"sent<": 1, "sent>": 2, "a[]": 3, "a__": 4, "b.c": 5});
        let spec = ToolSpec::new("t", "", json!({"properties": own, "required": ["sent<"]}));
        let mut schema = spec.input_schema.clone();
        fit_arguments(&mut schema, &spec);
        let mut fitted = json!({"sent_lt": 1, "sent_gt": 2, "a___": 3, "a__": 4, "b.c": 5});
        assert_eq!(schema, json!({"properties": fitted, "required": ["sent_lt"]}));
        restore_arguments(&mut fitted, &spec);
        assert_eq!(fitted, own);

        let mut unclear = json!({"sent_": 1, "b_c": 5});
        restore_arguments(&mut unclear, &spec);
        assert_eq!(unclear, json!({"sent_": 1, "b.c": 5}));
    }
}
