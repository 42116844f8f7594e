//! Reads a number as people and spreadsheets write it.

/// More than this would be rounded by a spreadsheet, so it is an id.
const MOST_WHOLE_DIGITS: usize = 15;
/// As many as a program prints of a float, with zeros before them.
const MOST_FRACTION_DIGITS: usize = 20;
const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];
const MINUSES: [char; 2] = ['-', '−'];
/// These mark thousands whatever marks decimals.
const GAPS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

#[derive(Clone, Copy)]
pub enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    pub const BOTH: [Self; 2] = [Self::Point, Self::Comma];
}

/// Gives it as JSON, digit for digit.
pub fn parse(cell: &str, mark: DecimalMark) -> Option<String> {
    let (decimal, thousands) = match mark {
        DecimalMark::Point => ('.', ','),
        DecimalMark::Comma => (',', '.'),
    };
    let (is_negative, unsigned) = split_sign(cell);
    let (digits, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let (whole, fraction) = digits.split_once(decimal).map_or((digits, None), |(whole, rest)| (whole, Some(rest)));
    let mut json = String::from(if is_negative { "-" } else { "" });
    match whole {
        "" if fraction.is_some() => json.push('0'),
        _ => json.push_str(&ungrouped(whole, thousands)?),
    }
    if let Some(fraction) = fraction {
        is_digits(fraction, MOST_FRACTION_DIGITS).then_some(())?;
        json.extend([".", fraction]);
    }
    if let Some(power) = exponent.get(1..) {
        let magnitude = power.strip_prefix(['+', '-']);
        // 12E3 is likelier a code than a number.
        let magnitude = magnitude.or(fraction.map(|_| power))?;
        is_digits(magnitude, 2).then_some(())?;
        json.push_str(exponent);
    }
    Some(json)
}

pub fn currency(cell: &str) -> Option<char> {
    cell.chars().find(|letter| CURRENCIES.contains(letter))
}

/// Whether it is negative, and what is left without its sign and currency. Ledgers bracket a loss, or put
/// its minus last.
fn split_sign<'a>(cell: &'a str) -> (bool, &'a str) {
    let bracketed = |text| str::strip_prefix(text, '(')?.strip_suffix(')');
    let negated = |text: &'a str| {
        str::strip_prefix(text, MINUSES).or_else(|| text.strip_suffix(MINUSES)).or_else(|| bracketed(text))
    };
    if let Some(amount) = negated(cell) {
        return (true, without_currency(amount));
    }
    let amount = without_currency(cell);
    negated(amount).map_or((false, amount), |amount| (true, amount))
}

fn without_currency(amount: &str) -> &str {
    amount.strip_prefix(CURRENCIES).or_else(|| amount.strip_suffix(CURRENCIES)).map_or(amount, str::trim)
}

/// The digits of a whole number. They are in no groups, in threes, or in India's twos before a last three.
fn ungrouped(whole: &str, thousands: char) -> Option<String> {
    if whole.starts_with('0') && whole != "0" {
        return None;
    }
    let Some(gap) = whole.chars().find(|letter| *letter == thousands || GAPS.contains(letter)) else {
        return is_digits(whole, MOST_WHOLE_DIGITS).then(|| whole.into());
    };
    let groups: Vec<&str> = whole.split(gap).collect();
    let [first, middle @ .., last] = groups.as_slice() else { return None };
    let is_in = |size| is_digits(first, size) && middle.iter().all(|group| group.len() == size);
    let is_grouped = last.len() == 3 && (is_in(3) || (gap == ',' && is_in(2)));
    Some(groups.concat()).filter(|digits| is_grouped && is_digits(digits, MOST_WHOLE_DIGITS))
}

fn is_digits(text: &str, most: usize) -> bool {
    (1..=most).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
}
