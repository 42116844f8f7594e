//! Rewrites other clients' placeholders as Terret's.

use serde_json::Value;

/// Those that stand for the same thing under another name.
const SYNONYMS: [(&str, &str); 6] = [
    ("${workspaceRoot}", "${workspaceFolder}"),
    ("${cwd}", "${workspaceFolder}"),
    ("${CLAUDE_PROJECT_DIR}", "${workspaceFolder}"),
    ("${extensionPath}", "${workspaceFolder}"),
    ("${pathSeparator}", std::path::MAIN_SEPARATOR_STR),
    ("${/}", std::path::MAIN_SEPARATOR_STR),
];

/// `inputs` is VS Code's list of what it asks its user for. Terret asks nobody, so each is a variable.
pub(super) fn translate(text: &str, inputs: &Value) -> Result<String, String> {
    let text = SYNONYMS.iter().fold(text.to_owned(), |text, (theirs, ours)| text.replace(theirs, ours));
    let mut translated = String::new();
    let mut rest = &text[..];
    while let Some((before, after)) = rest.split_once('{') {
        let has_dollar = before.ends_with('$');
        let inside = after.split_once('}').and_then(|(inside, _)| inside.split_once(':'));
        translated += before;
        rest = after;
        match inside.filter(|(_, name)| !name.starts_with('-')) {
            Some(("env", _)) if !has_dollar => translated += "${",
            Some(("input", id)) if has_dollar => {
                translated += &format!("{{{}}}", input_variable(id, inputs));
                rest = &after["input:}".len() + id.len()..];
            }
            Some((kind, name)) if kind != "env" && (has_dollar || (kind == "file" && name.contains('/'))) => {
                let dollar = if has_dollar { "$" } else { "" };
                return Err(format!(
                    "only its own client can fill in {dollar}{{{kind}:{name}}}; write ${{NAME}} there, and set NAME \
                     in .env"
                ));
            }
            _ => translated.push('{'),
        }
    }
    Ok(translated + rest)
}

/// Such as `INPUT_API_KEY` for `api-key`, with the input's default if it has one.
fn input_variable(id: &str, inputs: &Value) -> String {
    let name = id.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_").to_ascii_uppercase();
    let input = terret_core::json::items(inputs).iter().find(|input| input["id"] == id);
    let default = input.and_then(|input| input["default"].as_str()).map(|default| format!(":-{default}"));
    format!("INPUT_{name}{}", default.unwrap_or_default())
}

/// Gemini's files write a variable as `$NAME` or `%NAME%`. A password may hold those signs too, so it counts only as
/// the whole last word of a value, in capitals, and stays as it is if there is no such variable. Gives the value in
/// Terret's form, and the name.
pub(super) fn with_braces(value: &str) -> Option<(String, &str)> {
    let word = value.rsplit(' ').next().unwrap_or_default();
    let name = word.strip_prefix('$').or(word.strip_prefix('%').and_then(|rest| rest.strip_suffix('%')));
    let is_name = |name: &&str| {
        name.starts_with(|first: char| first.is_ascii_uppercase())
            && name.chars().all(|letter| letter.is_ascii_uppercase() || letter.is_ascii_digit() || letter == '_')
    };
    name.filter(is_name).map(|name| (format!("{}${{{name}:-{word}}}", &value[..value.len() - word.len()]), name))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_clients_form_becomes_a_variable_and_other_text_stays() {
        let inputs = json!([{"id": "region", "default": "eu"}]);
        let cases = [
            ("Bearer ${input:api-key}.", "Bearer ${INPUT_API_KEY}."),
            ("${input:region}{env:A}${env:B}", "${INPUT_REGION:-eu}${env:A}${env:B}"),
            (r#"{"a": "${A:-b:c}"}"#, r#"{"a": "${A:-b:c}"}"#),
        ];
        for (theirs, ours) in cases {
            assert_eq!(translate(theirs, &inputs).unwrap(), ours);
        }
        assert!(translate("${command:pick}", &inputs).unwrap_err().contains("${command:pick}"));
        assert_eq!(with_braces("Bearer $KEY"), Some(("Bearer ${KEY:-$KEY}".into(), "KEY")));
        assert_eq!([with_braces("%KEY%").is_some(), with_braces("pa$SWORD").is_some()], [true, false]);
    }
}
