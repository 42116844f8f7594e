//! A file's bytes as text.

use std::fs;

use decoding::Decoded;
use terret_sdk::Failure;

use crate::folders;

const MOST_MEBIBYTES: u64 = 8;

pub fn read(path: &str) -> Result<Decoded, Failure> {
    let path = folders::granted(path)?;
    let failure = |error| folders::failure("read", &path, &error);
    let metadata = fs::metadata(&path).map_err(failure)?;
    if metadata.is_dir() {
        return Err(Failure::new("bad_input", format!("`{path}` is a folder. Use list_files to see what is in it.")));
    }
    if metadata.len() > MOST_MEBIBYTES << 20 {
        return Err(Failure::new("too_large", format!("`{path}` is over {MOST_MEBIBYTES} MiB. Split it first.")));
    }
    let bytes = fs::read(&path).map_err(failure)?;
    decoding::decode(bytes).ok_or_else(|| {
        let remedy = "Save it as UTF-8 text, or a workbook as CSV UTF-8";
        let cause = "it holds NUL or other bytes that are not text";
        Failure::new("unreadable", format!("`{path}` cannot be read: {cause}. {remedy}."))
    })
}
