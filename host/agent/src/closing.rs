//! Tidies up when an agent's run ends. Remote tasks are cancelled, and policies see the calls that are cut short,
//! so that they release what they reserved.

use std::collections::VecDeque;
use std::time::Duration;

use terret_core::envelope::{Failure, code};
use terret_core::event::Status;
use terret_core::ids::CallId;
use terret_core::policy::Stage;
use terret_core::remote::RemoteAgent;
use terret_core::tool::DELEGATE_TO;

use crate::agent::Specialist;
use crate::context::{Context, Scope};
use crate::effect::{Effect, EffectId};
use crate::gate::result::outcome_subject;
use crate::halt::Halt;
use crate::policies::round::{Round, Subject};
use crate::record::{Ending, Returned};
use crate::state::{Progress, RunState};

pub(crate) struct Closing<'a> {
    ending: Ending,
    driven_since: Option<Duration>,
    /// Absent until it is first advanced.
    chores: Option<VecDeque<Chore<'a>>>,
}

enum Chore<'a> {
    AwaitCancellations(EffectId),
    Report { scope: Scope<'a>, call: CallId, round: Option<Round<'a>> },
}

impl<'a> Closing<'a> {
    pub(crate) fn new(ending: Ending, driven_since: Option<Duration>) -> Self {
        Self { ending, driven_since, chores: None }
    }

    pub(crate) fn advance(&mut self, context: &mut Context<'_, 'a>) -> Result<(), Halt> {
        let chores = self.chores.get_or_insert_with(|| chores(context));
        while let Some(chore) = chores.front_mut() {
            match chore {
                Chore::AwaitCancellations(id) => drop(context.result(*id)?),
                Chore::Report { scope, call, round } => report(&mut context.in_scope(scope), call, round)?,
            }
            chores.pop_front();
        }
        let ending = std::mem::replace(&mut self.ending, Ending::of(Status::Cancelled));
        context.journal.finish(context.scope.path(), ending, self.driven_since, context.now);
        Ok(())
    }
}

fn chores<'a>(context: &mut Context<'_, 'a>) -> VecDeque<Chore<'a>> {
    let mut remote_tasks = Vec::new();
    let mut chores = VecDeque::new();
    for scope in scopes_at_work(context.scope, context.root()) {
        for (id, call) in context.root().at(scope.path()).open_calls() {
            let task = call.remote.as_ref().and_then(|remote| remote.task.task.clone());
            remote_tasks.extend(remote_specialist(&scope, &call.tool).zip(task));
            chores.push_back(Chore::Report { scope: scope.clone(), call: id.clone(), round: None });
        }
    }
    if !remote_tasks.is_empty() {
        chores.push_front(Chore::AwaitCancellations(context.perform(Effect::CancelRemoteTasks(remote_tasks))));
    }
    chores
}

/// An agent and its unfinished specialists, each after those under it.
fn scopes_at_work<'a>(scope: &Scope<'a>, root: &RunState) -> Vec<Scope<'a>> {
    let mut scopes = Vec::new();
    for (call, name) in root.at(scope.path()).unfinished_children() {
        if let Some(specialist) = scope.agent().local_specialist(&name) {
            scopes.extend(scopes_at_work(&scope.within(&call, specialist), root));
        }
    }
    scopes.push(scope.clone());
    scopes
}

fn remote_specialist<'a>(scope: &Scope<'a>, tool: &str) -> Option<&'a dyn RemoteAgent> {
    match scope.agent().specialists.get(tool.strip_prefix(DELEGATE_TO)?)? {
        Specialist::Remote(remote) => Some(&**remote),
        Specialist::Local(_) => None,
    }
}

/// Shows a call that is cut short to its policies. What they say of it changes nothing.
fn report<'a>(context: &mut Context<'_, 'a>, id: &CallId, round: &mut Option<Round<'a>>) -> Result<(), Halt> {
    if let Some(round) = round {
        return round.advance(context).map(drop);
    }
    let Some(call) = context.state().calls.get(id) else { return Ok(()) };
    let policies = context.policies_for_call(Stage::ToolResult, &call.tool);
    if policies.is_empty() {
        return Ok(());
    }
    let returned = match &call.progress {
        Progress::Returned(returned) => (**returned).clone(),
        _ => {
            let failure = Failure::new(code::CANCELLED, "The run ended before this call did.");
            Returned { ran: call.may_have_run(), ..Returned::failure(failure) }
        }
    };
    let value = outcome_subject(context, id, &returned)?;
    let subject = Subject::of_call(Stage::ToolResult, id, None);
    round.insert(Round::new(subject, value, policies)).advance(context).map(drop)
}
