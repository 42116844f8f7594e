//! Exceptions, short enough for a prompt.

use monty_types::{ExcType, MontyException};

const MODULES: &str =
    "base64, binascii, collections, dataclasses, datetime, functools, itertools, json, math, re, typing, unicodedata";

pub fn type_error(message: impl Into<String>) -> MontyException {
    MontyException::new(ExcType::TypeError, Some(message.into()))
}

/// The exception with its line, and the end of what was printed before it.
pub fn describe(error: &MontyException, printed: &str) -> String {
    let summary = error.summary();
    let mut text = summary[..summary.floor_char_boundary(500)].to_owned();
    if let Some(frame) = error.traceback().last() {
        text = format!("line {}: {text}", frame.start.line);
    }
    if error.exc_type() == ExcType::ModuleNotFoundError {
        text += &format!(". The modules are: {MODULES}.");
    }
    if !printed.is_empty() {
        text += &format!(
            "\nIt had printed:\n{}",
            printed[printed.ceil_char_boundary(printed.len().saturating_sub(500))..].trim_end()
        );
    }
    text
}
