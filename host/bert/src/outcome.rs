//! Errors here come from several libraries, and the caller only shows them.

pub type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;
