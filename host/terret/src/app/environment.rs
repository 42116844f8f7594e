//! The process's variables, over those of the app's `.env`.
//!
//! The file is never put into the process's environment, so apps in one process share nothing and
//! none can move the cache. It is parsed here because errors must give a line's number without
//! quoting it, and a bare `$` in a key must stay as typed.

use std::collections::HashMap;
use std::path::Path;

use terret_core::placeholders;
use terret_core::text::{line_at, slip_of};

use super::files;
use super::recorded::Recorded;
use crate::{Error, Problem};

const HOST_VARIABLES: &[&str] = &["TERRET_STORE", "TERRET_TOKENS"];
const PROCESS_ONLY: &[&str] = &[
    "TERRET_CACHE",
    "TERRET_CACHE_LIMIT",
    "TERRET_MEMORY",
    "TERRET_LOG",
    "TERRET_LOG_FORMAT",
    "OTEL_EXPORTER_OTLP_ENDPOINT",
    "SSL_CERT_FILE",
    "HTTP_PROXY",
    "HTTPS_PROXY",
];

type Assignment<'a> = (&'a str, String);

#[derive(Default)]
pub(crate) struct Environment {
    file: HashMap<String, String>,
    warnings: Vec<Problem>,
    /// A recording stands for the rest of what is outside the app.
    pub(super) recorded: Option<Recorded>,
}

impl Environment {
    pub(crate) fn load(path: &Path) -> Result<Self, Error> {
        let mut environment = Self::default();
        // Python users often have a folder of this name.
        if !path.is_file() {
            return Ok(environment);
        }
        let text = files::read_text(path)?;
        let mut rest = text.trim_start();
        while !rest.is_empty() {
            let offset = text.len() - rest.len();
            let at = |message: &str| format!("{}:{}: {message}", files::shown(path), line_at(&text, offset));
            let (entry, after) = environment.read_entry(rest).map_err(|cause| Error::app(at(cause)))?;
            if let Some((name, value)) = entry {
                environment.warnings.extend(doubt(name).map(|doubt| Problem::warning(at(&doubt))));
                environment.file.insert(name.to_owned(), value);
            }
            rest = after.trim_start();
        }
        // CUGA's name for it.
        if environment.file.contains_key("MODEL_NAME") && environment.get("LLM_MODEL").is_none() {
            let message = format!("{}: Terret does not read MODEL_NAME; set LLM_MODEL", files::shown(path));
            environment.warnings.push(Problem::warning(message));
        }
        Ok(environment)
    }

    /// An empty variable counts as unset.
    pub(crate) fn get(&self, name: &str) -> Option<String> {
        let filled = |value: &str| Some(value.trim().to_owned()).filter(|value| !value.is_empty());
        std::env::var(name).ok().and_then(|value| filled(&value)).or_else(|| filled(self.file.get(name)?))
    }

    pub(super) fn values_where(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let of_process = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let names = of_process.chain(self.file.keys().cloned()).filter(|name| is_wanted(name));
        names.filter_map(|name| self.get(&name)).collect()
    }

    /// The recording that is replayed, if there is one. No server is then reached, and none of their keys is needed.
    pub(super) fn replayed(&self) -> Option<&Recorded> {
        self.recorded.as_ref().filter(|recorded| recorded.tape.is_replayed())
    }

    /// Keeps these out of any recording.
    pub(super) fn hide<'a>(&self, secrets: impl IntoIterator<Item = &'a String>) {
        if let Some(recorded) = &self.recorded {
            secrets.into_iter().for_each(|secret| recorded.tape.hide(secret));
        }
    }

    /// A plugin's secret. In a replay it is set just if it was when that was recorded, and its value is never used.
    pub(super) fn secret(&self, name: &str) -> Option<String> {
        let value = self.get(name);
        self.hide(&value);
        match &self.recorded {
            Some(recorded) => recorded.tape.had_secret(name, value.is_some()).then(|| value.unwrap_or_default()),
            None => value,
        }
    }

    /// What the file alone sets.
    pub(crate) fn into_assignments(self) -> HashMap<String, String> {
        self.file
    }

    pub(crate) fn warnings(&self) -> &[Problem] {
        &self.warnings
    }

    /// Replaces `${NAME}` and `${NAME:-default}`. An error completes a sentence about whoever needs the text.
    pub(crate) fn expand(&self, text: &str) -> Result<String, String> {
        placeholders::expand(text, |name| self.get(name), placeholders::required)
    }

    /// One comment or assignment, and the text after it.
    fn read_entry<'a>(&self, text: &'a str) -> Result<(Option<Assignment<'a>>, &'a str), &'static str> {
        let (line, next_line) = text.split_once('\n').unwrap_or((text, ""));
        if line.starts_with('#') {
            return Ok((None, next_line));
        }
        let (left, right) = line.split_once('=').ok_or("this line has no `=`; write it as NAME=value")?;
        let name = left.strip_prefix("export ").unwrap_or(left).trim();
        if name.is_empty() || !name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.-".contains(letter)) {
            return Err("a name may hold only letters, digits and `_`; write the line as NAME=value");
        }
        let value = &text[line.len() - right.trim_start().len()..];
        let (raw, after) = match value.chars().next() {
            Some(quote @ ('"' | '\'')) => unquote(&value[1..], quote)?,
            _ => (without_comment(right).trim().to_owned(), next_line),
        };
        let value = if value.starts_with('\'') {
            raw
        } else {
            placeholders::expand(&raw, |name| self.get(name), |_| Ok::<_, &str>(String::new()))?
        };
        Ok((Some((name, value)), after))
    }
}

fn without_comment(text: &str) -> &str {
    &text[..[" #", "\t#"].iter().filter_map(|mark| text.find(mark)).min().unwrap_or(text.len())]
}

/// A quoted value, which may span lines, and the text after its last line.
fn unquote(text: &str, quote: char) -> Result<(String, &str), &'static str> {
    let mut value = String::new();
    let mut letters = text.chars();
    loop {
        match (letters.next().ok_or("the quote on this line is never closed")?, letters.clone().next()) {
            (letter, _) if letter == quote => break,
            ('\\', Some(escaped @ ('"' | '\\' | 'n'))) if quote == '"' => {
                value.push(if escaped == 'n' { '\n' } else { escaped });
                letters.next();
            }
            (letter, _) => value.push(letter),
        }
    }
    let (trailing, after) = letters.as_str().split_once('\n').unwrap_or((letters.as_str(), ""));
    if trailing.trim().is_empty() || trailing.trim().starts_with('#') {
        Ok((value, after))
    } else {
        Err("text follows the closing quote; put the whole value inside one pair")
    }
}

fn doubt(name: &str) -> Option<String> {
    if PROCESS_ONLY.contains(&name) {
        return Some(format!("{name} has no effect in this file; set it in the environment"));
    }
    let guess = slip_of(name, terret_models::variables().chain(HOST_VARIABLES.iter().copied()))?;
    (guess != name).then(|| format!("Terret does not read {name}; did you mean {guess}?"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_shells_and_python_dotenv_read_them() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let text = "# note\nexport T_A = two words # why\nT_B=pa$$#word\nT_C=\"x\\n\ny\" # z\nT_D='${T_A}'\n\
            T_E=${T_A}/${T_NO:-v1}\nT_F=\nT_G=g";
        std::fs::write(&file, text).unwrap();
        let environment = Environment::load(file.path()).unwrap();
        let values =
            ["T_A", "T_B", "T_C", "T_D", "T_E", "T_F", "T_G"].map(|name| environment.get(name).unwrap_or_default());
        assert_eq!(values, ["two words", "pa$$#word", "x\n\ny", "${T_A}", "two words/v1", "", "g"]);
    }
}
