//! `policy explain`.

use std::path::Path;

use serde_json::json;
use terret::{Agent, Error, Firing};

use super::input;
use super::loading::{builder, load};
use crate::arguments::Format;
use crate::console::{self, BOLD, DIM, inert, styled};
use crate::exit::Exit;

pub async fn explain(app: &Path, text: Option<String>, format: Format) -> Result<Exit, Error> {
    let agent = load(builder(app)?.temporary_store()).await?;
    if let Some(text) = text {
        return explain_one(&agent, &text, format).await.map(|()| Exit::Done);
    }
    for line in input::lines() {
        let line = line?;
        if !format.json {
            console::line(&format!("> {line}"));
        }
        explain_one(&agent, &line, format).await?;
    }
    Ok(Exit::Done)
}

async fn explain_one(agent: &Agent, text: &str, format: Format) -> Result<(), Error> {
    let (fired, near): (Vec<_>, Vec<_>) = agent.explain(text).await?.into_iter().partition(|firing| firing.fires);
    if format.json {
        console::json_line(&json!({"text": text, "fired": fired, "near": near}));
        return Ok(());
    }
    if fired.is_empty() {
        console::line("no policy fires");
    }
    for Firing { name, kind, trigger, score, fires, borderline, .. } in fired.iter().chain(&near) {
        let score = score.map(|score| format!(", score {score:.2}")).unwrap_or_default();
        let doubt = if *borderline { "; borderline, so outside fast mode the model decides" } else { "" };
        let mark = if *fires { "fires " } else { "nearly" };
        console::styled_line(&format!(
            "{mark} {} ({kind}): {}{}",
            styled(BOLD, name),
            inert(trigger),
            styled(DIM, &(score + doubt))
        ));
    }
    Ok(())
}
