//! watsonx.ai, and the service that gives its tokens.

use serde_json::json;

use super::{Turn, openai, require};
use crate::{Received, Reply};

pub(super) fn token(request: &Received) -> Reply {
    if request.text.contains("grant_type=urn%3Aibm%3Aparams%3Aoauth%3Agrant-type%3Aapikey")
        && request.text.contains("apikey=good")
    {
        Reply::http(200, json!({"access_token": "iam-token", "expires_in": 3600}))
    } else {
        Reply::http(400, json!({"errorCode": "BXNIM0415E", "errorMessage": "Provided API key could not be found."}))
    }
}

pub(super) fn check(request: &Received) -> Result<(), String> {
    let body = &request.body;
    require(request.header("authorization") == "Bearer iam-token", "an API key is not a token")?;
    require(request.uri.query().is_some_and(|query| query.starts_with("version=20")), "missing version")?;
    require(
        body["model_id"].is_string() && body["project_id"].is_string() != body["space_id"].is_string(),
        "needs model_id, and a project or a space",
    )?;
    require(!body["tool_choice"].is_string(), "tool_choice takes only an object")?;
    openai::check(request)
}

/// It sends no `[DONE]`.
pub(super) fn stream(_: &Received, turn: &Turn<'_>) -> String {
    openai::chunks(turn)
        .iter()
        .zip(1..)
        .map(|(chunk, id)| format!("id: {id}\nevent: message\ndata: {chunk}\n\n"))
        .collect()
}
