//! Between JSON text and Python values, with no third copy in between.

use std::fmt;

use monty_types::{MontyDate, MontyDateTime, MontyObject};
use serde::de::{DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::ser::Error;
use serde::{Deserializer, Serialize, Serializer};

/// The host's limit on nesting.
const DEPTH: usize = 128;

pub fn from_json(json: &str) -> MontyObject {
    let mut reader = serde_json::Deserializer::from_str(json);
    reader.disable_recursion_limit();
    Reader.deserialize(&mut reader).expect("the host sends JSON")
}

/// For a variable, which must read back as what it was.
pub fn to_exact_json(value: &MontyObject) -> Option<String> {
    serde_json::to_string(&Writer { value, exact: true, depth: 0 }).ok()
}

/// For an argument or an answer, where a set may become a list and a date its text.
pub fn to_json(value: &MontyObject) -> Result<String, String> {
    serde_json::to_string(&Writer { value, exact: false, depth: 0 }).map_err(|error| error.to_string())
}

struct Reader;

impl<'de> DeserializeSeed<'de> for Reader {
    type Value = MontyObject;

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<MontyObject, D::Error> {
        reader.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reader {
    type Value = MontyObject;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<MontyObject, E> {
        Ok(MontyObject::None)
    }

    fn visit_bool<E>(self, value: bool) -> Result<MontyObject, E> {
        Ok(MontyObject::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<MontyObject, E> {
        Ok(MontyObject::Int(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<MontyObject, E> {
        Ok(i64::try_from(value).map_or_else(|_| MontyObject::BigInt(value.into()), MontyObject::Int))
    }

    fn visit_f64<E>(self, value: f64) -> Result<MontyObject, E> {
        Ok(MontyObject::Float(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<MontyObject, E> {
        Ok(MontyObject::String(value.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<MontyObject, A::Error> {
        std::iter::from_fn(|| items.next_element_seed(Reader).transpose())
            .collect::<Result<_, _>>()
            .map(MontyObject::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<MontyObject, A::Error> {
        std::iter::from_fn(|| fields.next_entry_seed(Reader, Reader).transpose())
            .collect::<Result<_, _>>()
            .map(MontyObject::Dict)
    }
}

struct Writer<'a> {
    value: &'a MontyObject,
    exact: bool,
    depth: usize,
}

impl Serialize for Writer<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        use MontyObject as Py;

        let inner = |value| Writer { value, exact: self.exact, depth: self.depth + 1 };
        let has_text_key = |(key, _): &(Py, Py)| matches!(key, Py::String(_));
        match (self.value, self.exact) {
            (Py::None, _) => out.serialize_unit(),
            (Py::Bool(value), _) => out.serialize_bool(*value),
            (Py::Int(value), _) => out.serialize_i64(*value),
            (Py::Float(value), _) if value.is_finite() => out.serialize_f64(*value),
            (Py::String(text), _) => out.serialize_str(text),
            (Py::BigInt(value), exact) => match u64::try_from(value) {
                Ok(value) => out.serialize_u64(value),
                // Readers of JSON would round it.
                Err(_) if exact => Err(S::Error::custom("too many digits")),
                Err(_) => out.collect_str(value),
            },
            _ if self.depth >= DEPTH => Err(S::Error::custom(format!("it is nested deeper than {DEPTH} levels"))),
            (Py::List(items) | Py::Tuple(items), _) => out.collect_seq(items.iter().map(inner)),
            (Py::Set(items) | Py::FrozenSet(items) | Py::NamedTuple { values: items, .. }, false) => {
                out.collect_seq(items.iter().map(inner))
            }
            (Py::Dict(fields), exact) if !exact || fields.iter().all(has_text_key) => {
                out.collect_map(fields.iter().map(|(key, value)| (inner(key), inner(value))))
            }
            (Py::Date(MontyDate { year, month, day }), false) => {
                out.collect_str(&format_args!("{year:04}-{month:02}-{day:02}"))
            }
            (Py::DateTime(time), false) => out.serialize_str(&iso_format(time)),
            (Py::Float(value), _) => Err(S::Error::custom(format!("{value} is not a JSON number"))),
            (other, _) => Err(S::Error::custom(format!("a {} is not JSON", other.type_name()))),
        }
    }
}

fn iso_format(time: &MontyDateTime) -> String {
    let MontyDateTime { year, month, day, hour, minute, second, microsecond, offset_seconds, .. } = time;
    let fraction = if *microsecond == 0 { String::new() } else { format!(".{microsecond:06}") };
    let zone = offset_seconds.map_or(String::new(), |offset| {
        format!("{}{:02}:{:02}", if offset < 0 { '-' } else { '+' }, offset.abs() / 3600, offset.abs() / 60 % 60)
    });
    format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{fraction}{zone}")
}
