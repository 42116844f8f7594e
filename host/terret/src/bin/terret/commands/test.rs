//! `test`: an app's cases as a regression suite.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use quick_junit::{NonSuccessKind, Report, TestCaseStatus, TestSuite};
use terret::command::{Replies, TestCase, write_case};
use terret::{Error, ErrorKind};
use terret_core::text::shown_path;

use super::loading::builder;
use crate::arguments::Test;
use crate::console::{self, BAD, GOOD, inert, styled};
use crate::exit::Exit;

/// One running of a case.
struct Trial {
    shortfalls: Vec<String>,
    took: Duration,
}

pub async fn cases(app: &Path, arguments: Test) -> Result<Exit, Error> {
    if let Some(run) = &arguments.from {
        return from_run(app, run, Some(arguments.filter.as_str()).filter(|name| !name.is_empty())).await;
    }
    let cases = choose(app, &arguments.filter)?;
    let replies = match arguments {
        Test { keep_replies: true, .. } => Replies::Keep,
        Test { record: true, .. } => Replies::Record,
        Test { live: true, .. } => Replies::Live,
        _ => Replies::Recorded,
    };
    let warned = Mutex::default();
    let mut results = Vec::new();
    let mut written = HashSet::new();
    for case in &cases {
        let mut replies = replies;
        let writes = matches!(replies, Replies::Record | Replies::Keep);
        if let Some(shared) = case.recording().filter(|file| writes && !written.insert(file.clone())) {
            let (name, shared) = (case.name(), shown_path(&shared));
            console::warning(&format!("{name} replays {shared}, which another case has just written; give it its own"));
            replies = Replies::Recorded;
        }
        let mut trials = Vec::new();
        for _ in 0..arguments.repeat.get() {
            trials.push(try_once(app, case, replies, &warned).await);
        }
        show(&case.name(), &trials);
        results.push((case.name(), trials));
    }
    let failed = results.iter().filter(|(_, trials)| passes(trials) < trials.len()).count();
    let all = results.iter().map(|(_, trials)| passes(trials)).sum();
    let rate =
        (arguments.repeat.get() > 1).then(|| format!("; in all, {}", rate(all, cases.len() * arguments.repeat.get())));
    console::line(&format!("{} passed, {failed} failed{}", cases.len() - failed, rate.unwrap_or_default()));
    if let Some(file) = &arguments.junit {
        write_junit(file, &results).map_err(|why| usage(format!("cannot write {}: {why}", file.display())))?;
    }
    Ok(if failed == 0 { Exit::Done } else { Exit::Failed })
}

/// The cases that have `filter` in their names. It is an error if there are none.
fn choose(app: &Path, filter: &str) -> Result<Vec<TestCase>, Error> {
    let (chosen, others): (Vec<_>, Vec<_>) =
        TestCase::all(app)?.into_iter().partition(|case| case.name().contains(filter));
    if !chosen.is_empty() {
        return Ok(chosen);
    }
    if others.is_empty() {
        let example = "version = 1\n    request = \"…\"\n    expect.answer_contains = [\"…\"]";
        return Err(usage(format!(
            "this app has no test case\n  one is a file such as tests/first.toml:\n    {example}"
        )));
    }
    let names = Vec::from_iter(others.iter().map(TestCase::name)).join(", ");
    Err(usage(format!("no test case has `{filter}` in its name\n  the cases are: {names}")))
}

async fn try_once(app: &Path, case: &TestCase, replies: Replies, warned: &Mutex<HashSet<String>>) -> Trial {
    let warn_once = |warning: &str| {
        if warned.lock().unwrap_or_else(PoisonError::into_inner).insert(warning.into()) {
            console::warning(warning);
        }
    };
    let start = Instant::now();
    let result = async { case.run(builder(app)?, replies, warn_once).await }.await;
    Trial { shortfalls: result.unwrap_or_else(|error| vec![error.to_string()]), took: start.elapsed() }
}

async fn from_run(app: &Path, run: &str, name: Option<&str>) -> Result<Exit, Error> {
    let path = write_case(app, builder(app)?, run, name).await?;
    console::line(&format!("made {}", shown_path(&path)));
    let name = name.unwrap_or(run);
    console::progress(&inert(&format!(
        "it expects what happened, so next:\n  write there what should have happened, and mend the app\n  \
         terret test --record {name}"
    )));
    Ok(Exit::Done)
}

fn passes(trials: &[Trial]) -> usize {
    trials.iter().filter(|trial| trial.shortfalls.is_empty()).count()
}

fn rate(passes: usize, trials: usize) -> String {
    format!("{passes} of {trials} runs passed ({}%)", passes * 100 / trials)
}

fn show(name: &str, trials: &[Trial]) {
    let mark = if passes(trials) == trials.len() { styled(GOOD, "ok    ") } else { styled(BAD, "FAILED") };
    let rate = if trials.len() > 1 { format!(": {}", rate(passes(trials), trials.len())) } else { String::new() };
    console::styled_line(&format!("{mark} {}{rate}", inert(name)));
    let mut shown = HashSet::new();
    let distinct = trials.iter().flat_map(|trial| &trial.shortfalls).filter(|shortfall| shown.insert(*shortfall));
    distinct.flat_map(|shortfall| shortfall.lines()).for_each(|line| console::line(&format!("       {line}")));
}

/// Each running is a test of its own there, so that a reader of the file can work out the pass rate.
fn write_junit(file: &Path, results: &[(String, Vec<Trial>)]) -> Result<(), Box<dyn std::error::Error>> {
    let mut suite = TestSuite::new("terret");
    for (name, trials) in results {
        for (trial, number) in trials.iter().zip(1..) {
            let mut status = TestCaseStatus::success();
            if let Some(first) = trial.shortfalls.first() {
                status = TestCaseStatus::non_success(NonSuccessKind::Failure);
                status
                    .set_message(first.lines().next().unwrap_or_default())
                    .set_description(trial.shortfalls.join("\n"));
            }
            let name = if trials.len() > 1 { format!("{name} #{number}") } else { name.clone() };
            let mut test = quick_junit::TestCase::new(name, status);
            test.set_classname("terret").set_time(trial.took);
            suite.add_test_case(test);
        }
    }
    let mut report = Report::new("terret");
    report.add_test_suite(suite);
    file.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    Ok(std::fs::write(file, report.to_string()?)?)
}

fn usage(message: String) -> Error {
    Error::new(ErrorKind::Usage, message)
}
