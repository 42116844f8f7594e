//! `doctor`.

use std::path::Path;

use terret::command::{self, Finding, Verdict};
use terret_core::text::counted;

use super::loading::show_progress;
use crate::arguments::Format;
use crate::console::{self, BAD, DIM, GOOD, NOTICE, inert, styled};
use crate::exit::Exit;

const VERDICT_WIDTH: usize = 8;
const SUBJECT_WIDTH: usize = 11;

pub async fn examine(app: &Path, format: Format) -> Exit {
    if !format.json {
        console::progress(&styled(DIM, "each model is given one small task, which a local one can take minutes over"));
    }
    let mut failures = 0;
    let mut report = |finding: Finding| {
        failures += usize::from(finding.verdict == Verdict::Failed);
        if format.json { console::json_line(&finding) } else { show(&finding) }
    };
    command::examine(app, show_progress(), &mut report).await;
    if failures > 0 {
        console::error(&format!("{} failed", counted(failures, "check")));
        return Exit::Failed;
    }
    Exit::Done
}

fn show(Finding { subject, verdict, message }: &Finding) {
    let (style, word) = match verdict {
        Verdict::Ok => (GOOD, "ok"),
        Verdict::Note => (NOTICE, "note"),
        Verdict::Failed => (BAD, "FAILED"),
    };
    let verdict = styled(style, &format!("{word:VERDICT_WIDTH$}"));
    let margin = " ".repeat(VERDICT_WIDTH + SUBJECT_WIDTH);
    let message = inert(message).replace('\n', &format!("\n{margin}"));
    console::styled_line(&format!("{verdict}{subject:SUBJECT_WIDTH$}{message}"));
}
