//! Splits a response body into its JSON payloads, however the network cut it up.

/// Reads server-sent events and newline-delimited JSON alike.
#[derive(Default)]
pub struct Payloads {
    line: Vec<u8>,
    data: String,
    after_return: bool,
}

impl Payloads {
    /// Gives the payloads that these bytes complete.
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<String> {
        let mut complete = Vec::new();
        let is_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
        for piece in bytes.split_inclusive(is_end) {
            match piece {
                b"\n" if self.after_return => {}
                [text @ .., last] if is_end(last) => {
                    self.line.extend_from_slice(text);
                    complete.extend(self.end_line());
                }
                _ => self.line.extend_from_slice(piece),
            }
            self.after_return = piece.ends_with(b"\r");
        }
        complete
    }

    /// Gives a last payload that no blank line followed.
    pub fn finish(mut self) -> Option<String> {
        self.end_line().or_else(|| self.end_line())
    }

    fn end_line(&mut self) -> Option<String> {
        let bytes = std::mem::take(&mut self.line);
        let line = String::from_utf8_lossy(&bytes);
        let line = line.trim_start_matches('\u{feff}');
        if line.starts_with('{') {
            return Some(line.to_owned());
        }
        if let Some(data) = line.strip_prefix("data:") {
            self.data += if self.data.is_empty() { "" } else { "\n" };
            self.data += data.strip_prefix(' ').unwrap_or(data);
        }
        (line.is_empty() && !self.data.is_empty()).then(|| std::mem::take(&mut self.data))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn payloads_are_the_same_wherever_the_bytes_are_cut() {
        let body =
            ": hello\r\nevent: a\r\ndata: {\"é\":\r\ndata: 1}\r\n\r\ndata:2\n\n{\"line\":3}\ndata: [DONE]".as_bytes();
        for cut in 0..body.len() {
            let mut payloads = Payloads::default();
            let mut seen = payloads.feed(&body[..cut]);
            seen.extend(payloads.feed(&body[cut..]));
            seen.extend(payloads.finish());
            assert_eq!(seen, ["{\"é\":\n1}", "2", "{\"line\":3}", "[DONE]"]);
        }
    }
}

#[cfg(test)]
mod properties {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn any_payloads_come_back_whatever_the_line_ends_and_the_size_of_the_chunks(
            sent in prop::collection::vec("[^\r\n]{1,20}", 0..6),
            end in "\n|\r\n|\r",
            size in 1..40_usize,
        ) {
            let body = String::from_iter(sent.iter().map(|data| format!(": note{end}data: {data}{end}{end}")));
            let mut payloads = Payloads::default();
            let mut seen: Vec<_> = body.as_bytes().chunks(size).flat_map(|chunk| payloads.feed(chunk)).collect();
            seen.extend(payloads.finish());
            prop_assert_eq!(seen, sent);
        }
    }
}
