//! A call's arguments as WIT's values. The gate has held them to their schema, so few can fail here.

use serde::de::DeserializeOwned;
use serde_json::Value;
use terret_core::envelope::{Failure, code};
use terret_core::file::decode_base64;
use terret_core::text::clip;
use wasmtime::component::{Type, Val};

use super::schema::json_name;

/// `most_bytes` is for all of its `list<u8>` together.
pub(super) fn parameters<'a>(
    kinds: impl Iterator<Item = (&'a str, Type)>,
    arguments: &Value,
    most_bytes: usize,
) -> Result<Vec<Val>, Failure> {
    let mut reader = Reader { most_bytes, bytes: 0 };
    let read = |(name, kind): (&str, Type)| {
        let name = json_name(name);
        let value = reader.value(&arguments[&name], &kind);
        value.map_err(|failure| Failure::new(failure.code, format!("`{name}`: {}", failure.error)))
    };
    kinds.map(read).collect()
}

struct Reader {
    most_bytes: usize,
    bytes: usize,
}

impl Reader {
    fn value(&mut self, json: &Value, kind: &Type) -> Result<Val, Failure> {
        let items = || json.as_array().ok_or_else(|| misfit(json));
        Ok(match kind {
            Type::Bool => Val::Bool(plain(json)?),
            Type::S8 => Val::S8(plain(json)?),
            Type::U8 => Val::U8(plain(json)?),
            Type::S16 => Val::S16(plain(json)?),
            Type::U16 => Val::U16(plain(json)?),
            Type::S32 => Val::S32(plain(json)?),
            Type::U32 => Val::U32(plain(json)?),
            Type::S64 => Val::S64(plain(json)?),
            Type::U64 => Val::U64(plain(json)?),
            Type::Float32 => {
                Val::Float32(Some(plain::<f32>(json)?).filter(|n| n.is_finite()).ok_or_else(|| misfit(json))?)
            }
            Type::Float64 => Val::Float64(plain(json)?),
            Type::Char => Val::Char(plain(json)?),
            Type::String => Val::String(plain(json)?),
            Type::List(list) if list.ty() == Type::U8 => self.binary(json)?,
            Type::List(list) => {
                Val::List(items()?.iter().map(|item| self.value(item, &list.ty())).collect::<Result<_, _>>()?)
            }
            Type::Record(record) => {
                let mut fields = Vec::new();
                for field in record.fields() {
                    fields.push((field.name.into(), self.value(&json[json_name(field.name)], &field.ty)?));
                }
                Val::Record(fields)
            }
            Type::Tuple(tuple) => {
                let members = tuple.types().enumerate().map(|(place, kind)| self.value(&json[place], &kind));
                Val::Tuple(members.collect::<Result<_, _>>()?)
            }
            Type::Variant(variant) => {
                let (name, payload) = self.case(json, variant.cases().map(|case| (case.name, case.ty)))?;
                Val::Variant(name.into(), payload)
            }
            Type::Result(result) => match self.case(json, [("ok", result.ok()), ("err", result.err())])? {
                ("ok", payload) => Val::Result(Ok(payload)),
                (_, payload) => Val::Result(Err(payload)),
            },
            Type::Enum(choices) => Val::Enum(word(json, choices.names())?),
            Type::Flags(flags) => {
                Val::Flags(items()?.iter().map(|item| word(item, flags.names())).collect::<Result<_, _>>()?)
            }
            Type::Option(_) if json.is_null() => Val::Option(None),
            Type::Option(option) => Val::Option(Some(self.value(json, &option.ty())?.into())),
            _ => return Err(misfit(json)),
        })
    }

    fn binary(&mut self, json: &Value) -> Result<Val, Failure> {
        let bytes = decode_base64(json.as_str().ok_or_else(|| misfit(json))?);
        let bytes = bytes.map_err(|_| Failure::new(code::BAD_INPUT, "It is bytes, so it must be in base64."))?;
        self.bytes += bytes.len();
        if self.bytes > self.most_bytes {
            let why = format!("A call may have at most {} MiB of bytes.", self.most_bytes >> 20);
            return Err(Failure::new(code::TOO_LARGE, why));
        }
        Ok(Val::List(bytes.into_iter().map(Val::U8).collect()))
    }

    fn case<'a>(
        &mut self,
        json: &Value,
        cases: impl IntoIterator<Item = (&'a str, Option<Type>)>,
    ) -> Result<(&'a str, Option<Box<Val>>), Failure> {
        let is_given = |name: &str| json.get(json_name(name)).is_some() || *json == json_name(name);
        let (name, kind) = cases.into_iter().find(|(name, _)| is_given(name)).ok_or_else(|| misfit(json))?;
        let payload = kind.map(|kind| self.value(&json[json_name(name)], &kind)).transpose()?;
        Ok((name, payload.map(Box::new)))
    }
}

fn plain<T: DeserializeOwned>(json: &Value) -> Result<T, Failure> {
    T::deserialize(json).map_err(|error| Failure::new(code::BAD_INPUT, format!("{error}.")))
}

fn word<'a>(json: &Value, mut names: impl Iterator<Item = &'a str>) -> Result<String, Failure> {
    names.find(|name| *json == json_name(name)).map(str::to_owned).ok_or_else(|| misfit(json))
}

fn misfit(json: &Value) -> Failure {
    Failure::new(code::BAD_INPUT, format!("{} does not fit its type.", clip(&json.to_string(), 80)))
}
