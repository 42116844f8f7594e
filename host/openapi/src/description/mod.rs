//! Reads an OpenAPI or Swagger description into a listing.
//!
//! Published descriptions break the specification in many small ways. So this reads untyped JSON, takes what it needs,
//! and leaves out only the operations that it could not call rightly.

mod body;
mod document;
mod names;
mod operation;
mod parameters;
mod schema;
mod swagger;
#[cfg(test)]
mod tests;

use serde_json::Value;
use terret_core::tool::LeftOut;

use crate::credentials::Reserved;
use crate::listing::Listing;
use document::Document;
use operation::Described;

const METHODS: [&str; 9] = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];

/// An error completes a sentence about the file.
pub(crate) fn read(content: &[u8], reserved: &Reserved) -> Result<Listing, String> {
    let document = Document::parse(content)?;
    let mut listing = Listing::default();
    let mut described = Vec::new();
    let paths = document.resolve(&document.root["paths"])?.as_object().into_iter().flatten();
    for (path, item) in paths.filter(|(path, _)| !path.starts_with("x-")) {
        match document.resolve(item) {
            Ok(item) => described.extend(operations_at(path, item, &document)),
            Err(reason) => listing.left_out.push(LeftOut { name: path.clone(), reason }),
        }
    }
    for (described, name) in described.iter().zip(names::assign(&described)) {
        listing.routes.push(described.route());
        match described.read(&name, &document, reserved) {
            Ok(operation) => listing.operations.push(operation),
            Err(reason) => listing.left_out.push(LeftOut { name, reason }),
        }
    }
    Ok(listing)
}

fn operations_at<'a>(path: &'a str, item: &'a Value, document: &'a Document) -> impl Iterator<Item = Described<'a>> {
    let fields = item.as_object().into_iter().flatten();
    let operations =
        fields.filter(|(key, fields)| METHODS.contains(&key.to_lowercase().as_str()) && fields.is_object());
    // A reference that cannot be followed stays, and is the reason when the operation is read.
    operations.map(move |(method, fields)| Described {
        method,
        path,
        item,
        fields: document.resolve(fields).unwrap_or(fields),
    })
}
