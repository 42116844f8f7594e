//! Puts a waiting run's approvals and questions to the person at the terminal, or says how to reply later.

use std::io::IsTerminal;

use rustyline::DefaultEditor;
use rustyline::config::{Behavior, Config};
use rustyline::error::ReadlineError;
use terret::{Approval, Decision, Error, Outcome, Question, Run, Status};
use terret_core::people::approvers_in_words;
use terret_core::unseen::{reveal, reveal_in_prose};

use super::follow::{Output, follow};
use super::loading::{RunningApp, refresh};
use crate::console::{self, BOLD, NOTICE, inert, styled};
use crate::timeline;

/// Follows a run, and its resumptions, until it ends or nobody is there to decide.
pub async fn see_through(app: &RunningApp, run: Run, output: Output) -> Result<Outcome, Error> {
    let outcome = follow_with_replies(app, run, output).await?;
    // No server may be there to do it.
    app.agent().send_notifications(&outcome.run).await;
    Ok(outcome)
}

async fn follow_with_replies(app: &RunningApp, mut run: Run, output: Output) -> Result<Outcome, Error> {
    loop {
        let outcome = follow(run, output).await?;
        if outcome.status != Status::Waiting || output == Output::Events {
            return Ok(outcome);
        }
        run = match tokio::task::block_in_place(|| ask(&outcome.approvals, &outcome.questions)) {
            Answers::Cancel => {
                return app
                    .agent()
                    .cancel(&outcome.run)
                    .await
                    .inspect(|ended| console::progress(&timeline::receipt(ended)));
            }
            Answers::Given(decisions) if decisions.is_empty() => {
                console::progress(&how_to_go_on(&outcome));
                return Ok(outcome);
            }
            Answers::Given(decisions) => {
                refresh(&app.live).await;
                app.agent().decide(&outcome.run, decisions)
            }
        };
    }
}

fn how_to_go_on(Outcome { run, approvals, questions, .. }: &Outcome) -> String {
    let mut lines = vec!["to go on:".to_owned()];
    for question in questions {
        let only = if questions.len() > 1 { format!(" --only {}", question.id) } else { String::new() };
        lines.push(format!("terret resume {run} --answer \"…\"{only}"));
    }
    if !approvals.is_empty() || questions.is_empty() {
        lines.push(format!("terret resume {run} --approve"));
        lines.push(format!("terret resume {run} --deny --reason \"…\""));
    }
    lines.join("\n  ")
}

/// For `--approve` with no run named, which may find another run than the user has in mind. A person at a terminal is
/// asked, and there is no result if they leave. Elsewhere the calls are named, and approved.
pub fn confirm(run: &str, approvals: &[Approval], decision: &Decision) -> Option<Vec<Decision>> {
    if !std::io::stdin().is_terminal() {
        for approval in approvals {
            let words = approval.in_words(" ");
            console::progress(&inert(&format!("approving {} of {run}: {words}", approval.id)));
        }
        return Some(approvals.iter().map(|approval| decision.clone().only(&approval.id)).collect());
    }
    console::progress(&format!("{run} waits for:"));
    match tokio::task::block_in_place(|| ask(approvals, &[])) {
        Answers::Given(decisions) if !decisions.is_empty() => Some(decisions),
        _ => None,
    }
}

/// Whether there is a person at the terminal, and they answer yes.
pub fn says_yes(question: &str) -> bool {
    discard_typing();
    let reply = tokio::task::block_in_place(|| editor()?.readline(&format!("{question} [y/N] ")).ok());
    reply.is_some_and(|reply| matches!(reply.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn editor() -> Option<DefaultEditor> {
    let config = Config::builder().behavior(Behavior::PreferTerm).build();
    std::io::stdin().is_terminal().then(|| DefaultEditor::with_config(config).ok()).flatten()
}

/// What was typed before a question was shown is no answer to it.
fn discard_typing() {
    #[cfg(unix)]
    let _ = rustix::termios::tcflush(std::io::stdin(), rustix::termios::QueueSelector::IFlush);
}

enum Answers {
    /// As many as were given before the input ended.
    Given(Vec<Decision>),
    Cancel,
}

fn ask(approvals: &[Approval], questions: &[Question]) -> Answers {
    let Some(mut editor) = editor() else {
        questions.iter().for_each(show_question);
        approvals.iter().for_each(show);
        return Answers::Given(Vec::new());
    };
    let mut decisions = Vec::new();
    for question in questions {
        discard_typing();
        show_question(question);
        match editor.readline("Answer: ") {
            Ok(line) => decisions.push(answer(line.trim(), &question.choices).only(&question.id)),
            Err(ReadlineError::Interrupted) => return Answers::Cancel,
            Err(_) => return Answers::Given(decisions),
        }
    }
    for approval in approvals {
        discard_typing();
        show(approval);
        match editor.readline("Approve? [y, or n and why not] ") {
            Ok(line) => decisions.push(decision(line.trim()).only(&approval.id)),
            Err(ReadlineError::Interrupted) => return Answers::Cancel,
            Err(_) => break,
        }
    }
    Answers::Given(decisions)
}

/// An empty line gives no answer, and a number picks a choice.
fn answer(line: &str, choices: &[String]) -> Decision {
    let picked = line.parse::<usize>().ok().and_then(|number| choices.get(number.checked_sub(1)?));
    match picked.filter(|_| are_numbered(choices)) {
        Some(choice) => Decision::answer(choice),
        None if line.is_empty() => Decision::decline(),
        None => Decision::answer(line),
    }
}

/// Where a choice is a number itself, a number that is typed means that number.
fn are_numbered(choices: &[String]) -> bool {
    choices.iter().all(|choice| choice.trim().parse::<f64>().is_err())
}

fn show_question(question: &Question) {
    let asker = question.agent.as_ref().map(|agent| format!(", from {agent}")).unwrap_or_default();
    let heading = styled(NOTICE.bold(), &format!("question {}{asker}:", question.id));
    console::progress(&format!("{heading} {}", inert(&reveal_in_prose(&question.message))));
    for (number, choice) in (1..).zip(&question.choices) {
        let mark = if are_numbered(&question.choices) { format!("{number}.") } else { "-".into() };
        console::progress(&format!("  {mark} {}", inert(&reveal(choice))));
    }
}

/// Anything but a plain yes denies, and is passed on as the reason.
fn decision(line: &str) -> Decision {
    let (first, rest) = line.split_once([' ', ',']).unwrap_or((line, ""));
    match (first.to_lowercase().as_str(), rest.trim()) {
        ("y" | "yes", "") => Decision::approve(),
        ("n" | "no" | "", "") => Decision::deny(),
        ("n" | "no", reason) => Decision::deny().reason(reason),
        _ => Decision::deny().reason(line),
    }
}

/// The arguments are shown whole, since they are what is approved.
fn show(approval: &Approval) {
    let mut asker = approval.agent.as_ref().map(|agent| format!(", for {agent}")).unwrap_or_default();
    if !approval.approvers.is_empty() {
        asker += &format!(", meant for the role {}", reveal(&approvers_in_words(&approval.approvers)));
    }
    console::progress(&format!(
        "{} {}",
        styled(NOTICE.bold(), &format!("approval {}{asker}:", approval.id)),
        inert(&reveal_in_prose(&approval.message))
    ));
    if let (Some(tool), Some(arguments)) = (&approval.tool, &approval.arguments) {
        console::progress(&format!(
            "  {} {}",
            styled(BOLD, &reveal(tool)),
            inert(&reveal(&format!("{arguments:#}")).replace('\n', "\n  "))
        ));
    }
}
