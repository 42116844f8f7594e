//! Ids as types of their own, so that one kind cannot be passed for another. In JSON each is a plain string.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! text_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(String);

        impl $name {
            pub fn new(text: impl Into<String>) -> Self {
                Self(text.into())
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str(&self.0)
            }
        }
    };
}

text_id! {
    /// Unique in a store.
    RunId
}

text_id! {
    /// Unique among one agent's calls in a run. A script's calls are numbered after it: `call_1/3`.
    CallId
}

text_id! {
    /// Unique in a run, such as `a1`.
    ApprovalId
}

text_id! {
    /// Names a stored value by its JSON.
    BlobHash
}

impl CallId {
    /// The script or the delegation that made this call.
    pub fn parent(&self) -> Option<Self> {
        self.0.rsplit_once('/').map(|(parent, _)| Self::new(parent))
    }

    /// A call that this one makes.
    pub fn child(&self, name: impl fmt::Display) -> Self {
        Self(format!("{self}/{name}"))
    }

    /// Whether `other` made this call, itself or through further calls.
    pub fn is_within(&self, other: &Self) -> bool {
        self.0.strip_prefix(&other.0).is_some_and(|rest| rest.starts_with('/'))
    }
}
