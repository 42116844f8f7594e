//! Finds the table in delimited text or in a sheet, and tells what in it may mislead.

pub mod cells;
pub mod grid;
pub mod json;
pub mod layout;
pub mod signs;
