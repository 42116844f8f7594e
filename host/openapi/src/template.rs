//! How an operation's arguments become a request. It is the same for every version of OpenAPI.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The argument that is the request's body.
pub(crate) const BODY: &str = "body";

#[derive(Serialize, Deserialize)]
pub(crate) struct Template {
    /// Each `name=value` that the description wrote into the path.
    pub(crate) fixed_query: Vec<String>,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) body: Option<Body>,
    pub(crate) accept: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Parameter {
    pub(crate) name: String,
    /// Its own name, unless another argument has that.
    pub(crate) argument: String,
    pub(crate) place: Place,
    pub(crate) encoding: Encoding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Place {
    Path,
    Query,
    Header,
    Cookie,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Encoding {
    pub(crate) style: Style,
    pub(crate) explode: bool,
    /// What stands between the items of a list that is not exploded.
    pub(crate) delimiter: char,
    pub(crate) allows_reserved: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Style {
    /// OpenAPI's `simple` in a path or a header, and `form` anywhere else.
    Plain,
    Label,
    Matrix,
    DeepObject,
    Json,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Body {
    pub(crate) media_type: String,
    pub(crate) kind: BodyKind,
    /// The fields of a form that the description says more of.
    pub(crate) fields: BTreeMap<String, Field>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum BodyKind {
    Json,
    Form,
    Multipart,
    /// Text or a file, which is sent as it is.
    Raw,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Field {
    pub(crate) encoding: Option<Encoding>,
    pub(crate) media_type: Option<String>,
    pub(crate) is_file: bool,
}
