//! Images as the formats write them. Their base64 is large, so it is borrowed until the body is written.

use std::borrow::Cow;
use std::fmt;

use serde::{Serialize, Serializer};

#[derive(Clone, Copy)]
pub(super) struct Image<'a> {
    pub(super) media_type: &'a str,
    pub(super) base64: &'a str,
}

/// A `data:` address.
pub(super) struct DataUrl<'a>(pub(super) Image<'a>);

impl fmt::Display for DataUrl<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "data:{};base64,{}", self.0.media_type, self.0.base64)
    }
}

impl Serialize for DataUrl<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A user's turn in OpenAI's formats. Many servers take a list of parts only from models that have vision.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Content<'a, Part> {
    Text(Cow<'a, str>),
    Parts(Vec<Part>),
}
