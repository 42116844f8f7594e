//! All that a guest can reach outside its own memory, one module for each capability.

mod call;
mod config;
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
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtxView, WasiHttpView};

pub(crate) use call::Caller;
pub(crate) use script::Reached;

use crate::Grants;
use crate::budget::Share;

/// Open files, streams and the like, each of which costs the host memory or a descriptor.
const MAX_RESOURCES: usize = 512;

/// The host's side of one instance.
pub(crate) struct Guest {
    table: ResourceTable,
    system: WasiCtx,
    http: http::Http,
    call: call::Call,
    config: config::Config,
    state: state::State,
    progress: script::Progress,
    pub(crate) memory: memory::Memory,
    pub(crate) output: output::Output,
}

pub(crate) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    system::link(linker)?;
    http::link(linker)?;
    call::link(linker, |guest| &mut guest.call)?;
    config::link(linker, |guest| &guest.config)?;
    script::link(linker, |guest| &mut guest.progress)?;
    state::link(linker, |guest| &mut guest.state)
}

impl Guest {
    /// It has the limits of these grants, and none of their powers until `grant`.
    pub(crate) fn new(grants: &Grants, share: Share) -> Self {
        Self::with(system::ungranted, grants.state, memory::Memory::new(grants.memory, share))
    }

    /// Its memory is capped only once the interpreter is there.
    pub(crate) fn for_script(script: &Script, steps: script::Steps, share: Share) -> Self {
        let system = |output: &_| system::repeatable(script.now, script.seed, output);
        let memory = memory::Memory::new(usize::MAX, share);
        Self { progress: script::Progress(Some(steps)), ..Self::with(system, StateScope::default(), memory) }
    }

    fn with(system: impl FnOnce(&output::Output) -> WasiCtx, scope: StateScope, memory: memory::Memory) -> Self {
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_RESOURCES);
        let output = output::Output::default();
        Self {
            table,
            system: system(&output),
            http: http::Http::new(None),
            call: call::Call(None),
            config: config::Config::default(),
            state: state::State::new(scope),
            progress: script::Progress(None),
            memory,
            output,
        }
    }

    /// Gives it its folders, variables, hosts and state, for one call.
    pub(crate) fn grant(&mut self, grants: &Grants, mut caller: Caller) -> Result<(), Failure> {
        self.system = system::prepare(grants, &self.output)?;
        self.http = http::Http::new(caller.network.take());
        self.state.grant(caller.plugin.clone(), caller.context.state.clone());
        self.config = config::Config::of(grants);
        self.call = call::Call(Some(caller));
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

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.system, table: &mut self.table }
    }
}

impl WasiHttpView for Guest {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        self.http.view(&mut self.table)
    }
}
