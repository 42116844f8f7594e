//! Events as lines for people.

use bytesize::ByteSize;
use terret::{Envelope, Event, EventKind, FileProblem, Outcome, Passage, Status};
use terret_core::envelope::code;
use terret_core::passage::ids_in;
use terret_core::text::{clip, counted};
use terret_core::tool::RUN_PYTHON;
use terret_core::unseen::reveal;

use crate::console::{BAD, BOLD, DIM, GOOD, NOTICE, inert, styled};

const WIDTH: usize = 160;
const SCRIPT_LINES: usize = 30;

/// The lines that stand for an event. The answer is not among them.
pub fn describe(event: &Event) -> Option<String> {
    // What a script or a specialist does stands under its call.
    let depth = match (&event.kind, &event.within) {
        (EventKind::ToolCall { id, .. } | EventKind::ToolResult { id, .. }, _) => id.matches('/').count(),
        (_, within) => within.as_ref().map_or(0, |id| id.matches('/').count() + 1),
    };
    let margin = "  ".repeat(depth);
    let agent = event.agent.as_ref().map(|agent| styled(DIM, &format!("{agent} ")));
    Some(format!("{margin}{}{}", agent.unwrap_or_default(), lines(&event.kind)?.replace('\n', &format!("\n{margin}"))))
}

fn lines(kind: &EventKind) -> Option<String> {
    Some(match kind {
        EventKind::RunResumed { run, .. } => styled(DIM, &format!("resuming {run}")),
        EventKind::Retry { reason, .. } => styled(NOTICE, &format!("↻ asking again: {}", brief(reason))),
        EventKind::Text { text, .. } => styled(DIM, text.trim()),
        EventKind::Plan { steps, .. } => {
            steps.iter().fold(styled(BOLD, "plan"), |lines, step| format!("{lines}\n  {}", inert(&step.to_string())))
        }
        EventKind::Reflection { subject, verdict, text, .. } => {
            styled(NOTICE, format!("◇ {subject} {verdict} {}", text.replace('\n', " ")).trim_end())
        }
        EventKind::Policy { policy, decision, trigger, score, tool, .. } if decision != "allowed" => {
            let score =
                score.filter(|score| *score < 1.0).map(|score| format!(", score {score:.2}")).unwrap_or_default();
            let call = tool.as_ref().map(|tool| format!(", for a call of {tool}")).unwrap_or_default();
            styled(NOTICE, &brief(&format!("§ {policy}: {decision}{call} ({trigger}{score})")))
        }
        EventKind::ApprovalDecided { id, expired: true, .. } => {
            styled(NOTICE, &format!("§ {id} expired, and is denied"))
        }
        EventKind::ApprovalDecided { id, approved, by, new_arguments, .. } => {
            let decision = if *approved { "approved" } else { "denied" };
            let by = by.as_ref().map(|name| format!(" by {}", reveal(name))).unwrap_or_default();
            let edit = new_arguments.as_ref().map(|new| format!(", with {}", reveal(&new.to_string())));
            styled(NOTICE, &format!("§ {id} {decision}{by}{}", edit.unwrap_or_default()))
        }
        EventKind::QuestionAnswered { id, .. } => styled(NOTICE, &format!("? {id} answered")),
        EventKind::Attachment { name, bytes, variable, .. } => {
            let becomes = variable.as_ref().map(|name| format!(", as the variable {name}")).unwrap_or_default();
            styled(DIM, &format!("attached {} ({}){becomes}", reveal(name), ByteSize(*bytes)))
        }
        EventKind::Compacted { messages, .. } => {
            styled(DIM, &format!("summarised {} to save room", counted(*messages, "message")))
        }
        EventKind::ToolCall { tool, arguments, .. } => {
            let detail = match arguments["code"].as_str().filter(|_| tool == RUN_PYTHON) {
                Some(code) => code.lines().take(SCRIPT_LINES).map(|line| format!("\n  │ {}", brief(line))).collect(),
                None => format!(" {}", brief(&reveal(&arguments.to_string()))),
            };
            format!("→ {}{}", styled(BOLD, &brief(tool)), styled(DIM, &detail))
        }
        EventKind::ToolResult { tool, result, duration_ms, .. } => {
            let (mark, detail) = match result {
                Envelope::Ok(data) => (styled(GOOD, "✓"), styled(DIM, &brief(&data.to_string()))),
                // It ends with the lines to add.
                Envelope::Failed(failure) if failure.code == code::PERMISSION_DENIED => {
                    (styled(BAD, "✗"), styled(BAD, &failure.to_string()))
                }
                Envelope::Failed(failure) => (styled(BAD, "✗"), styled(BAD, &brief(&failure.to_string()))),
            };
            format!("{mark} {} {} {detail}", inert(&brief(tool)), duration(*duration_ms))
        }
        _ => return None,
    })
}

/// Such as `manuals/pump.pdf, page 3`.
pub fn place(passage: &Passage) -> String {
    let collection = passage.collection.as_ref().map(|name| format!("{name}/")).unwrap_or_default();
    let page = passage.page.map(|page| format!("page {page}"));
    let within = page.or(passage.heading.clone()).map(|part| format!(", {part}")).unwrap_or_default();
    one_line(&format!("{collection}{}{within}", passage.file))
}

pub fn file_problem(FileProblem { collection, file, problem, is_indexed, .. }: &FileProblem) -> String {
    let what = if *is_indexed { "was read, with a note" } else { "gave no text" };
    format!("{} {what}: {problem}", one_line(&format!("{collection}/{file}")))
}

/// A line for each source that an answer names. One that no search returned is shown as such.
pub fn sources(outcome: &Outcome) -> Vec<String> {
    let answer = outcome.text();
    let line = |id: &str| match outcome.citations.iter().find(|passage| passage.id == id) {
        Some(passage) => Some(format!("[{id}] {}", inert(&place(passage)))),
        None if answer.contains(&format!("[{id}")) || answer.contains(&format!("{id}]")) => {
            Some(styled(NOTICE, &format!("[{id}] is no source: no search in this thread returned it")))
        }
        None => None,
    };
    ids_in(&answer).into_iter().filter_map(line).collect()
}

/// The files that a run has made, what it cost, and how to find it again.
pub fn receipt(outcome: &Outcome) -> String {
    let Outcome { run, status, usage, .. } = outcome;
    let mut parts = vec![counted(usage.steps, "step"), counted(usage.tool_calls, "call")];
    parts.push(counted(usage.input_tokens.saturating_add(usage.output_tokens), "token"));
    parts.extend(usage.cost.map(|cost| format!("costs {cost}")));
    parts.extend([duration(usage.duration_ms as f64), run.clone()]);
    if *status != Status::Answered {
        parts.insert(0, status.as_str().into());
    }
    let files = outcome.files.iter().map(|file| {
        let (name, size) = (reveal(&file.name), ByteSize(file.bytes));
        format!("file {name} ({size}): terret show {run} --file {} > FILE\n", file.reference)
    });
    styled(DIM, &(String::from_iter(files) + &parts.join(" · ")))
}

/// Whole, with what cannot be seen made visible.
pub fn one_line(text: &str) -> String {
    reveal(text).replace('\n', "\\n")
}

/// One line of limited width.
pub fn brief(text: &str) -> String {
    clip(text, WIDTH).replace('\n', " ")
}

fn duration(millis: f64) -> String {
    match millis {
        ..10.0 => format!("{millis:.1} ms"),
        ..1000.0 => format!("{millis:.0} ms"),
        _ => format!("{:.1} s", millis / 1000.0),
    }
}

/// A time in milliseconds since 1970, to the second and in UTC.
pub fn time(millis: i64) -> String {
    let moment = std::time::UNIX_EPOCH + std::time::Duration::from_millis(millis.unsigned_abs());
    humantime::format_rfc3339_seconds(moment).to_string()
}
