//! What the listings of runs, threads and approvals share.

/// How many a listing gives at once, for the `limit` that was asked for.
pub(super) fn page_size(limit: Option<usize>) -> usize {
    limit.unwrap_or(50).clamp(1, 500)
}
