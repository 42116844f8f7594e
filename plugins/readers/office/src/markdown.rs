//! Lays out paragraphs and tables as plain Markdown. Either may hold the other, as cells and text boxes do.

use document::text;

const MOST_NESTING: usize = 64;
/// Word allows 63 columns.
const MOST_SPAN: usize = 64;

/// What stands before a paragraph's words.
pub enum Marker {
    None,
    Heading { level: usize, number: Option<String> },
    Item { level: usize, bullet: String },
}

/// What sets words apart from their neighbours. Without it, a struck 50 beside a 40 would read as 5040.
#[derive(Clone, Copy, Default)]
pub struct Lettering {
    pub is_struck: bool,
    pub is_raised: bool,
}

enum Open {
    Paragraph { words: String, boxes: String },
    Table { text: String, row: Vec<String> },
    Cell(String),
}

#[derive(Default)]
pub struct Markdown {
    text: String,
    open: Vec<Open>,
    follows_item: bool,
    /// Of the newest words.
    lettering: Lettering,
    /// The size of all that was written, including what is still open.
    written: usize,
}

impl Markdown {
    pub fn open_paragraph(&mut self) -> Result<(), String> {
        self.push(Open::Paragraph { words: String::new(), boxes: String::new() })
    }

    pub fn words(&mut self, more: &str) -> Result<(), String> {
        self.count(more.len())?;
        if let Some(Open::Paragraph { words, .. }) = self.open.last_mut() {
            words.push_str(more);
        }
        Ok(())
    }

    /// For the words that follow, until the end of their paragraph.
    pub fn set_lettering(&mut self, lettering: Lettering) {
        let before = std::mem::replace(&mut self.lettering, lettering);
        if let Some(Open::Paragraph { words, .. }) = self.open.last_mut() {
            words.push_str(if lettering.is_struck == before.is_struck { "" } else { "~~" });
            words.push_str(if lettering.is_raised && !before.is_raised { "^" } else { "" });
        }
    }

    pub fn close_paragraph(&mut self, marker: Marker) {
        self.set_lettering(Lettering::default());
        let Some(Open::Paragraph { words, boxes }) = self.open.pop() else { return };
        let words = words.trim();
        match marker {
            _ if words.is_empty() => {}
            Marker::None => self.block(words, false),
            Marker::Heading { level, number } => {
                let hashes = "#".repeat(level.clamp(1, 6));
                let number = number.map(|number| number + " ").unwrap_or_default();
                self.block(&format!("{hashes} {number}{}", words.replace('\n', " ")), false);
            }
            Marker::Item { level, bullet } => {
                self.block(&format!("{}{bullet} {words}", "  ".repeat(level.min(8))), true);
            }
        }
        self.block(&boxes, false);
    }

    pub fn open_table(&mut self) -> Result<(), String> {
        self.push(Open::Table { text: String::new(), row: Vec::new() })
    }

    pub fn open_cell(&mut self) -> Result<(), String> {
        self.push(Open::Cell(String::new()))
    }

    /// A cell that spans several columns is followed by empty ones, so that the rest stay under their headers.
    pub fn close_cell(&mut self, span: usize) -> Result<(), String> {
        let Some(Open::Cell(text)) = self.open.pop() else { return Ok(()) };
        let span = span.clamp(1, MOST_SPAN);
        self.count(span * " | ".len())?;
        if let Some(Open::Table { row, .. }) = self.open.last_mut() {
            row.push(text.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|"));
            row.resize(row.len() + span - 1, String::new());
        }
        Ok(())
    }

    pub fn close_row(&mut self) {
        let is_nested = self.open.iter().any(|open| matches!(open, Open::Cell(_)));
        let Some(Open::Table { text, row }) = self.open.last_mut() else { return };
        let row = std::mem::take(row);
        if row.iter().all(String::is_empty) {
            return;
        }
        // Markdown has no table within a table.
        if is_nested {
            text.extend([if text.is_empty() { "" } else { "; " }, &row.join(", ")]);
        } else if text.is_empty() {
            *text = format!("| {} |\n|{}", row.join(" | "), " --- |".repeat(row.len()));
        } else {
            text.extend(["\n| ", &row.join(" | "), " |"]);
        }
    }

    pub fn close_table(&mut self) {
        if let Some(Open::Table { text, .. }) = self.open.pop() {
            self.block(&text, false);
        }
    }

    pub fn finish(self) -> String {
        self.text
    }

    fn block(&mut self, block: &str, is_item: bool) {
        let text = match self.open.last_mut() {
            _ if block.is_empty() => return,
            None => &mut self.text,
            Some(Open::Paragraph { boxes: text, .. } | Open::Table { text, .. } | Open::Cell(text)) => text,
        };
        if !text.is_empty() {
            text.push_str(if is_item && self.follows_item { "\n" } else { "\n\n" });
        }
        text.push_str(block);
        self.follows_item = is_item;
    }

    fn push(&mut self, open: Open) -> Result<(), String> {
        if self.open.len() == MOST_NESTING {
            return Err("its tables or text boxes are nested too deeply. Save it as PDF".into());
        }
        self.open.push(open);
        Ok(())
    }

    fn count(&mut self, bytes: usize) -> Result<(), String> {
        self.written += bytes;
        if self.written > text::MOST_BYTES { Err(text::too_long()) } else { Ok(()) }
    }
}
