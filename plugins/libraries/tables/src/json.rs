//! Guards JSON against what parsing it would lose.

use std::collections::HashSet;

/// Parsing keeps only the last of a repeated key, and rounds long numbers. This takes valid JSON, refuses the first,
/// and quotes the second.
pub fn without_loss(text: &str, notes: &mut Vec<String>) -> Result<String, String> {
    let mut kept = String::with_capacity(text.len());
    let mut rest = text;
    let mut objects: Vec<HashSet<&str>> = Vec::new();
    let mut first_long = None;
    while let Some(first) = rest.chars().next() {
        let is_number = first == '-' || first.is_ascii_digit();
        let length = match first {
            '"' => string_length(rest),
            _ if is_number => rest.find(|next| !"0123456789+-.eE".contains(next)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        let is_key = first == '"' && rest.trim_start().starts_with(':');
        if is_key && objects.last_mut().is_some_and(|keys| !keys.insert(token)) {
            return Err(format!("an object has the key {token} twice, on line {}", kept.matches('\n').count() + 1));
        }
        match first {
            '{' => objects.push(HashSet::new()),
            '}' => drop(objects.pop()),
            _ => {}
        }
        if is_number && would_round(token) {
            first_long.get_or_insert(token);
            kept.extend(["\"", token, "\""]);
        } else {
            kept.push_str(token);
        }
    }
    notes
        .extend(first_long.map(|long| format!("Numbers too long to hold exactly, such as {long}, are given as text.")));
    Ok(kept)
}

fn string_length(text: &str) -> usize {
    let mut is_escaped = false;
    let closes = |byte| {
        let closes = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        closes
    };
    text.bytes().skip(1).position(closes).map_or(text.len(), |position| position + 2)
}

fn would_round(number: &str) -> bool {
    let digits = |number: &str| {
        let digits: String = number.chars().take_while(|next| !"eE".contains(*next)).collect();
        digits.replace(['-', '.'], "").trim_matches('0').to_owned()
    };
    number.parse::<i64>().is_err()
        && number.parse::<f64>().is_ok_and(|nearest| digits(&format!("{nearest:e}")) != digits(number))
}
