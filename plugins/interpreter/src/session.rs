//! Runs one script, from each pause to the next.

use std::collections::{BTreeSet, HashMap};
use std::mem::take;

use monty::{MontyRepl, ReplFunctionCall, ReplProgress, ReplStartError};
use monty_types::{CompileOptions, MontyObject, PrintWriter, ResourceTracker};

use crate::calls::{self, Meaning};
use crate::convert::{from_json, to_exact_json};
use crate::{Finish, Json, Script, Step, Tool, errors, source};

/// Within the host's limit on a result, even once it is escaped.
const PRINTED_BYTES: usize = 8 << 20;
/// The host's limit on a variable.
const VARIABLE_BYTES: usize = 16 << 20;

type Progress = Result<ReplProgress, Box<ReplStartError>>;

pub struct Session {
    tools: Vec<Tool>,
    now: i64,
    names: BTreeSet<String>,
    given: HashMap<String, Json>,
    printed: String,
    /// The call that waits for the host, and whether it wants a list of envelopes.
    paused: Option<(ReplFunctionCall, bool)>,
}

impl Session {
    pub fn start(Script { code, tools, variables, now }: Script) -> Result<(Self, Step), String> {
        let source = source::prepare(&code, |name| tools.iter().any(|tool| tool.name == name))?;
        let mut repl = MontyRepl::new("script.py", ResourceTracker::default(), CompileOptions::default());
        if code.contains("next") {
            let _ = repl.feed_run(source::LENIENT_NEXT, Vec::new(), PrintWriter::Disabled);
        }
        // One at a time, so that only one is ever in memory twice.
        for (name, json) in &variables {
            let _ = repl.feed_run("None", vec![(name.clone(), from_json(json))], PrintWriter::Disabled);
        }
        let functions = tools.iter().map(|tool| (tool.name.clone(), calls::function(&tool.name))).collect();
        let given = variables.into_iter().collect();
        let mut session = Self { tools, now, names: source.names, given, printed: String::new(), paused: None };
        let progress = repl.feed_start(&source.code, functions, session.printer());
        let step = session.advance(progress);
        Ok((session, step))
    }

    pub fn resume(&mut self, envelopes: Vec<Json>) -> Step {
        let (call, wants_list) = self.paused.take().expect("the host resumes only a paused script");
        let mut envelopes: Vec<_> = envelopes.into_iter().map(|json| from_json(&json)).collect();
        let value = if wants_list { MontyObject::List(envelopes) } else { envelopes.swap_remove(0) };
        let progress = call.resume(value, self.printer());
        self.advance(progress)
    }

    fn printer(&mut self) -> PrintWriter<'_> {
        PrintWriter::CollectString(&mut self.printed, Some(PRINTED_BYTES))
    }

    fn advance(&mut self, mut progress: Progress) -> Step {
        loop {
            progress = match progress {
                Err(failure) => return Step::Raised(errors::describe(&failure.error, &self.printed)),
                Ok(ReplProgress::Complete { repl, value }) => {
                    // As at a prompt, which is how models often write.
                    if self.printed.is_empty() && value != MontyObject::None {
                        self.printed = value.to_string();
                    }
                    return self.finish(repl, None);
                }
                Ok(ReplProgress::NameLookup(lookup)) => {
                    let value = calls::look_up(&lookup.name);
                    lookup.resume(value.into(), self.printer())
                }
                Ok(ReplProgress::OsCall(call)) => {
                    let result = calls::system(&call.function_call, self.now);
                    call.resume(result, self.printer())
                }
                Ok(ReplProgress::ResolveFutures(_)) => return Step::Raised("There is nothing to await here.".into()),
                Ok(ReplProgress::FunctionCall(mut call)) => {
                    match calls::interpret(
                        &call.function_name,
                        take(&mut call.args),
                        take(&mut call.kwargs),
                        &self.tools,
                    ) {
                        Ok(Meaning::One(tool, arguments)) => return self.pause(call, false, vec![(tool, arguments)]),
                        Ok(Meaning::Many(calls)) => return self.pause(call, true, calls),
                        Ok(Meaning::Answer(json)) => return self.finish(call.into_repl(), Some(json)),
                        Ok(Meaning::Settled(result)) => call.resume(result, self.printer()),
                        Err(exception) => call.resume(exception, self.printer()),
                    }
                }
            };
        }
    }

    fn pause(&mut self, call: ReplFunctionCall, wants_list: bool, calls: Vec<(String, Json)>) -> Step {
        self.paused = Some((call, wants_list));
        Step::Calls(calls)
    }

    fn finish(&mut self, mut repl: MontyRepl, answer: Option<Json>) -> Step {
        let mut variables = Vec::new();
        for name in take(&mut self.names) {
            let Ok(value) = repl.feed_run(&name, Vec::new(), PrintWriter::Disabled) else { continue };
            let mut json = to_exact_json(&value);
            if json.take_if(|json| json.len() > VARIABLE_BYTES).is_some() {
                self.printed += &format!("\n(`{name}` is larger than 16 MiB, so it was not kept.)");
            }
            if json != self.given.remove(&name) {
                variables.push((name, json));
            }
        }
        // Freeing every object one by one would only spend the script's time.
        std::mem::forget(repl);
        Step::Finished(Finish { printed: take(&mut self.printed), variables, answer })
    }
}
