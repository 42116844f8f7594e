//! Counts the items of Word's lists. The numbers are not in the text, yet a contract refers to its clauses by them.

use std::collections::HashMap;

use crate::package::Package;
use crate::xml::{Next, Node};

const LEVELS: usize = 9;
const MOST_PATTERN: usize = 64;

#[derive(Clone, Default)]
struct Level {
    format: String,
    /// Such as `%1.%2`.
    pattern: String,
    start: usize,
    count: Option<usize>,
}

#[derive(Default)]
struct List {
    definition: usize,
    /// The levels that begin again, and at what, when the list is first used.
    restarts: Vec<(usize, usize)>,
}

#[derive(Default)]
pub struct Numbering {
    /// Lists with one definition count on from one another.
    definitions: HashMap<usize, [Level; LEVELS]>,
    lists: HashMap<usize, List>,
}

impl Numbering {
    pub fn read(package: &mut Package, part: &str) -> Result<Self, String> {
        let mut numbering = Self::default();
        let mut id = 0;
        let mut level = 0;
        package.walk(part, &mut |node| {
            let Node::Open(name, attributes) = node else { return Ok(Next::Continue) };
            let number = |name| attributes.number(name).unwrap_or(0);
            let text = || attributes.get("val").filter(|text| text.len() <= MOST_PATTERN).unwrap_or_default();
            match name {
                "abstractNum" => id = number("abstractNumId"),
                "num" => id = number("numId"),
                // Within a list, rather than a definition, a level mostly changes the look of its number.
                "lvl" if !numbering.lists.is_empty() => return Ok(Next::Skip),
                "lvl" | "lvlOverride" => level = number("ilvl").min(LEVELS - 1),
                "start" => numbering.definitions.entry(id).or_default()[level].start = number("val"),
                "numFmt" => numbering.definitions.entry(id).or_default()[level].format = text(),
                "lvlText" => numbering.definitions.entry(id).or_default()[level].pattern = text(),
                "abstractNumId" => numbering.lists.entry(id).or_default().definition = number("val"),
                "startOverride" => numbering.lists.entry(id).or_default().restarts.push((level, number("val"))),
                _ => {}
            }
            Ok(Next::Continue)
        })?;
        Ok(numbering)
    }

    /// The number or bullet of a list's next item, if it shows one.
    pub fn next(&mut self, list: usize, level: usize) -> Option<String> {
        let list = self.lists.get_mut(&list)?;
        let levels = self.definitions.get_mut(&list.definition)?;
        let own = levels.get_mut(level)?;
        let restart = list.restarts.iter().position(|(restarted, _)| *restarted == level);
        let restart = restart.map(|position| list.restarts.remove(position).1);
        own.count = restart.or(own.count.map(|count| count.saturating_add(1))).or(Some(own.start));
        levels[level + 1..].iter_mut().for_each(|deeper| deeper.count = None);
        if levels[level].format == "bullet" {
            return Some("-".into());
        }
        let mut label = levels[level].pattern.clone();
        for (place, level) in (1..).zip(&levels[..=level]) {
            label = label.replace(&format!("%{place}"), &spell(level.count.unwrap_or(level.start), &level.format));
        }
        (!label.trim().is_empty()).then_some(label)
    }
}

fn spell(number: usize, format: &str) -> String {
    let letter = || char::from(b'a' + ((number - 1) % 26) as u8).to_string().repeat((number - 1) / 26 + 1);
    match format {
        "none" => String::new(),
        _ if !(1..400).contains(&number) => number.to_string(),
        "lowerLetter" => letter(),
        "upperLetter" => letter().to_uppercase(),
        "lowerRoman" => roman(number),
        "upperRoman" => roman(number).to_uppercase(),
        _ => number.to_string(),
    }
}

fn roman(number: usize) -> String {
    let tens = ["", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc"];
    let units = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"];
    "c".repeat(number / 100) + tens[number / 10 % 10] + units[number % 10]
}
