//! Splits delimited text into cells. The `csv` crate never fails, and lets one stray quote swallow the rest of a file,
//! so this reader is strict about quotes instead.

use std::borrow::Cow;

use crate::grid::{Grid, Kind};

/// Of two that fit equally, the later wins: commas also turn up in numbers and prose.
pub const SEPARATORS: [char; 4] = ['|', ',', ';', '\t'];
const SAMPLE: usize = 100;

/// The part of a text that is still to be split.
#[derive(Clone)]
pub struct Delimited<'a> {
    rest: &'a str,
    separator: char,
    line: usize,
}

fn likeliest_separator(text: &str, notes: &mut Vec<String>) -> char {
    let fit = |separator| {
        let sample = Delimited { rest: text, separator, line: 1 }.sample();
        let (count, width) = sample.usual_width()?;
        (count > 1 || sample.record(0).width() > 1).then_some(((count, width), separator))
    };
    let mut fits: Vec<_> = SEPARATORS.into_iter().filter_map(fit).collect();
    fits.sort_by_key(|(fit, _)| *fit);
    let Some(((count, _), best)) = fits.pop() else { return ',' };
    if let Some((_, rival)) = fits.last().filter(|((own, _), _)| *own == count) {
        notes.push(format!("Cells were split at {best:?}, but {rival:?} fits too. A first line `sep=…` would decide."));
    }
    best
}

impl<'a> Delimited<'a> {
    /// Finds the separator. Lines end in LF.
    pub fn new(text: &'a str, notes: &mut Vec<String>) -> Self {
        let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
        let declared = first.trim_start_matches('"').chars().take(5).collect::<String>().to_lowercase();
        match declared.strip_prefix("sep=").and_then(|rest| rest.chars().next()) {
            Some(separator) => Self { rest, separator, line: 2 },
            None => Self { rest: text, separator: likeliest_separator(text, notes), line: 1 },
        }
    }

    /// Where the separator is known.
    pub fn separated_by(text: &'a str, separator: char) -> Self {
        Self { rest: text, separator, line: 1 }
    }

    pub fn separator(&self) -> char {
        self.separator
    }

    /// Every record that is not blank.
    pub fn split(mut self) -> Result<Grid, String> {
        let mut grid = Grid::default();
        while !self.is_finished() {
            self.add_record(&mut grid)?;
        }
        Ok(grid)
    }

    /// The first records, up to any that is faulty.
    pub fn sample(mut self) -> Grid {
        let mut grid = Grid::default();
        while !self.is_finished() && grid.len() < SAMPLE && self.add_record(&mut grid).is_ok() {}
        grid
    }

    pub fn is_finished(&self) -> bool {
        self.rest.is_empty()
    }

    /// Shows each cell of the next record, with its column, and gives their number.
    pub fn next_record(&mut self, mut visit: impl FnMut(usize, &str)) -> Result<usize, String> {
        let mut width = 0;
        loop {
            visit(width, &self.cell()?);
            width += 1;
            let Some(rest) = self.rest.strip_prefix(self.separator) else { break };
            self.rest = rest;
        }
        self.rest = self.rest.strip_prefix('\n').unwrap_or(self.rest);
        self.line += 1;
        Ok(width)
    }

    fn add_record(&mut self, grid: &mut Grid) -> Result<(), String> {
        let line = self.line;
        let width = self.next_record(|column, cell| grid.add_cell(column, Kind::Text, cell))?;
        grid.end_record(line, width);
        Ok(())
    }

    fn cell(&mut self) -> Result<Cow<'a, str>, String> {
        let start = self.rest.trim_start_matches(|next| next == ' ' && next != self.separator);
        let Some(quoted) = start.strip_prefix('"') else { return Ok(self.bare().into()) };
        let remedy = "Quote the whole cell, and double each quote inside it";
        let mut end = 0;
        loop {
            let next = quoted[end..].find('"');
            end += next.ok_or_else(|| format!("a quote on line {} is never closed. {remedy}", self.line))?;
            if !quoted[end + 1..].starts_with('"') {
                break;
            }
            end += 2;
        }
        self.rest = &quoted[end + 1..];
        if !self.bare().is_empty() {
            return Err(format!("a quoted cell on line {} goes on after its closing quote. {remedy}", self.line));
        }
        self.line += quoted[..end].matches('\n').count();
        Ok(quoted[..end].replace("\"\"", "\"").into())
    }

    fn bare(&mut self) -> &'a str {
        let (cell, rest) = self.rest.split_at(self.rest.find([self.separator, '\n']).unwrap_or(self.rest.len()));
        self.rest = rest;
        cell.trim()
    }
}
