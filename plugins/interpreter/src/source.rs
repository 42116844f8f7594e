//! Prepares a script's text. Models write `async` out of habit, so it is taken out and the calls run in order.

use std::collections::BTreeSet;

use ruff_python_ast::token::{Token, TokenKind};
use ruff_python_parser::{Mode, parse_unchecked};
use ruff_text_size::Ranged;

/// Followed by the name of one of asyncio's functions, this is the name of its stand-in.
pub const ASYNCIO: &str = "__asyncio_";

pub struct Source {
    /// Every statement is still on its own line, for errors.
    pub code: String,
    /// Every name in it, among which are its top-level variables.
    pub names: BTreeSet<String>,
}

pub fn prepare(code: &str) -> Source {
    // Syntax errors are Monty's to report.
    let parsed = parse_unchecked(code, Mode::Module.into());
    let tokens: &[Token] = parsed.tokens();
    let text = |place: usize| tokens.get(place).map_or("", |token| &code[token.range()]);
    let start = |place: usize| tokens.get(place).map_or(code.len(), |token| token.start().to_usize());
    let (mut source, mut copied) = (Source { code: String::new(), names: BTreeSet::new() }, 0);
    let mut aliases = vec!["asyncio"];
    for (place, token) in tokens.iter().enumerate() {
        if start(place) < copied {
            continue;
        }
        let (end, replacement) = match (token.kind(), text(place + 1)) {
            (TokenKind::Async | TokenKind::Await, _) => (start(place + 1), String::new()),
            (TokenKind::Name, ".") if aliases.contains(&text(place)) => (start(place + 2), ASYNCIO.to_owned()),
            (TokenKind::From, "asyncio") => {
                let ends =
                    |token: &Token| matches!(token.kind(), TokenKind::Newline | TokenKind::Semi | TokenKind::Comment);
                let end = start(tokens[place..].iter().position(ends).map_or(tokens.len(), |length| place + length));
                (end, bind_imports(&code[start(place + 3).min(end)..end]))
            }
            (kind, next) => {
                if text(place) == "asyncio" && next == "as" {
                    aliases.push(text(place + 2));
                }
                if kind == TokenKind::Name || kind.is_soft_keyword() {
                    source.names.insert(text(place).to_owned());
                }
                continue;
            }
        };
        source.code += &code[copied..start(place)];
        source.code += &replacement;
        copied = end;
    }
    source.code += &code[copied..];
    source
}

/// From `gather, run as go` to assignments of their stand-ins.
fn bind_imports(list: &str) -> String {
    let bindings = list.trim().trim_matches(['(', ')']).split(',').filter_map(|import| {
        let mut words = import.split_whitespace();
        let name = words.next()?;
        Some(format!("{} = {ASYNCIO}{name}", words.last().unwrap_or(name)))
    });
    bindings.collect::<Vec<_>>().join("; ") + &"\n".repeat(list.matches('\n').count())
}
