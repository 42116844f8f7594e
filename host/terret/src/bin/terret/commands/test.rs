//! `test`: an app's cases as a regression suite.

use std::path::Path;

use terret::command::TestCase;
use terret::{Error, ErrorKind, Model};

use super::loading::{builder, load};
use crate::arguments::Test;
use crate::console::{self, BAD, GOOD, inert, styled};
use crate::exit::Exit;

pub async fn cases(app: &Path, arguments: Test) -> Result<Exit, Error> {
    let mut cases = TestCase::all(app)?;
    cases.retain(|case| case.name().contains(&arguments.filter));
    if cases.is_empty() {
        let example = "version = 1\n    request = \"…\"\n    expect.answer_contains = [\"…\"]";
        return Err(Error::new(
            ErrorKind::Usage,
            format!("there is no such test case\n  one is a file such as tests/first.toml:\n    {example}"),
        ));
    }
    let mut failed = 0;
    for case in &cases {
        let shortfalls = run(app, case, &arguments).await.unwrap_or_else(|error| vec![error.to_string()]);
        let mark = if shortfalls.is_empty() { styled(GOOD, "ok    ") } else { styled(BAD, "FAILED") };
        console::styled_line(&format!("{mark} {}", inert(&case.name())));
        shortfalls
            .iter()
            .flat_map(|shortfall| shortfall.lines())
            .for_each(|line| console::line(&format!("       {line}")));
        failed += usize::from(!shortfalls.is_empty());
    }
    console::line(&format!("{} passed, {failed} failed", cases.len() - failed));
    Ok(if failed == 0 { Exit::Done } else { Exit::Failed })
}

/// Each case has a store of its own, so that none sees another's state or the app's.
async fn run(app: &Path, case: &TestCase, arguments: &Test) -> Result<Vec<String>, Error> {
    let agent = load(builder(app)?.temporary_store()).await?;
    let model = match case.recording() {
        Some(file) if arguments.record => agent.model()?.record(file)?,
        Some(file) if !arguments.live => Model::replay(file)?,
        _ => agent.model()?,
    };
    case.run(&agent.with_model(model)).await
}
