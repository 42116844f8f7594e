//! Lays text out as a browser would, and shortens it.

/// Text in which white space has collapsed. What separates two words is written only once the second comes.
#[derive(Default)]
pub(crate) struct Prose {
    text: String,
    breaks: usize,
    space: bool,
    marker: String,
}

impl Prose {
    pub fn words(&mut self, words: &str) {
        for letter in words.chars() {
            if letter.is_whitespace() {
                self.space = true;
            } else {
                self.verbatim(letter.encode_utf8(&mut [0; 4]));
            }
        }
    }

    pub fn verbatim(&mut self, text: &str) {
        if !self.text.is_empty() {
            self.text.push_str(if self.breaks == 0 && self.space { " " } else { &"\n\n"[..self.breaks] });
        }
        self.text.extend([self.marker.as_str(), text]);
        self.marker.clear();
        self.breaks = 0;
        self.space = false;
    }

    pub fn line(&mut self) {
        self.breaks = self.breaks.max(1);
    }

    pub fn paragraph(&mut self) {
        self.breaks = 2;
    }

    /// Sets what goes before the next word, such as a bullet.
    pub fn mark(&mut self, marker: impl Into<String>) {
        self.marker = marker.into();
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// One line of at most `most` characters, and an ellipsis if there was more.
pub fn brief(text: &str, most: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match head(&line, most) {
        head if head.len() < line.len() => format!("{}…", head.trim_end()),
        head => head.to_owned(),
    }
}

/// The first `most` characters, or a few less so as to end between words.
pub fn head(text: &str, most: usize) -> &str {
    let Some((end, _)) = text.char_indices().nth(most) else { return text };
    let gap = text[..end].rfind([' ', '\n']).filter(|gap| *gap > end / 10 * 9);
    &text[..gap.map_or(end, |gap| gap + 1)]
}
