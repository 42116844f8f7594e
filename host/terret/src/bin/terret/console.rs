//! The two output streams. Text from models, tools and users never reaches a terminal as control codes.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::stream::RawStream;
use anstyle::{AnsiColor, Style};
use serde::Serialize;
use terret::Problem;

pub const DIM: Style = Style::new().dimmed();
pub const BOLD: Style = Style::new().bold();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const NOTICE: Style = AnsiColor::Yellow.on_default();

static LOST_OUTPUT: AtomicBool = AtomicBool::new(false);

static LOGS_INSTEAD: AtomicBool = AtomicBool::new(false);

/// Makes all that would go to standard error a record of the log, for a program to read.
pub fn log_instead(is_so: bool) {
    LOGS_INSTEAD.store(is_so, Ordering::Relaxed);
}

fn logs() -> bool {
    LOGS_INSTEAD.load(Ordering::Relaxed) && tracing::dispatcher::has_been_set()
}

/// Shows control characters, and those that reorder text, as escapes.
pub fn inert(text: &str) -> Cow<'_, str> {
    let is_active = |letter: char| {
        (letter.is_control() && !matches!(letter, '\n' | '\t'))
            || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_active) {
        return text.into();
    }
    let shown = |letter: char| if is_active(letter) { format!("\\u{:04x}", letter as u32) } else { letter.into() };
    text.replace("\r\n", "\n").chars().map(shown).collect::<String>().into()
}

/// Writes to standard output: exactly to a pipe or a file, and made inert to a terminal.
pub fn out(text: &str) {
    let stdout = io::stdout();
    write_out(&if stdout.is_terminal() { inert(text) } else { text.into() });
}

/// Writes a line that was built with [`styled`] or [`inert`] to standard output.
pub fn styled_line(line: &str) {
    styled_text(&format!("{line}\n"));
}

pub fn styled_text(text: &str) {
    write_out(&as_shown(text, &io::stdout()));
}

/// Without its styles, unless the stream shows them.
fn as_shown<'a>(text: &'a str, stream: &impl RawStream) -> Cow<'a, str> {
    if shows_styles(stream) { text.into() } else { anstream::adapter::strip_str(text).to_string().into() }
}

fn shows_styles(stream: &impl RawStream) -> bool {
    anstream::AutoStream::choice(stream) != anstream::ColorChoice::Never
}

pub fn has_styles() -> bool {
    shows_styles(&io::stdout())
}

fn write_out(text: &str) {
    bytes(text.as_bytes());
}

/// Writes to standard output exactly, so the caller must know that it is no terminal.
pub fn bytes(content: &[u8]) {
    let mut stdout = io::stdout().lock();
    if let Err(fault) = stdout.write_all(content).and_then(|()| stdout.flush()) {
        // A reader such as `head` that has had enough is no fault, and the run is still recorded.
        if fault.kind() != io::ErrorKind::BrokenPipe && !LOST_OUTPUT.swap(true, Ordering::Relaxed) {
            error(&format!("cannot write to standard output: {fault}"));
        }
    }
}

pub fn line(text: &str) {
    out(&format!("{text}\n"));
}

pub fn json_line(value: &impl Serialize) {
    line(&serde_json::to_string(value).unwrap_or_default());
}

pub fn lost_output() -> bool {
    LOST_OUTPUT.load(Ordering::Relaxed)
}

/// Untrusted text in a style.
pub fn styled(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", inert(text))
}

/// Writes a line that was built with [`styled`] or [`inert`] to standard error.
pub fn progress(line: &str) {
    if logs() {
        return tracing::info!("{}", anstream::adapter::strip_str(line));
    }
    // In one write, so that no other line can cut into it.
    let _ = anstream::stderr().write_all(as_shown(&format!("{line}\n"), &io::stderr()).as_bytes());
}

pub fn error(message: &str) {
    if logs() {
        return tracing::error!("{message}");
    }
    progress(&format!("{}: {}", styled(BAD.bold(), "error"), inert(message)));
}

pub fn warning(message: &str) {
    if logs() {
        return tracing::warn!("{message}");
    }
    progress(&format!("{}: {}", styled(NOTICE.bold(), "warning"), inert(message)));
}

pub fn report(problem: &Problem) {
    if problem.is_error { error(&problem.message) } else { warning(&problem.message) }
}
