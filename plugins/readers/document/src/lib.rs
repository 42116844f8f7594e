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

// Why a file cannot be read, whatever its format.
pub const EMPTY: &str = "it is empty. Check that it was saved, and attach it again";
pub const LOCKED: &str = "it is locked with a password. Save a copy without the password, and attach that";
