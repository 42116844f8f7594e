//! `approvals` and `store erase`, which need the store alone and so work on a broken app.

use std::path::Path;

use terret::{Agent, Error, ErrorKind, History, ListedApproval, RunQuery};
use terret_core::people::approvers_in_words;
use terret_core::text::counted;
use terret_core::unseen::reveal;

use super::approve::says_yes;
use crate::arguments::Approvals;
use crate::console;
use crate::exit::Exit;
use crate::timeline::{brief, time};

pub async fn approvals(app: &Path, Approvals { decided, since, user, format }: Approvals) -> Result<Exit, Error> {
    let history = History::open(app).await?;
    let mut approvals = match decided {
        true => history.decided_approvals(since.unwrap_or(0)).await?,
        false => history.waiting_approvals().await?,
    };
    approvals.retain(|listed| user.as_ref().is_none_or(|user| *user == listed.user));
    if format.json {
        approvals.iter().for_each(console::json_line);
    } else if approvals.is_empty() {
        console::progress(if decided { "no approval has been decided" } else { "no approval waits" });
    } else if decided {
        show_table(
            ["when", "run", "id", "user", "decision", "by", "reason", "what"],
            approvals.iter().map(decided_row),
        );
    } else {
        show_table(["asked", "run", "id", "user", "approvers", "expires", "what"], approvals.iter().map(waiting_row));
    }
    Ok(Exit::Done)
}

fn waiting_row(listed: &ListedApproval) -> [String; 7] {
    let ListedApproval { run, user, approval, asked_at, .. } = listed.clone();
    let approvers = approvers_in_words(&approval.approvers);
    let [asked, expires] = [asked_at, approval.expires_at].map(|moment| moment.map(time).unwrap_or_default());
    [asked, run, approval.id, user, approvers, expires, subject(listed)]
}

fn decided_row(listed: &ListedApproval) -> [String; 8] {
    let ListedApproval { run, user, approval, ruling, .. } = listed.clone();
    let ruling = ruling.unwrap_or_default();
    let decision = match (ruling.approved, &ruling.new_arguments) {
        _ if ruling.expired => "expired",
        (true, Some(_)) => "edited",
        (true, None) => "approved",
        (false, _) => "denied",
    };
    let via = ruling.via.map(|via| format!(" via {via}")).unwrap_or_default();
    let by = ruling.by.unwrap_or_default() + &via;
    let when = ruling.at.map(time).unwrap_or_default();
    let reason = brief(&ruling.reason.unwrap_or_default());
    [when, run, approval.id, user, decision.into(), by, reason, subject(listed)]
}

/// A call's arguments are shown whole, since they are what is approved.
fn subject(ListedApproval { approval, ruling, .. }: &ListedApproval) -> String {
    let edited = ruling.as_ref().and_then(|ruling| ruling.new_arguments.as_ref());
    match (&approval.tool, edited.or(approval.arguments.as_ref())) {
        (Some(tool), Some(arguments)) => format!("{tool} {arguments}"),
        _ => approval.message.clone(),
    }
}

fn show_table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) {
    let shown = |cell: String| if cell.is_empty() { "-".into() } else { reveal(&cell).to_string() };
    let rows = Vec::from_iter(std::iter::once(header.map(String::from)).chain(rows.map(|row| row.map(shown))));
    let width_of = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths = Vec::from_iter((0..N - 1).map(width_of));
    for row in &rows {
        let padded: String = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        console::line(&(padded + &row[N - 1]));
    }
}

pub async fn erase(app: &Path, user: &str, is_confirmed: bool) -> Result<Exit, Error> {
    let history = History::open(app).await?;
    let name = reveal(user);
    if !is_confirmed {
        let mut query = RunQuery::newest(usize::MAX);
        query.user = Some(user.into());
        let runs = counted(history.find(query).await?.len(), "run");
        if !says_yes(&format!("Erase {name} for good, with {runs} and all else that is stored?")) {
            return Err(Error::new(ErrorKind::Usage, "nothing was erased\n  answer yes in a terminal, or add --yes"));
        }
    }
    let runs = match Agent::load(app).await {
        Ok(agent) => agent.erase(user).await?,
        Err(_) => history.erase(user).await?,
    };
    console::line(&format!("erased {name}, who had {}", counted(runs, "run")));
    Ok(Exit::Done)
}
