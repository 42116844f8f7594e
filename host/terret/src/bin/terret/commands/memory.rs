//! `memory`, which needs the store alone.

use std::path::Path;

use terret::{Error, ErrorKind, History};
use terret_core::unseen::reveal;

use crate::arguments::{Memory, MemoryAction};
use crate::console;
use crate::exit::Exit;
use crate::timeline::{one_line, time};

pub async fn list_or_forget(app: &Path, Memory { action, user, json }: Memory) -> Result<Exit, Error> {
    let history = History::open(app).await?;
    if let Some(MemoryAction::Forget { id }) = action {
        if !history.forget(&user, &id).await? {
            let message =
                format!("{user} has no fact `{id}`\n  list them with `terret memory`, and name a user with --user");
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        console::line(&format!("forgot {id}"));
        return Ok(Exit::Done);
    }
    let facts = history.facts(&user).await?;
    if facts.is_empty() {
        console::progress(&format!("nothing is remembered of {}", reveal(&user)));
    }
    for fact in &facts {
        if json {
            console::json_line(fact);
        } else {
            console::line(&format!("{}  {}  {}", fact.id, time(fact.created_at), one_line(&fact.fact)));
        }
    }
    Ok(Exit::Done)
}
