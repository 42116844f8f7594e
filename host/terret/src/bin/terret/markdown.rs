//! Renders Markdown that arrives in pieces.

use termimad::MadSkin;

use crate::console::{self, inert};

/// A line is shown once it is whole. Tables and code wait for their end, which decides their widths.
#[derive(Default)]
pub struct Markdown {
    skin: MadSkin,
    waiting: String,
    has_glimpse: bool,
}

impl Markdown {
    pub fn push(&mut self, text: &str) {
        self.waiting += text;
        let mut ready = 0;
        let mut seen = 0;
        let mut in_code = false;
        for line in self.waiting.split_inclusive('\n').filter(|line| line.ends_with('\n')) {
            seen += line.len();
            in_code ^= line.trim_start().starts_with("```");
            if !in_code && !line.trim_start().starts_with('|') {
                ready = seen;
            }
        }
        self.show(ready);
        self.glimpse();
    }

    pub fn flush(&mut self) {
        self.show(self.waiting.len());
    }

    fn show(&mut self, length: usize) {
        if std::mem::take(&mut self.has_glimpse) {
            console::styled_text("\r\x1b[2K");
        }
        let text: String = self.waiting.drain(..length).collect();
        if !text.is_empty() {
            console::styled_text(&self.skin.term_text(&with_lone_stars_escaped(&inert(&text))).to_string());
        }
    }

    /// Shows the end of what is waiting on one line, which the next text wipes.
    fn glimpse(&mut self) {
        let line: Vec<_> = self.waiting.lines().last().unwrap_or_default().chars().collect();
        // A character may be two columns wide, and a line that wrapped could not be wiped.
        let room = usize::from(termimad::terminal_size().0.saturating_sub(1))
            / if line.iter().all(char::is_ascii) { 1 } else { 2 };
        if !line.is_empty() && console::has_styles() {
            let end = inert(&String::from_iter(&line[line.len().saturating_sub(room)..])).replace('\t', " ");
            console::styled_text(&console::styled(console::DIM, &String::from_iter(end.chars().take(room))));
            self.has_glimpse = true;
        }
    }
}

/// The renderer would take those of `2 * 3 * 4` for emphasis, and drop them.
fn with_lone_stars_escaped(text: &str) -> String {
    let mut escaped = String::new();
    let mut in_code = false;
    for (at, letter) in text.char_indices() {
        // A fence is an odd number of backticks too.
        in_code ^= letter == '`';
        let is_bullet = || text[..at].trim_end_matches(' ').chars().next_back().is_none_or(|before| before == '\n');
        if letter == '*' && !in_code && text[..at].ends_with(' ') && text[at + 1..].starts_with(' ') && !is_bullet() {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}
