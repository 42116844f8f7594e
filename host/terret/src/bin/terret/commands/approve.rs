//! Puts a waiting run's approvals to the person at the terminal, or says how to answer them later.

use std::io::IsTerminal;

use rustyline::config::{Behavior, Config};
use terret::{Agent, Approval, Decision, Error, Outcome, Run, Status};

use super::follow::{Output, follow};
use crate::console::{self, BOLD, NOTICE, inert, styled};

/// Follows a run, and its resumptions, until it ends or nobody is there to decide.
pub async fn see_through(agent: &Agent, mut run: Run, output: Output) -> Result<Outcome, Error> {
    loop {
        let outcome = follow(run, output).await?;
        if outcome.status != Status::Waiting || output == Output::Events {
            return Ok(outcome);
        }
        let Some(decisions) = tokio::task::block_in_place(|| ask(&outcome.approvals)) else {
            let run = &outcome.run;
            console::progress(&format!(
                "to go on:\n  terret resume {run} --approve\n  terret resume {run} --deny --reason \"…\""
            ));
            return Ok(outcome);
        };
        run = agent.decide(&outcome.run, decisions);
    }
}

fn ask(approvals: &[Approval]) -> Option<Vec<Decision>> {
    let config = Config::builder().behavior(Behavior::PreferTerm).build();
    let Some(mut editor) =
        std::io::stdin().is_terminal().then(|| rustyline::DefaultEditor::with_config(config).ok()).flatten()
    else {
        approvals.iter().for_each(show);
        return None;
    };
    let ask_one = |approval: &Approval| {
        show(approval);
        let decision = match editor.readline("Approve? [y/N] ").ok()?.trim().to_lowercase().as_str() {
            "y" | "yes" => Decision::approve(),
            _ => match editor.readline("Why not? (optional) ").ok()?.trim() {
                "" => Decision::deny(),
                reason => Decision::deny().reason(reason),
            },
        };
        Some(decision.only(&approval.id))
    };
    approvals.iter().map(ask_one).collect()
}

/// The arguments are shown whole, since they are what is approved.
fn show(approval: &Approval) {
    console::progress(&format!(
        "{} {}",
        styled(NOTICE.bold(), &format!("approval {}:", approval.id)),
        inert(&approval.message)
    ));
    if let (Some(tool), Some(arguments)) = (&approval.tool, &approval.arguments) {
        console::progress(&format!(
            "  {} {}",
            styled(BOLD, tool),
            inert(&format!("{arguments:#}").replace('\n', "\n  "))
        ));
    }
}
