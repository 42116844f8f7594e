//! What the readers of attached files give: a text or rows, as JSON of a bounded size.

pub mod notes;
pub mod rows;
pub mod text;

pub mod bindings {
    wit_bindgen::generate!({
        path: "../../../host/sandbox/wit/reader.wit",
        pub_export_macro: true,
        default_bindings_module: "document::bindings",
    });
}

pub use bindings::{Document, Guest, export};
