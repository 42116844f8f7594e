//! The embedded Python, which runs scripts in the same sandbox as plugins and with no grants.

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use terret_core::envelope::{Failure, code};
use terret_core::script::{Finish, Function, Interpreter, Paused, Raised, Script, Step};
use tokio::sync::{mpsc, oneshot};
use wasmtime::Store;

use crate::Sandbox;
use crate::budget::Holder;
use crate::capabilities::{Guest, Reached};
use crate::code::Code;
use crate::instance::{Instance, TimeLimit, apart};
use crate::python::exports::terret::script::scripts;
use crate::python::terret::script::progress;

/// Nothing of it is read, let alone compiled, until the first script or the first call of a drop-in plugin.
pub struct SandboxedInterpreter {
    sandbox: Arc<Sandbox>,
    component: &'static [u8],
    /// Identifies the component, which is too large to hash at every start.
    digest: &'static str,
    code: OnceLock<Arc<Code>>,
}

impl SandboxedInterpreter {
    pub fn new(sandbox: Arc<Sandbox>, component: &'static [u8], digest: &'static str) -> Self {
        Self { sandbox, component, digest, code: OnceLock::new() }
    }

    pub(crate) fn code(&self) -> Arc<Code> {
        let embedded = || Code::embedded(&self.sandbox, "the Python interpreter", self.component, self.digest);
        self.code.get_or_init(embedded).clone()
    }
}

#[async_trait]
impl Interpreter for SandboxedInterpreter {
    async fn start(&self, script: Script) -> Result<Step, Failure> {
        apart(start(self.code(), script)).await
    }
}

async fn start(code: Arc<Code>, script: Script) -> Result<Step, Failure> {
    let linked = code.linked().await.map_err(|error| code.unavailable(&error))?.clone();
    let (sender, steps) = mpsc::channel(1);
    let timeout = script.timeout;
    let memory = script.memory;
    let budget = &code.sandbox.budget;
    // The scripts that hold the memory may be waiting for this very one.
    if !script.is_under_a_script {
        budget.wait_for_room(Holder::Script).await;
    }
    let guest = Guest::for_script(&script, sender, budget.share(Holder::Script));
    let mut instance = Instance::new(&code.sandbox, guest, timeout);
    // A script hands back all of its variables at once.
    instance.store.set_hostcall_fuel(memory);
    let script = for_guest(script);
    let running = async move {
        let run = async |store: &mut Store<Guest>| {
            let component = linked.instantiate_async(&mut *store).await?;
            // The interpreter's own memory is not the script's.
            store.data_mut().memory.allow_more(memory);
            scripts::GuestIndices::new(&linked)?.load(&mut *store, &component)?.call_run(store, &script).await
        };
        let ended = instance.enter_untimed(run).await;
        ended.err().unwrap_or_else(|| Failure::new(code::CRASHED, "It crashed."))
    };
    Box::new(Session { running: Box::pin(running), steps, reply: None, limit: TimeLimit::new(timeout) }).advance().await
}

/// A script that has begun. It gets on only while `advance` is awaited.
struct Session {
    /// Owns the instance. It ends only if the script dies, since a script that ends waits to be dropped.
    running: BoxFuture<'static, Failure>,
    steps: mpsc::Receiver<Reached>,
    /// Where the envelopes for its last calls go.
    reply: Option<oneshot::Sender<Vec<String>>>,
    limit: TimeLimit,
}

impl Session {
    async fn advance(mut self: Box<Self>) -> Result<Step, Failure> {
        let Self { running, steps, limit, .. } = &mut *self;
        let next = async {
            tokio::select! {
                failure = running => Err(failure),
                Some(reached) = steps.recv() => Ok(reached),
            }
        };
        let Reached { step, reply } = limit.spend(next).await??;
        self.reply = Some(reply);
        Ok(match step {
            progress::Step::Calls(calls) => Step::Calls(self, calls),
            progress::Step::Finished(progress::Finish {
                printed,
                variables,
                definitions,
                answer,
                report,
                stand_in,
            }) => Step::Finished(Finish { printed, variables, definitions, answer, report, stand_in }),
            progress::Step::Raised(progress::Raised { error, report, variables, stand_in }) => {
                Step::Raised(Raised { error, report, variables, stand_in })
            }
        })
    }
}

#[async_trait]
impl Paused for Session {
    async fn resume(mut self: Box<Self>, envelopes: Vec<String>) -> Result<Step, Failure> {
        if let Some(reply) = self.reply.take() {
            // If the script is gone, `advance` says why.
            let _ = reply.send(envelopes);
        }
        apart(self.advance()).await
    }
}

fn for_guest(script: Script) -> scripts::Script {
    let functions = script.functions.into_iter().map(function_for_guest);
    let block = script.block.map(|block| scripts::Block {
        request: block.request,
        definitions: block.definitions,
        room: block.room.try_into().unwrap_or(u32::MAX),
        offered: block.offered,
        readers: block.readers.into_iter().map(function_for_guest).collect(),
        free_to_call: block.free_to_call,
        earlier_blocks: block.earlier_blocks,
        repeats_actions: block.repeats_actions,
    });
    scripts::Script { code: script.code, functions: functions.collect(), variables: script.variables, block }
}

fn function_for_guest(function: Function) -> scripts::Function {
    scripts::Function {
        name: function.name,
        parameters: function.parameters,
        optional: function.optional,
        id_finders: function.id_finders,
        search_parameter: function.search_parameter,
        is_read_only: function.is_read_only,
        is_new: function.is_new,
        is_for_reading: function.is_for_reading,
    }
}
