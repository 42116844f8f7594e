//! Carries out what `decide` chooses, one activity at a time. Each ends by appending records, from which `decide`
//! chooses the next.

use terret_core::model::Purpose;

use super::decide::{self, Action};
use super::summarising::Summarising;
use super::{consulting, fitting, step};
use crate::context::Context;
use crate::effect::EffectId;
use crate::gate::batch::Batch;
use crate::gate::checked::Checked;
use crate::halt::Halt;
use crate::policies::admission::Admitting;
use crate::policies::answer::Releasing;
use crate::prompting::PromptLog;
use crate::record::{Ending, Record};
use crate::settings::Limits;

#[derive(Default)]
pub(crate) struct Planner<'a> {
    activity: Activity<'a>,
    prompts: PromptLog,
}

#[derive(Default)]
enum Activity<'a> {
    #[default]
    Deciding,
    Admitting(Admitting<'a>),
    Stepping(EffectId),
    Consulting(Purpose, EffectId),
    Summarising(Summarising),
    Calling(Batch<'a>),
    Releasing(Releasing<'a>),
}

impl<'a> Planner<'a> {
    /// Goes on for as long as it can.
    pub(crate) fn advance(&mut self, context: &mut Context<'_, 'a>) -> Halt {
        loop {
            match self.next_activity(context) {
                Ok(activity) => self.activity = activity,
                Err(halt) => return halt,
            }
        }
    }

    fn next_activity(&mut self, context: &mut Context<'_, 'a>) -> Result<Activity<'a>, Halt> {
        match &mut self.activity {
            Activity::Deciding => return begin(context),
            Activity::Admitting(admitting) => admitting.advance(context)?,
            Activity::Stepping(id) => {
                if let step::Outcome::MustCompact(dropped) = step::record(*id, &mut self.prompts, context)? {
                    return Ok(Activity::Summarising(Summarising::start(dropped, context)));
                }
            }
            Activity::Consulting(purpose, id) => consulting::record(*id, *purpose, context)?,
            Activity::Summarising(summarising) => summarising.advance(context)?,
            Activity::Calling(batch) => batch.advance(context)?,
            Activity::Releasing(releasing) => return Err(Halt::end(Ending::answered(releasing.advance(context)?))),
        }
        Ok(Activity::Deciding)
    }
}

fn begin<'a>(context: &mut Context<'_, 'a>) -> Result<Activity<'a>, Halt> {
    let agent = context.agent();
    if context.state().screening.policies != agent.policies_version {
        return Ok(Activity::Admitting(Admitting::default()));
    }
    let answer_tool = context.state().output_schema().map_or(0, |schema| schema.to_string().len());
    let fixed_prompt = agent.system_prompt.len() + context.offer().bytes + answer_tool;
    let limits = Limits { context_window: agent.settings.limits.context_window, ..*context.shared_limits() };
    Ok(match decide::next(context.state(), &limits, context.root(), fixed_prompt) {
        Action::Admit => Activity::Admitting(Admitting::default()),
        Action::Step => Activity::Stepping(step::ask(context)),
        Action::Consult(purpose) => Activity::Consulting(purpose, consulting::ask(purpose, context)),
        Action::Compact(dropped) => Activity::Summarising(Summarising::start(dropped, context)),
        Action::Call => {
            let pending = context.state().pending();
            let checked =
                pending.map(|call| Checked::new(call.id.clone(), &call.name, &call.arguments, &agent.toolbox));
            Activity::Calling(Batch::new(checked))
        }
        Action::Nudge(text) => {
            context.append(Record::Nudged { text: text.trim().into() });
            Activity::Deciding
        }
        Action::Fit(answer) => {
            fitting::record(&answer, context)?;
            Activity::Deciding
        }
        Action::Answer(answer) => Activity::Releasing(Releasing::new(answer)),
        Action::Finish(ending) => return Err(Halt::end(ending)),
    })
}
