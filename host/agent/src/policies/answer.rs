//! Puts an answer before its formatter and custom policies, and gives what is left of it.

use serde_json::{Value, json};
use terret_core::event::Status;
use terret_core::json::{self, to_text};
use terret_core::model::{Message, Purpose};
use terret_core::policy::{Format, Policy, Rule, Stage, Texts};

use super::Subject;
use crate::driver::{Halt, Run, keep};
use crate::journal::record::{Ending, Record};
use crate::tools::faults;
use crate::values::Kept;

const FORMAT_ATTEMPTS: usize = 3;

impl Run<'_> {
    pub(crate) async fn release(&self, answer: Kept) -> Result<Ending, Halt> {
        let answered = |answer| Ending { answer: Some(answer), ..Ending::of(Status::Answered) };
        if !self.journal.state().await.screening.hides_text {
            return Ok(answered(answer));
        }
        let draft = match answer.load(&*self.journal.store).await? {
            Value::String(text) => json!({"text": text}),
            value => json!({"text": value.to_string(), "value": value}),
        };
        let policies = self.policies_for_answer(&to_text(&draft["text"])).await?;
        let subject = Subject { stage: Stage::Answer, call: None, tool: None };
        let screened = self.screen(&subject, draft.clone(), &policies).await?;
        if let Some(reason) = self.settle(&subject, &screened).await? {
            return Err(Halt::block(reason));
        }
        let Some(value) = screened.value.get("value").cloned() else {
            return Ok(answered(if screened.value == draft {
                answer
            } else {
                Kept::whole(screened.value["text"].clone())
            }));
        };
        // The verdict's record holds the whole subject, so the value needs storing on its own.
        let (value, with) = keep(value);
        self.journal.append_with(Record::Stored, with).await?;
        Ok(answered(value))
    }

    /// The custom policies, and the first formatter.
    async fn policies_for_answer(&self, answer: &str) -> Result<Vec<&Policy>, Halt> {
        let (request, earlier, is_tested) = {
            let state = self.journal.state().await;
            (state.request.clone(), state.conversation.spoken(), state.screening.has_tested_answer)
        };
        if !is_tested {
            let mut matches = self
                .harness
                .policies
                .triggers
                .test(Texts { request: &request, earlier: &earlier, answer: Some(answer) })
                .await;
            self.settle_doubts(&mut matches).await?;
            self.record_matches(&matches, Stage::Answer).await?;
        }
        let (state, mut has_formatter) = (self.journal.state().await, false);
        let bound = self.harness.policies.all.iter().filter(|policy| state.is_bound_by(policy));
        let asked = bound.filter(|policy| match &policy.rule {
            Rule::Formatter(_) => !std::mem::replace(&mut has_formatter, true),
            _ => policy.is_custom_at(Stage::Answer),
        });
        Ok(asked.collect())
    }

    /// An answer that cannot be put in its format is not given, and the run can be resumed.
    pub(super) async fn format(&self, policy: &Policy, format: &Format, draft: &Value) -> Result<Value, Halt> {
        let fail = |why: String| Halt::fail(format!("the formatter `{}` failed: {why}", policy.name));
        let (instructions, validator) = match format {
            Format::Direct(text) => return Ok(json!({"text": text})),
            Format::Rewrite(instructions) => (instructions.clone(), None),
            Format::Json { instructions, schema } => {
                let validator = jsonschema::validator_for(schema).map_err(|error| fail(error.to_string()))?;
                (format!("Reply with JSON alone. {instructions}"), Some(validator))
            }
        };
        let request = self.journal.state().await.request.clone();
        let brief = format!(
            "Instructions:\n{instructions}\n\nThe request:\n{request}\n\nThe answer:\n{}",
            to_text(&draft["text"])
        );
        let (mut messages, mut fault) = (vec![Message::user(brief)], "");
        for _ in 0..FORMAT_ATTEMPTS {
            let reply =
                self.ask_for(Purpose::Format, messages.clone()).await.map_err(|error| fail(error.to_string()))?;
            self.journal.append(Record::Consulted { purpose: Purpose::Format, tokens: reply.tokens }).await?;
            // The details go to the model alone, since they quote text that no policy has passed.
            let details;
            (fault, details) = match &validator {
                _ if reply.cut_off || reply.text.trim().is_empty() => ("was empty or cut off", String::new()),
                None => return Ok(json!({"text": reply.text.trim()})),
                Some(validator) => {
                    match json::parse(json::unfenced(&reply.text)).map(|value| (faults(validator, &value), value)) {
                        Ok((None, value)) => return Ok(json!({"text": value.to_string()})),
                        Ok((Some(faults), _)) => ("did not fit the schema", faults),
                        Err(error) => ("was not JSON", format!("It {error}")),
                    }
                }
            };
            messages.extend((!reply.text.is_empty()).then(|| Message::assistant(reply.text)));
            messages.push(Message::user(format!("Your reply {fault}. {details}\nGive it again.")));
        }
        Err(fail(format!(
            "after {FORMAT_ATTEMPTS} tries, the model's reply {fault}\n  resume the run, or simplify the format"
        )))
    }
}
