//! All that a guest can reach outside its own memory, one module for each capability.

mod call;
mod http;
mod memory;
mod output;
mod script;
mod state;
mod system;

use terret_core::envelope::Failure;
use terret_core::script::Script;
use terret_core::state::{StateChange, StateScope};
use wasmtime::component::{Linker, ResourceTable};
use wasmtime_wasi::WasiCtx;

pub(crate) use call::Caller;
pub(crate) use script::Reached;

use crate::Grants;

/// Open files, streams and the like, each of which costs the host memory or a descriptor.
const MAX_RESOURCES: usize = 512;

/// The host's side of one instance.
pub(crate) struct Guest {
    table: ResourceTable,
    system: WasiCtx,
    http: http::Http,
    /// Absent while a plugin only describes itself.
    caller: Option<Caller>,
    state: state::State,
    /// Present while it runs a script.
    steps: Option<script::Steps>,
    pub(crate) memory: memory::Memory,
    pub(crate) output: output::Output,
}

pub(crate) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    system::link(linker)?;
    http::link(linker)?;
    call::link(linker)?;
    script::link(linker)?;
    state::link(linker)
}

impl Guest {
    /// It has the limits of these grants, and none of their powers until `grant`.
    pub(crate) fn new(grants: &Grants) -> Self {
        Self::with(system::ungranted, grants.state, grants.memory)
    }

    /// Its memory is capped only once the interpreter is there.
    pub(crate) fn for_script(script: &Script, steps: script::Steps) -> Self {
        let system = |output: &_| system::repeatable(script.now, script.seed, output);
        Self { steps: Some(steps), ..Self::with(system, StateScope::default(), usize::MAX) }
    }

    fn with(system: impl FnOnce(&output::Output) -> WasiCtx, scope: StateScope, memory: usize) -> Self {
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_RESOURCES);
        let output = output::Output::default();
        Self {
            table,
            system: system(&output),
            http: http::Http::new(None),
            caller: None,
            state: state::State::new(scope),
            steps: None,
            memory: memory::Memory::new(memory),
            output,
        }
    }

    /// Gives it its folders, variables, hosts and state, for one call.
    pub(crate) fn grant(&mut self, grants: &Grants, mut caller: Caller) -> Result<(), Failure> {
        self.system = system::prepare(grants, &self.output)?;
        self.http = http::Http::new(caller.network.take());
        self.caller = Some(caller);
        Ok(())
    }

    /// Gives the call's final result, what it printed, and its writes if it succeeded. Its files, requests and
    /// state are let go of here.
    pub(crate) fn conclude<T>(
        &mut self,
        result: Result<T, Failure>,
    ) -> (Result<T, Failure>, String, Option<StateChange>) {
        if let (Ok(_), Some(refusal)) = (&result, self.http.refusal()) {
            tracing::warn!("{}", refusal.error);
        }
        let result = result.map_err(|failure| self.http.refusal().cloned().unwrap_or(failure));
        self.table = ResourceTable::new();
        let state = self.state.take_change().filter(|_| result.is_ok());
        (result, self.output.text(), state)
    }
}
