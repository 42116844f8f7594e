//! Tools that live elsewhere.

pub mod mcp;
