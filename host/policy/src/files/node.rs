//! Front matter as a tree that knows its lines and keeps each scalar as it was typed, so that
//! the keyword `no` or `007` stays text, and `enabled: no` is still false as in YAML 1.1.

use std::collections::HashMap;

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};
use serde_json::Value;
use terret_core::limits::JSON_DEPTH;

/// Bounds what aliases of aliases can expand to.
const MOST_BYTES: usize = 16 << 20;

const OTHER_COMMAS: &str = "，、；،";

/// Whether a line opens or closes front matter.
pub(super) fn is_fence(line: &str) -> bool {
    line.trim_end() == "---"
}

fn is_quote(letter: char) -> bool {
    "“”„‘’‚«»‹›「」『』＂＇【】［］".contains(letter)
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub(super) line: usize,
    pub(super) content: Content,
}

#[derive(Clone, Debug)]
pub(super) enum Content {
    Null,
    Scalar { text: String, quoted: bool },
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

/// A line, and what is wrong there.
pub(super) type ParseError = (usize, String);

impl Node {
    /// `lines_before` is how many lines of the file come before the YAML.
    pub(super) fn from_yaml(yaml: &str, lines_before: usize) -> Result<Self, ParseError> {
        let mut reader = Reader { parser: Parser::new_from_str(yaml), anchors: HashMap::new(), lines_before, bytes: 0 };
        Ok(reader.node(0)?.unwrap_or(Self { line: 1, content: Content::Null }))
    }

    pub(super) fn from_json(value: &Value, line: usize) -> Self {
        let content = match value {
            Value::Null => Content::Null,
            Value::Array(items) => Content::List(items.iter().map(|item| Self::from_json(item, line)).collect()),
            Value::Object(fields) => {
                Content::Map(fields.iter().map(|(key, value)| (key.clone(), Self::from_json(value, line))).collect())
            }
            scalar => Content::Scalar { text: terret_core::json::to_text(scalar), quoted: scalar.is_string() },
        };
        Self { line, content }
    }

    pub(super) fn error<T>(&self, message: impl Into<String>) -> Result<T, ParseError> {
        Err((self.line, message.into()))
    }

    fn height(&self) -> usize {
        match &self.content {
            Content::List(items) => 1 + items.iter().map(Self::height).max().unwrap_or(0),
            Content::Map(entries) => 1 + entries.iter().map(|(_, node)| node.height()).max().unwrap_or(0),
            Content::Null | Content::Scalar { .. } => 0,
        }
    }

    pub(super) fn entries(&self) -> &[(String, Node)] {
        if let Content::Map(entries) = &self.content { entries } else { &[] }
    }

    /// A key that is null counts as absent.
    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        self.entries()
            .iter()
            .find(|(name, node)| name == key && !matches!(node.content, Content::Null))
            .map(|(_, node)| node)
    }

    pub(super) fn text(&self, key: &str) -> Result<Option<String>, ParseError> {
        self.get(key).map(|node| node.as_text(key)).transpose()
    }

    pub(super) fn as_text(&self, key: &str) -> Result<String, ParseError> {
        match &self.content {
            Content::Scalar { text, .. } => Ok(text.clone()),
            _ => self.error(format!("`{key}` must be text; put it in quotes")),
        }
    }

    /// The items of a list, or the one value that stands where a list belongs.
    pub(super) fn items(&self, key: &str) -> &[Self] {
        match self.get(key) {
            Some(Self { content: Content::List(items), .. }) => items,
            Some(node) => std::slice::from_ref(node),
            None => &[],
        }
    }

    pub(super) fn texts(&self, key: &str) -> Result<Vec<String>, ParseError> {
        self.items(key).iter().map(|item| item.as_text(key)).collect()
    }

    /// Keywords or names. One string in place of the list may hold several, with commas between.
    pub(super) fn words(&self, key: &str) -> Result<Vec<String>, ParseError> {
        let words = self.listed_words(key)?;
        if !matches!(self.get(key).map(|node| &node.content), Some(Content::Scalar { .. })) {
            return Ok(words);
        }
        let parts = words.iter().flat_map(|text| text.split(", "));
        Ok(parts
            .map(|word| if words == [word] { word } else { word.trim_matches(is_quote).trim() }.to_owned())
            .collect())
    }

    /// A list of words, also where it was typed with the quotes or commas of a word processor or of another script.
    /// YAML takes those for parts of a word, which would then never match.
    pub(super) fn listed_words(&self, key: &str) -> Result<Vec<String>, ParseError> {
        let mut words = Vec::new();
        for item in self.items(key) {
            let text = item.as_text(key)?;
            if matches!(item.content, Content::Scalar { quoted: true, .. }) {
                words.push(text);
                continue;
            }
            // An item with a line of its own is one phrase, whatever commas it holds.
            let is_phrase = self.items(key).iter().filter(|other| other.line == item.line).count() == 1
                && self.get(key).is_some_and(|list| list.line != item.line);
            let parts = text.split(|letter| !is_phrase && OTHER_COMMAS.contains(letter));
            let bare = parts.map(|word| word.trim().trim_matches(is_quote).trim()).filter(|word| !word.is_empty());
            let bare: Vec<_> = bare.map(str::to_owned).collect();
            words.extend(if bare.is_empty() { vec![text] } else { bare });
        }
        Ok(words)
    }

    pub(super) fn flag(&self, key: &str) -> Result<Option<bool>, ParseError> {
        let read = |node: &Self| {
            as_flag(&node.as_text(key)?).map_or_else(|| node.error(format!("`{key}` must be true or false")), Ok)
        };
        self.get(key).map(read).transpose()
    }

    pub(super) fn number(&self, key: &str) -> Result<Option<f64>, ParseError> {
        let read = |node: &Self| match node.as_text(key)?.parse::<f64>() {
            Ok(number) if number.is_finite() => Ok(number),
            _ => node.error(format!("`{key}` must be a number")),
        };
        self.get(key).map(read).transpose()
    }

    /// The meaning of a key that takes one of a few words.
    pub(super) fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>, ParseError> {
        let Some(node) = self.get(key) else { return Ok(None) };
        let word = node.as_text(key)?;
        match choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word.trim())) {
            Some((_, meaning)) => Ok(Some(*meaning)),
            None => {
                let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
                node.error(format!("`{key}` cannot be `{word}`; use one of {}", names.join(", ")))
            }
        }
    }

    pub(super) fn to_json(&self) -> Value {
        match &self.content {
            Content::Null => Value::Null,
            Content::Scalar { text, quoted: true } => text.as_str().into(),
            Content::Scalar { text, quoted: false } => {
                let is_grouped = text.starts_with(|first: char| first.is_ascii_digit()) && text.contains('_');
                let number = serde_json::from_str::<serde_json::Number>(&if is_grouped {
                    text.replace('_', "")
                } else {
                    text.clone()
                });
                as_flag(text).map(Value::from).or(number.ok().map(Value::from)).unwrap_or(text.as_str().into())
            }
            Content::List(items) => items.iter().map(Self::to_json).collect(),
            Content::Map(entries) => entries.iter().map(|(key, node)| (key, node.to_json())).collect(),
        }
    }
}

fn as_flag(text: &str) -> Option<bool> {
    match text.to_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// Each anchored node, with its size.
    anchors: HashMap<usize, (Node, usize)>,
    lines_before: usize,
    bytes: usize,
}

impl Reader<'_> {
    /// The next node, or `None` at the end of whatever holds it.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, ParseError> {
        let (event, span) = match self.parser.next() {
            None => return Ok(None),
            Some(Ok(next)) => next,
            Some(Err(error)) => {
                let message = format!(
                    "this is not valid YAML ({}); text that holds `: ` or starts with a symbol needs quotes",
                    error.info()
                );
                return Err((self.lines_before + error.marker().line(), message));
            }
        };
        let line = self.lines_before + span.start.line();
        let bytes_before = self.bytes;
        let too_much = || Err((line, "the front matter is nested too deep or expands too far".into()));
        self.bytes += size_of::<Node>();
        if depth > JSON_DEPTH || self.bytes > MOST_BYTES {
            return too_much();
        }
        let (content, anchor) = match event {
            Event::StreamStart | Event::DocumentStart(_) | Event::Nothing => return self.node(depth),
            Event::StreamEnd | Event::DocumentEnd | Event::SequenceEnd | Event::MappingEnd => return Ok(None),
            Event::Alias(anchor) => {
                let (node, bytes) =
                    self.anchors.get(&anchor).cloned().ok_or((line, "this alias refers to itself".into()))?;
                if depth + node.height() > JSON_DEPTH {
                    return too_much();
                }
                self.bytes += bytes;
                (node.content, 0)
            }
            Event::Scalar(text, ScalarStyle::Plain, anchor, _)
                if matches!(&*text, "" | "~" | "null" | "Null" | "NULL") =>
            {
                (Content::Null, anchor)
            }
            Event::Scalar(text, style, anchor, _) => {
                self.bytes += text.len();
                (Content::Scalar { text: text.into_owned(), quoted: style != ScalarStyle::Plain }, anchor)
            }
            Event::SequenceStart(anchor, _) => (
                Content::List(std::iter::from_fn(|| self.node(depth + 1).transpose()).collect::<Result<_, _>>()?),
                anchor,
            ),
            Event::MappingStart(anchor, _) => (Content::Map(self.entries(depth + 1)?), anchor),
        };
        let node = Node { line, content };
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), self.bytes - bytes_before));
        }
        Ok(Some(node))
    }

    fn entries(&mut self, depth: usize) -> Result<Vec<(String, Node)>, ParseError> {
        let mut entries = Vec::new();
        let mut seen = std::collections::HashSet::new();
        while let Some(key) = self.node(depth)? {
            let name = key.as_text("a key")?;
            if !seen.insert(name.clone()) {
                return key.error(format!("`{name}` is given twice; keep one"));
            }
            let content = self.node(depth)?.map_or(Content::Null, |value| value.content);
            entries.push((name, Node { line: key.line, content }));
        }
        Ok(entries)
    }
}
