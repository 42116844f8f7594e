//! Shows a run as it happens: the answer on standard output, and progress on standard error.

use std::io::IsTerminal;

use terret::{Error, Event, EventKind, Outcome, Run, Status};

use crate::arguments::Format;
use crate::console::{self, inert};
use crate::markdown::Markdown;
use crate::timeline;

/// What goes to standard output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    Answer,
    /// The answer, with its Markdown rendered where that is a terminal.
    Rendered,
    Events,
    Envelope,
}

impl From<Format> for Output {
    fn from(format: Format) -> Self {
        if format.json { Self::Events } else { Self::Answer }
    }
}

/// Ctrl-C cancels the run, which then still ends in good order.
pub async fn follow(mut run: Run, output: Output) -> Result<Outcome, Error> {
    let mut screen =
        Screen { output, is_live: std::io::stdout().is_terminal(), streamed: String::new(), markdown: None };
    if output == Output::Rendered {
        screen.output = Output::Answer;
        screen.markdown = screen.is_live.then(Markdown::default);
    }
    let mut interrupt = std::pin::pin!(tokio::signal::ctrl_c());
    let mut interrupted = false;
    loop {
        tokio::select! {
            signal = &mut interrupt, if !interrupted => {
                interrupted = true;
                if signal.is_ok() {
                    run.cancel();
                }
            }
            event = run.next_event() => match event {
                Some(event) => screen.show(&event),
                None => return run.outcome().await,
            },
        }
    }
}

struct Screen {
    output: Output,
    /// Text streams only to a terminal: until a reply is whole, nobody knows if it is the answer.
    is_live: bool,
    streamed: String,
    markdown: Option<Markdown>,
}

impl Screen {
    fn show(&mut self, event: &Event) {
        match (self.output, &event.kind) {
            (Output::Events, kind) => {
                console::json_line(event);
                if let EventKind::RunFinished(Outcome { error: Some(error), .. }) = kind {
                    console::error(error);
                }
            }
            (Output::Envelope, EventKind::ToolResult { output, .. }) if !output.is_empty() => {
                console::progress(&inert(output.trim_end()));
            }
            (Output::Envelope, EventKind::RunFinished(outcome)) if !outcome.answer.is_null() => {
                console::json_line(&outcome.answer)
            }
            (Output::Answer, EventKind::TextDelta { text, reasoning: false, .. })
                if self.is_live && event.within.is_none() =>
            {
                self.stream(text);
            }
            (_, EventKind::RunFinished(outcome)) => self.conclude(outcome),
            (Output::Answer, kind) => {
                let Some(line) = timeline::describe(event) else { return };
                if self.end_stream().is_empty() || !matches!(kind, EventKind::Text { .. }) {
                    console::progress(&line);
                }
            }
            _ => {}
        }
    }

    fn conclude(&mut self, outcome: &Outcome) {
        let streamed = self.end_stream();
        let answer = outcome.text();
        if streamed.trim() != answer.trim() && (outcome.status == Status::Answered || !answer.is_empty()) {
            self.stream(if answer.is_empty() { "\n" } else { &answer });
            self.end_stream();
        }
        timeline::sources(outcome).iter().for_each(|line| console::progress(line));
        if let Some(error) = &outcome.error {
            console::error(error);
        }
        console::progress(&timeline::receipt(outcome));
    }

    fn stream(&mut self, text: &str) {
        match &mut self.markdown {
            Some(markdown) => markdown.push(text),
            None => console::out(text),
        }
        self.streamed += text;
    }

    /// Ends the line that text was streaming onto, and gives that text.
    fn end_stream(&mut self) -> String {
        if let Some(markdown) = &mut self.markdown {
            markdown.flush();
        } else if !self.streamed.is_empty() && !self.streamed.ends_with('\n') {
            console::line("");
        }
        std::mem::take(&mut self.streamed)
    }
}
