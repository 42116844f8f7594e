//! What is found wrong while an app is loaded.

use crate::Problem;

/// What loading has found wrong so far.
#[derive(Default)]
pub(crate) struct Findings {
    /// With any of these, the app does not start.
    pub(crate) fatal: Vec<Problem>,
    pub(crate) others: Vec<Problem>,
    /// Doubts, which only `check` gives.
    pub(crate) notes: Vec<Problem>,
}
