//! What `#[tool]` expands to.

use std::io::{self, Write};
use std::marker::PhantomData;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Failure;

/// The host's limit. Stopping here names the cause, where going on might run out of memory first.
const RESULT_BYTES: usize = 16 << 20;

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub hints: &'static [&'static str],
    /// Tools are listed in the order of the source.
    pub place: (&'static str, u32),
    pub input_schema: fn() -> String,
    pub output_schema: fn() -> Option<String>,
    pub call: fn(&str) -> Result<String, Failure>,
}

inventory::collect!(Tool);

pub fn call<A: DeserializeOwned, T: Serialize>(
    json: &str,
    tool: impl FnOnce(A) -> Result<T, Failure>,
) -> Result<String, Failure> {
    let arguments = serde_json::from_str(json).map_err(|error| Failure::new("bad_input", error.to_string()))?;
    let mut result = Bounded(Vec::new());
    match serde_json::to_writer(&mut result, &tool(arguments)?) {
        Ok(()) => Ok(String::from_utf8(result.0)?),
        Err(error) if error.is_io() => {
            Err(Failure::new("too_large", "The tool's result is larger than the limit of 16 MiB."))
        }
        Err(error) => Err(Failure::new("bad_output", error.to_string())),
    }
}

struct Bounded(Vec<u8>);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > RESULT_BYTES {
            Err(io::ErrorKind::FileTooLarge.into())
        } else {
            self.0.write(bytes)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn input_schema<T: JsonSchema>() -> String {
    schema::<T>(SchemaSettings::draft2020_12().for_deserialize())
}

/// Flat and spare, since a model reads it with every request.
fn schema<T: JsonSchema>(mut settings: SchemaSettings) -> String {
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let spare = RecursiveTransform(|schema: &mut Schema| {
        let is_rust_type =
            |format: &str| ["int", "uint", "float", "double"].iter().any(|start| format.starts_with(start));
        if schema.get("format").and_then(|format| format.as_str()).is_some_and(is_rust_type) {
            schema.remove("format");
        }
    });
    let mut schema = settings.with_transform(spare).into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.as_value().to_string()
}

/// A result needs no schema. Method lookup picks `Described` where `T` has one, and else `Undescribed`.
pub struct Output<T>(pub PhantomData<T>);

pub trait Described {
    fn schema(&self) -> Option<String>;
}

impl<T: JsonSchema> Described for Output<T> {
    fn schema(&self) -> Option<String> {
        Some(schema::<T>(SchemaSettings::draft2020_12().for_serialize()))
    }
}

pub trait Undescribed {
    fn schema(&self) -> Option<String> {
        None
    }
}

impl<T> Undescribed for &Output<T> {}
