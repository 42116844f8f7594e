//! Decides whether a column of delimited text holds numbers. All of its cells are read one way, or all stay text.

use std::net::Ipv4Addr;

use document::notes::quote;
use document::rows;
use tables::layout::{Column, Layout};
use tables::signs::day_and_month;

use crate::number::{self, DecimalMark};

pub enum Reading {
    Text,
    Numbers(DecimalMark),
}

impl Reading {
    pub fn of(layout: &Layout, column: &Column, notes: &mut Vec<String>) -> Self {
        let cells = layout.body().map(|record| record.text(column.index).trim()).filter(|cell| !cell.is_empty());
        // Such as 192.168.100.200, whose points would pass for those of thousands.
        if cells.clone().all(|cell| cell.parse::<Ipv4Addr>().is_ok()) {
            return Self::Text;
        }
        let name = quote(&column.name);
        let fits = |mark| cells.clone().all(|cell| number::parse(cell, mark).is_some());
        let Some(mark) = DecimalMark::BOTH.into_iter().find(|mark| fits(*mark)) else {
            let doubt = about_dates(cells.clone()).or_else(|| about_near_numbers(cells));
            notes.extend(doubt.map(|doubt| format!("{name} is text: {doubt}.")));
            return Self::Text;
        };
        if let Some(doubt) = about_marks(cells.clone()).or_else(|| about_currencies(cells.clone())) {
            notes.push(format!("{name} is text: {doubt}."));
            return Self::Text;
        }
        notes.extend(cells.clone().find_map(number::currency).map(|sign| format!("{name} is in {sign}.")));
        Self::Numbers(mark)
    }

    pub fn json(&self, cell: &str) -> String {
        let number = match self {
            Self::Text => None,
            Self::Numbers(mark) => number::parse(cell.trim(), *mark),
        };
        number.unwrap_or_else(|| rows::string(cell))
    }
}

/// There is a doubt if either mark fits every cell, and it matters which.
fn about_marks<'a>(cells: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut doubt = None;
    for cell in cells.filter(|cell| cell.contains(['.', ','])) {
        let with_point = number::parse(cell, DecimalMark::Point)?;
        let with_comma = number::parse(cell, DecimalMark::Comma)?;
        doubt.get_or_insert_with(|| format!("{} may mean {with_point} or {with_comma}", quote(cell)));
    }
    doubt
}

fn about_currencies<'a>(cells: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut signs = cells.filter_map(number::currency);
    let first = signs.next()?;
    let other = signs.find(|sign| *sign != first)?;
    Some(format!("it has amounts in both {first} and {other}"))
}

fn about_dates<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> Option<String> {
    let example = quote(cells.clone().find(|cell| day_and_month(cell).is_some())?);
    let mut dates = cells.filter_map(day_and_month);
    let has_day_first = dates.clone().any(|(first, _)| first > 12);
    let has_day_second = dates.any(|(_, second)| second > 12);
    let order = match (has_day_first, has_day_second) {
        (true, false) => "have the day first",
        (false, true) => "have the month first",
        _ => "may have the day or the month first",
    };
    Some(format!("dates like {example} {order}"))
}

/// Says why a column that looks like numbers is not. Codes such as 007 need no explaining.
fn about_near_numbers<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> Option<String> {
    let is_number = |cell: &&str| DecimalMark::BOTH.into_iter().any(|mark| number::parse(cell, mark).is_some());
    let is_near = |cell: &&str| is_number(cell) || cell.ends_with('%');
    if cells.clone().filter(is_near).count() * 2 < cells.clone().count() {
        return None;
    }
    let mut others = cells.filter(|cell| !is_number(cell)).peekable();
    if others.peek().is_none() {
        return Some("some of its numbers have a decimal point, and some a decimal comma".into());
    }
    let other = others.find(|cell| !cell.bytes().all(|byte| byte.is_ascii_digit()))?;
    Some(format!("{} is not a plain number", quote(other)))
}
