//! Renders Markdown that arrives in pieces.

use termimad::MadSkin;

use crate::console::{self, inert};

/// A line is shown once it is whole. Tables and code wait for their end, which decides their widths.
#[derive(Default)]
pub struct Markdown {
    skin: MadSkin,
    waiting: String,
}

impl Markdown {
    pub fn push(&mut self, text: &str) {
        self.waiting += text;
        let (mut ready, mut seen, mut in_code) = (0, 0, false);
        for line in self.waiting.split_inclusive('\n').filter(|line| line.ends_with('\n')) {
            seen += line.len();
            in_code ^= line.trim_start().starts_with("```");
            if !in_code && !line.trim_start().starts_with('|') {
                ready = seen;
            }
        }
        self.show(ready);
    }

    pub fn flush(&mut self) {
        self.show(self.waiting.len());
    }

    fn show(&mut self, length: usize) {
        let text: String = self.waiting.drain(..length).collect();
        if !text.is_empty() {
            let rendered = self.skin.term_text(&inert(&text)).to_string();
            console::styled_line(rendered.strip_suffix('\n').unwrap_or(&rendered));
        }
    }
}
