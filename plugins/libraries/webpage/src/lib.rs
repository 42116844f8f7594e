//! What an HTML page says, whether it was fetched or attached.

pub mod charset;
pub mod html;
pub mod prose;
