//! Finds the block of Python in a reply.

const LANGUAGES: [&str; 5] = ["python", "py", "python3", "ipython", "tool_code"];

#[derive(Debug, PartialEq)]
pub(super) struct Block<'a> {
    pub(super) code: &'a str,
    /// Where its opening fence begins, and its closing one ends.
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) is_closed: bool,
}

/// Blocks in other languages, and ones that name none, are part of an answer.
pub(super) fn first_block(text: &str) -> Option<Block<'_>> {
    let mut at = 0;
    loop {
        let start = at + text[at..].find("```")?;
        let ticks = text[start..].bytes().take_while(|&byte| byte == b'`').count();
        let (language, body) = text[start + ticks..].split_once('\n')?;
        if language.contains('`') {
            // These ticks only quote something within their line.
            at = text.len() - body.len();
            continue;
        }
        let closing = closing_fence(body, &text[start..start + ticks]);
        let end = closing.map_or(text.len(), |place| text.len() - body.len() + place + ticks);
        if LANGUAGES.contains(&language.trim().to_lowercase().as_str()) {
            let code = body[..closing.unwrap_or(body.len())].trim_end();
            return Some(Block { code, start, end, is_closed: closing.is_some() });
        }
        at = end;
    }
}

/// A fence inside one of the code's own long strings does not close it.
fn closing_fence(body: &str, fence: &str) -> Option<usize> {
    let mut open_quote = None;
    let mut at = 0;
    for line in body.split_inclusive('\n') {
        if open_quote.is_none() && line.trim_start().starts_with(fence) {
            return Some(at + line.len() - line.trim_start().len());
        }
        open_quote = quote_after(line, open_quote);
        if open_quote.is_none() && !line.contains('#') && line.trim_end().ends_with(fence) {
            return Some(at + line.trim_end().len() - fence.len());
        }
        at += line.len();
    }
    None
}

/// The triple quote that is open at the end of a line of Python, given the one that was at its start.
fn quote_after(mut line: &str, mut open: Option<&'static str>) -> Option<&'static str> {
    while let Some(letter) = line.chars().next() {
        let quote = open.or_else(|| ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| line.starts_with(quote)));
        let length = match quote.filter(|quote| line.starts_with(quote)) {
            Some(quote) => {
                open = if open.is_some() { None } else { Some(quote) };
                quote.len()
            }
            None if letter == '#' && open.is_none() => break,
            None if letter == '\\' => line.chars().take(2).map(char::len_utf8).sum(),
            None => letter.len_utf8(),
        };
        line = &line[length..];
    }
    open.filter(|quote| quote.len() == 3)
}

/// Whether the whole reply is a call of `final_answer` that lacks its fence.
pub(super) fn is_bare_answer(text: &str) -> bool {
    text.trim_start().starts_with("final_answer(") && text.trim_end().ends_with(')')
}

/// A fence that nothing in the code can close.
pub(super) fn around(code: &str) -> String {
    let longest = code.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    "`".repeat((longest + 1).max(3))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn code(text: &str) -> Option<&str> {
        first_block(text).map(|block| block.code)
    }

    #[test]
    fn the_first_python_block_is_found_however_it_is_fenced() {
        for reply in [
            "```python\nx = 1\n```",
            "So:\n```Python \r\nx = 1\r\n```\nOutput: 2\n```python\ny\n```",
            "Like ```this```:\n```json\n{}\n```\n````py\nx = 1\n````",
            "```python\nx = 1```",
            "```python\nx = 1",
        ] {
            assert_eq!(code(reply), Some("x = 1"), "{reply}");
        }
    }

    #[test]
    fn other_blocks_are_part_of_an_answer() {
        for reply in ["Use `x`.", "```sh\nls\n```", "```\nplain\n```", "````md\n```python\nx\n```\n````"] {
            assert_eq!(code(reply), None, "{reply}");
        }
    }

    #[test]
    fn a_fence_in_a_string_does_not_end_the_block() {
        let inner = "final_answer('''It's so:\n```python\nprint(\"a\")\n```\n''')  # don't";
        assert_eq!(code(&format!("```python\n{inner}\n```\nDone.")), Some(inner));
    }

    proptest! {
        #[test]
        fn a_block_lies_within_its_reply(reply in r#"(```|`|python|\n|'''|"|\\|#|é| ){0,30}"#) {
            if let Some(block) = first_block(&reply) {
                prop_assert!(reply[block.start..block.end].contains(block.code));
            }
        }
    }
}
