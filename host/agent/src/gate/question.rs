//! A call of `ask_user`. The run waits as it does for an approval, and the answer passes the policies on input.

use serde_json::Value;
use terret_core::envelope::{Failure, code};
use terret_core::event::Question;
use terret_core::ids::CallId;
use terret_core::json::{items, to_text};
use terret_core::store::Append;

use super::completion::Completion;
use crate::context::Context;
use crate::halt::Halt;
use crate::policies::admission;
use crate::policies::input::{InputScreening, Rejection};
use crate::record::{Answer, Record};
use crate::values::StoredValue;

pub(super) struct Asking<'a> {
    call: CallId,
    /// As the policies so far have left it.
    answer: Option<Answer>,
    /// How many agents' policies have passed it, from the run's own down to the one that asked.
    agents_passed: usize,
    screening: Option<InputScreening<'a>>,
}

impl<'a> Asking<'a> {
    /// Puts the question, unless an earlier stretch of the run has.
    pub(super) fn start(call: &CallId, arguments: &Value, context: &mut Context<'_, 'a>) -> Self {
        let state = context.state();
        if state.question_of(call).is_none() {
            let mut question = Question::default();
            question.message = to_text(&arguments["question"]);
            question.choices = items(&arguments["choices"]).iter().map(to_text).collect();
            question.agent = state.specialist_name().map(str::to_owned);
            context.append_synced(Record::Questioned { call: call.clone(), question });
        }
        Self { call: call.clone(), answer: None, agents_passed: 0, screening: None }
    }

    pub(super) fn advance(&mut self, context: &mut Context<'_, 'a>) -> Result<Completion, Halt> {
        if self.answer.is_none() {
            let reply = context.state().question_of(&self.call).and_then(|asked| asked.reply.clone());
            let Some(answer) = reply.ok_or(Halt::Waiting)? else {
                let error = "The user gave no answer. Go on without one, or say what you need.";
                return Ok(Err(Failure::new(code::DENIED, error)).into());
            };
            self.answer = Some(answer);
        }
        let id = context.state().full_id(&self.call);
        while let Some(scope) = context.scope.at_depth(self.agents_passed) {
            self.screen(&id, &mut context.in_scope(&scope))?;
            self.agents_passed += 1;
        }
        let Answer { text, enclosures } = self.answer.take().unwrap_or_default();
        // A script may compare the words, so the planner is told apart from them what came with them.
        let is_for_script = self.call.parent().is_some();
        let words = if is_for_script { text } else { enclosures.after(&text) };
        let mut completion = Completion::from(Ok(Value::String(words)));
        if is_for_script && !enclosures.is_empty() {
            completion.changes.enclosed = Some(enclosures.after("This came with my answer."));
        }
        completion.changes.variables =
            enclosures.variables.into_iter().map(|(name, value)| (name, Some(value))).collect();
        completion.changes.attachments = enclosures.attachments;
        Ok(completion)
    }

    /// Puts the answer before one agent's policies. One that they refuse ends the run, as a request would.
    fn screen(&mut self, id: &CallId, context: &mut Context<'_, 'a>) -> Result<(), Halt> {
        let answer = self.answer.get_or_insert_default();
        let screening = match &mut self.screening {
            Some(screening) => screening,
            unstarted => {
                let variables = admission::variables_to_screen(&answer.enclosures.variables, context)?;
                unstarted.insert(InputScreening::of_answer(id.clone(), answer.text.clone(), variables))
            }
        };
        let passed = screening.advance(context)?.map_err(Rejection::into_halt)?;
        self.screening = None;
        if let Some(text) = passed.new_text {
            answer.text = text;
        }
        for (name, value) in passed.new_variables {
            let mut with = Append::default();
            let value = StoredValue::new(value, context.agent().variable_budget(), &mut with.blobs);
            answer.enclosures.variables.insert(name, value);
            // The next agent's policies fetch it from the store.
            context.append_with(Record::Stored, with);
        }
        admission::renew_oversight(context);
        Ok(())
    }
}
