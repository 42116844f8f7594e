//! `/v1/users`.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use terret_core::people::ADMIN;

use crate::error::Refusal;
use crate::state::{Server, User};

pub(super) async fn erase(
    User(person): User,
    State(server): State<Arc<Server>>,
    Path(user): Path<String>,
) -> Result<StatusCode, Refusal> {
    if !person.has_role(ADMIN) {
        return Err(Refusal::forbidden("only the role `admin` may erase a user"));
    }
    let runs = &server.runs;
    server.history().erase(&user, |run| async move { runs.cancel(&run).await }).await?;
    tracing::info!(by = person.name, user, "a user was erased");
    Ok(StatusCode::NO_CONTENT)
}
