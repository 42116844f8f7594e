//! `chat`: each line is a request in one thread.

use std::io::IsTerminal;
use std::path::Path;

use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use terret::{Error, ErrorKind, Request};

use super::approve::see_through;
use super::follow::Output;
use super::loading::{RunningApp, refresh};
use super::run::in_setting;
use crate::arguments::{Setting, Thread};
use crate::console::{self, DIM, styled};
use crate::exit::Exit;

pub async fn converse(app: &Path, mut setting: Setting) -> Result<Exit, Error> {
    let running = RunningApp::load(app, None).await?;
    running.agent().model()?;
    let unreadable = |error| Error::new(ErrorKind::Usage, format!("cannot read standard input: {error}"));
    let mut editor = DefaultEditor::new().map_err(unreadable)?;
    let is_typed = std::io::stdin().is_terminal();
    let history = app.join(".terret/state/chat-history");
    if is_typed {
        // There is none at first, and a chat works without one.
        let _ = editor.load_history(&history);
        console::progress(&styled(
            DIM,
            "Ctrl-C stops an answer, /attach FILE adds a file, /new begins another thread, and Ctrl-D leaves.",
        ));
    }
    let mut exit = Exit::Done;
    loop {
        let line = match tokio::task::block_in_place(|| editor.readline(if is_typed { "› " } else { "" })) {
            Err(ReadlineError::Eof) => return Ok(if is_typed { Exit::Done } else { exit }),
            Err(ReadlineError::Interrupted) => continue,
            line => line.map_err(unreadable)?,
        };
        match line.trim() {
            "" => {}
            "/exit" | "/quit" => return Ok(Exit::Done),
            "/new" => setting.thread = Thread { id: None, latest: false },
            text if let Some(file) = text.strip_prefix("/attach ") => setting.attachments.push(file.trim().into()),
            text => {
                if is_typed {
                    let _ = editor.add_history_entry(text).and_then(|_| editor.append_history(&history));
                }
                refresh(&running.live).await;
                let agent = running.agent();
                let turn = async {
                    let request = in_setting(Request::new(text), &agent, &setting).await?;
                    see_through(&running, agent.start(request), Output::Rendered).await
                };
                let outcome = turn.await;
                let had_files = !std::mem::take(&mut setting.attachments).is_empty();
                let outcome = match outcome {
                    // A file that cannot be read is no reason to end a conversation.
                    Err(error) if had_files && is_typed => {
                        console::error(&error.to_string());
                        continue;
                    }
                    outcome => outcome?,
                };
                setting.variables.clear();
                setting.thread = Thread { id: Some(outcome.thread), latest: false };
                exit = outcome.status.into();
                // The next line is the answer to a lone question.
                if exit == Exit::Waiting && (outcome.questions.len() != 1 || !outcome.approvals.is_empty()) {
                    return Ok(exit);
                }
            }
        }
    }
}
