//! Turns the death of a guest into one sentence for the model, with no stack trace in it.

use terret_core::envelope::{Failure, code};
use terret_core::json::JsonError;
use terret_core::text::clip;
use wasmtime::Trap;
use wasmtime_wasi::I32Exit;

use crate::capabilities::Guest;

pub(crate) fn explain(error: &wasmtime::Error, guest: &Guest) -> Failure {
    // Capabilities that stop a guest say why themselves.
    if let Some(failure) = error.downcast_ref::<Failure>() {
        return failure.clone();
    }
    let cause = error.root_cause().to_string();
    if is_too_much_to_copy(error) {
        return JsonError::TooLarge.in_result();
    }
    let printed = guest.output.errors();
    if printed.contains("memory allocation of") {
        return guest.memory.exhausted();
    }
    let how = match (error.downcast_ref::<I32Exit>(), error.downcast_ref::<Trap>()) {
        (Some(I32Exit(status)), _) => format!("exited with status {status}"),
        (_, Some(Trap::StackOverflow)) => "overflowed its stack".into(),
        (_, Some(Trap::MemoryOutOfBounds)) => "overflowed its stack or used memory out of bounds".into(),
        (_, Some(Trap::UnreachableCodeReached)) => "crashed".into(),
        _ => format!("crashed ({})", clip(&cause, 200)),
    };
    match last_words(&printed) {
        Some(words) => Failure::new(code::CRASHED, format!("It {how}: {}", clip(&words, 500))),
        None => Failure::new(code::CRASHED, format!("It {how}.")),
    }
}

/// Wasmtime keeps the type of this error private.
pub(crate) fn is_too_much_to_copy(error: &wasmtime::Error) -> bool {
    error.root_cause().to_string().contains("fuel allocated for hostcalls")
}

/// The message of a Rust panic, or else the last line that is no part of a stack trace.
fn last_words(printed: &str) -> Option<String> {
    let is_trace = |line: &str| ["note: ", "stack backtrace:"].iter().any(|start| line.starts_with(start));
    if let Some((_, report)) = printed.rsplit_once(" panicked at ") {
        let message: Vec<_> = report.lines().skip(1).take_while(|line| !is_trace(line)).collect();
        return Some(message.join("\n").trim().to_owned());
    }
    let is_frame = |line: &str| line.starts_with(char::is_whitespace) || is_trace(line);
    printed.lines().rfind(|line| !line.is_empty() && !is_frame(line)).map(str::to_owned)
}
