//! The host's own limits, which come from the process's variables and never from an app.

use bytesize::ByteSize;

/// Bytes, if the variable is set.
pub(crate) fn size_from_env(name: &str) -> Result<Option<u64>, String> {
    let Some(text) = std::env::var(name).ok().filter(|text| !text.is_empty()) else { return Ok(None) };
    match text.trim().parse::<ByteSize>() {
        Ok(size) if size.as_u64() >= 1 << 20 => Ok(Some(size.as_u64())),
        _ => Err(format!("{name} is {text:?}, which is not a size of at least 1 MiB; write it like 512MiB")),
    }
}
