//! Gives each operation a name of its own.

use std::collections::HashSet;

use super::operation::Described;

/// The first operation that has an id keeps it. Others are told apart by their methods and paths and not by a count, so
/// that a policy goes on naming the same one when the description grows.
pub(super) fn assign(operations: &[Described<'_>]) -> Vec<String> {
    let ids = Vec::from_iter(operations.iter().map(|each| plain(each.fields["operationId"].as_str().unwrap_or(""))));
    let mut taken = HashSet::new();
    let keeps_its_id = Vec::from_iter(ids.iter().map(|id| !id.is_empty() && taken.insert(id.clone())));
    let name = |((operation, id), keeps_its_id): ((&Described<'_>, String), bool)| {
        if keeps_its_id {
            return id;
        }
        let stem = plain(&format!("{id} {} {}", operation.method.to_lowercase(), operation.path));
        let mut name = stem.clone();
        let mut count = 1;
        while !taken.insert(name.clone()) {
            count += 1;
            name = format!("{stem}_{count}");
        }
        name
    };
    operations.iter().zip(ids).zip(keeps_its_id).map(name).collect()
}

/// With one `_` for each run of letters that providers forbid in a tool's name.
fn plain(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"_-".contains(letter));
    Vec::from_iter(words.filter(|word| !word.is_empty())).join("_")
}
