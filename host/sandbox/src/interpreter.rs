//! Runs scripts in the interpreter component, in the same sandbox as plugins and with no grants.

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use terret_core::envelope::{Failure, code};
use terret_core::script::{Interpreter, Paused, Script, Step};
use wasmtime::Store;

use crate::capabilities::Guest;
use crate::code::Code;
use crate::instance::{Instance, apart};
use crate::{Grants, Sandbox};

mod bindings {
    wasmtime::component::bindgen!({ path: "../../plugins/interpreter/interpreter.wit", exports: { default: async } });
}

/// Nothing of it is read, let alone compiled, until the first script.
pub struct SandboxedInterpreter {
    sandbox: Arc<Sandbox>,
    component: &'static [u8],
    code: OnceLock<Arc<Code>>,
}

impl SandboxedInterpreter {
    pub fn new(sandbox: Arc<Sandbox>, component: &'static [u8]) -> Self {
        Self { sandbox, component, code: OnceLock::new() }
    }
}

#[async_trait]
impl Interpreter for SandboxedInterpreter {
    async fn start(&self, script: Script) -> Result<Step, Failure> {
        let code = self.code.get_or_init(|| Code::embedded(&self.sandbox, "the script interpreter", self.component));
        apart(start(code.clone(), script)).await
    }
}

async fn start(code: Arc<Code>, script: Script) -> Result<Step, Failure> {
    let linked = code.linked().await.map_err(|error| code.unavailable(&error))?;
    let Script { code: text, tools, variables, now, timeout, memory } = script;
    let tools = tools.into_iter().map(|(name, parameters)| bindings::Tool { name, parameters }).collect();
    let script = bindings::Script { code: text, tools, variables, now };
    let guest = Guest::new(&Grants { memory, ..Grants::default() }, None)?;
    let mut instance = Instance::new(&code.sandbox, guest, timeout);
    // A script hands back all of its variables at once.
    instance.store.set_hostcall_fuel(memory);
    let started = instance.enter(async |store: &mut Store<Guest>| {
        let exports = bindings::InterpreterPre::new(linked.clone())?.instantiate_async(&mut *store).await?;
        Ok((exports.call_start(store, &script).await?, exports))
    });
    let (step, exports) = started.await?;
    Box::new(Session { instance, exports }).at(step)
}

struct Session {
    instance: Instance,
    exports: bindings::Interpreter,
}

impl Session {
    fn at(self: Box<Self>, step: bindings::Step) -> Result<Step, Failure> {
        match step {
            bindings::Step::Calls(calls) => Ok(Step::Calls(self, calls)),
            bindings::Step::Finished(bindings::Finish { printed, variables, answer }) => {
                self.instance.retire();
                Ok(Step::Finished { printed, variables, answer })
            }
            bindings::Step::Raised(error) => Err(Failure::new(code::SCRIPT_ERROR, error)),
        }
    }
}

#[async_trait]
impl Paused for Session {
    async fn resume(mut self: Box<Self>, envelopes: Vec<String>) -> Result<Step, Failure> {
        apart(async move {
            let Self { instance, exports } = &mut *self;
            let step =
                instance.enter(async |store: &mut Store<Guest>| exports.call_resume(store, &envelopes).await).await?;
            self.at(step)
        })
        .await
    }
}
