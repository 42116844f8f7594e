//! Guesses, from names alone, which tool finds the ids that another takes. Small models pass a name for an id.

use terret_core::tool::ToolSpec;
use terret_core::words::words;

const SEARCH_WORDS: &str = "keyword name q query search term text title";

/// For an argument such as `customer_id`, the read-only tool that is named for customers and needs no id itself.
pub(super) fn finder<'a>(parameter: &str, tools: impl Iterator<Item = &'a ToolSpec>) -> Option<&'a ToolSpec> {
    let mut noun = words(parameter);
    noun.pop_if(|last| last == "id")?;
    let needs_id = |tool: &ToolSpec| tool.required().any(|name| words(name).last().is_some_and(|last| last == "id"));
    let is_named_for_it = |tool: &ToolSpec| {
        let mut name = words(&tool.name);
        // FastAPI ends an operation's name with its method.
        name.pop_if(|last| last == "get");
        !noun.is_empty() && name.ends_with(&noun)
    };
    let finders = tools.filter(|tool| tool.is_read_only() && is_named_for_it(tool) && !needs_id(tool));
    finders.min_by_key(|tool| search_parameter(tool).is_none())
}

/// The argument that takes a name or other words, if the tool needs no other.
pub(crate) fn search_parameter(tool: &ToolSpec) -> Option<&str> {
    let takes_words = |name: &&str| words(name).last().is_some_and(|last| words(SEARCH_WORDS).contains(last));
    tool.parameters().find(takes_words).filter(|found| tool.required().all(|name| name == *found))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_search_is_preferred_and_a_tool_that_needs_an_id_is_passed_over() {
        let tool = |name: &str, parameter: &str| {
            ToolSpec::new(name, "", json!({"properties": {parameter: {}}, "required": [parameter]})).read_only()
        };
        let tools = [tool("get_city", "city_id"), tool("list_cities", "page"), tool("searchCities", "query")];
        let found = |parameter| finder(parameter, tools.iter()).map(|tool| tool.name.as_str());
        assert_eq!([found("cityId"), found("city_id")], [Some("searchCities"); 2]);
        assert_eq!([found("id"), found("city"), found("street_id")], [None; 3]);
        let operation = tool("find_cities_cities_get", "name");
        assert_eq!(finder("city_id", [&operation].into_iter()), Some(&operation));
    }
}
