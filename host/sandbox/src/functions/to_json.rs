//! WIT's values as JSON. A value's type is needed too, since an empty list does not say whether it is bytes.

use serde_json::{Value, json};
use terret_core::file::encode_base64;
use wasmtime::component::{Type, Val};

use super::schema::json_name;

/// What a case, an option or a function holds, if anything.
pub(super) fn payload(held: Option<Box<Val>>, kind: Option<Type>) -> Value {
    held.zip(kind).map_or(Value::Null, |(held, kind)| value(*held, &kind))
}

fn value(held: Val, kind: &Type) -> Value {
    match (held, kind) {
        (Val::Bool(flag), _) => flag.into(),
        (Val::S8(number), _) => number.into(),
        (Val::U8(number), _) => number.into(),
        (Val::S16(number), _) => number.into(),
        (Val::U16(number), _) => number.into(),
        (Val::S32(number), _) => number.into(),
        (Val::U32(number), _) => number.into(),
        (Val::S64(number), _) => number.into(),
        (Val::U64(number), _) => number.into(),
        // By way of its shortest text, or 0.1 would become 0.10000000149.
        (Val::Float32(number), _) => number.to_string().parse::<f64>().ok().into(),
        (Val::Float64(number), _) => number.into(),
        (Val::Char(letter), _) => letter.to_string().into(),
        (Val::String(text), _) => text.into(),
        (Val::List(items), Type::List(list)) if list.ty() == Type::U8 => {
            let bytes = items.into_iter().filter_map(|item| if let Val::U8(byte) = item { Some(byte) } else { None });
            encode_base64(&Vec::from_iter(bytes)).into()
        }
        (Val::List(items), Type::List(list)) => {
            let kind = list.ty();
            items.into_iter().map(|item| value(item, &kind)).collect()
        }
        (Val::Record(fields), Type::Record(record)) => {
            let typed = fields.into_iter().zip(record.fields());
            typed.map(|((name, held), field)| (json_name(&name), value(held, &field.ty))).collect()
        }
        (Val::Tuple(members), Type::Tuple(tuple)) => {
            members.into_iter().zip(tuple.types()).map(|(held, kind)| value(held, &kind)).collect()
        }
        (Val::Variant(name, held), Type::Variant(variant)) => {
            let kind = variant.cases().find(|case| case.name == name).and_then(|case| case.ty);
            json!({json_name(&name): payload(held, kind)})
        }
        (Val::Result(Ok(held)), Type::Result(result)) => json!({"ok": payload(held, result.ok())}),
        (Val::Result(Err(held)), Type::Result(result)) => json!({"err": payload(held, result.err())}),
        (Val::Enum(name), _) => json_name(&name).into(),
        (Val::Flags(names), _) => names.iter().map(|name| json_name(name)).collect(),
        (Val::Option(held), Type::Option(option)) => payload(held, Some(option.ty())),
        // A function that gives any other type is no tool.
        _ => Value::Null,
    }
}
