//! WIT's types as JSON Schemas. An error is the reason that a function cannot be a tool.

use serde_json::{Map, Value, json};
use wasmtime::component::Type;

use super::docs::Docs;

/// It keeps a schema within the limit on nesting in JSON.
const MOST_NESTED: usize = 28;

type Described = Result<Value, &'static str>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Arguments,
    Result,
}

pub(super) struct Describer<'a> {
    pub(super) docs: &'a Docs,
    pub(super) direction: Direction,
}

/// Python cannot call a name that has `-` in it.
pub(super) fn json_name(name: &str) -> String {
    name.replace('-', "_")
}

impl Describer<'_> {
    pub(super) fn schema(&self, kind: &Type, depth: usize) -> Described {
        if depth > MOST_NESTED {
            return Err("its types are nested too deep");
        }
        let inner = |kind: &Type| self.schema(kind, depth + 1);
        Ok(match kind {
            Type::Bool => json!({"type": "boolean"}),
            Type::S8 => self.integer(i8::MIN.into(), Some(i8::MAX as u64)),
            Type::U8 => self.integer(0, Some(u8::MAX.into())),
            Type::S16 => self.integer(i16::MIN.into(), Some(i16::MAX as u64)),
            Type::U16 => self.integer(0, Some(u16::MAX.into())),
            // Bounds this wide would only lengthen the prompt. A call still checks them.
            Type::S32 | Type::S64 => json!({"type": "integer"}),
            Type::U32 | Type::U64 => self.integer(0, None),
            Type::Float32 | Type::Float64 => json!({"type": "number"}),
            Type::Char => json!({"type": "string", "minLength": 1, "maxLength": 1}),
            Type::String => json!({"type": "string"}),
            Type::List(list) if list.ty() == Type::U8 => json!({"type": "string", "format": "base64"}),
            Type::List(list) => json!({"type": "array", "items": inner(&list.ty())?}),
            Type::Record(record) => {
                self.object(record.fields().map(|field| (field.name, field.ty)).collect(), depth)?
            }
            Type::Tuple(tuple) => {
                let members = tuple.types().map(|kind| inner(&kind)).collect::<Result<Vec<_>, _>>()?;
                json!({"type": "array", "minItems": members.len(), "maxItems": members.len(), "prefixItems": members})
            }
            Type::Variant(variant) => self.cases(variant.cases().map(|case| (case.name, case.ty)), depth)?,
            Type::Result(result) => self.cases([("ok", result.ok()), ("err", result.err())], depth)?,
            Type::Enum(choices) => words(choices.names()),
            Type::Flags(flags) => json!({"type": "array", "items": words(flags.names())}),
            Type::Option(option) => json!({"anyOf": [inner(&option.ty())?, {"type": "null"}]}),
            Type::Own(_) | Type::Borrow(_) => {
                return Err("it takes or gives a resource, which cannot outlast one call");
            }
            _ => return Err("it takes or gives a stream, a future, a map or a list of fixed length"),
        })
    }

    /// A record, or a function's parameters.
    pub(super) fn object(&self, fields: Vec<(&str, Type)>, depth: usize) -> Described {
        let names = Vec::from_iter(fields.iter().map(|(name, _)| *name));
        let mut properties = Map::new();
        let mut required = Vec::new();
        for (name, kind) in &fields {
            let mut schema = match kind {
                // The gate drops a null that stands for an argument which may be left out.
                Type::Option(option) if self.direction == Direction::Arguments => {
                    self.schema(&option.ty(), depth + 1)?
                }
                _ => {
                    required.push(json_name(name));
                    self.schema(kind, depth + 1)?
                }
            };
            if let Some(said) = self.docs.of_field(&names, name) {
                schema["description"] = said.into();
            }
            properties.insert(json_name(name), schema);
        }
        Ok(json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false}))
    }

    fn cases<'a>(&self, cases: impl IntoIterator<Item = (&'a str, Option<Type>)>, depth: usize) -> Described {
        let mut branches = Vec::new();
        let mut bare = Vec::new();
        for (name, kind) in cases {
            let payload = kind.as_ref().map_or(Ok(json!({"type": "null"})), |kind| self.schema(kind, depth + 1))?;
            bare.extend(kind.is_none().then_some(name));
            let name = json_name(name);
            let properties = json!({&name: payload});
            branches.push(
                json!({"type": "object", "properties": properties, "required": [name], "additionalProperties": false}),
            );
        }
        // A model is apt to give a case that holds nothing as its name alone.
        if self.direction == Direction::Arguments && !bare.is_empty() {
            branches.push(words(bare.into_iter()));
        }
        Ok(json!({"anyOf": branches}))
    }

    fn integer(&self, least: i64, most: Option<u64>) -> Value {
        match (self.direction, most) {
            (Direction::Result, _) => json!({"type": "integer"}),
            (_, Some(most)) => json!({"type": "integer", "minimum": least, "maximum": most}),
            (_, None) => json!({"type": "integer", "minimum": least}),
        }
    }
}

fn words<'a>(names: impl Iterator<Item = &'a str>) -> Value {
    json!({"type": "string", "enum": Vec::from_iter(names.map(json_name))})
}
