//! All that a guest can reach outside its own memory, one module for each capability.

mod call;
mod http;
mod memory;
mod output;
mod state;
mod system;

use terret_core::envelope::Failure;
use terret_core::state::StateChange;
use wasmtime::component::{Linker, ResourceTable};
use wasmtime_wasi::WasiCtx;

pub(crate) use call::Caller;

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
    pub(crate) memory: memory::Memory,
    pub(crate) output: output::Output,
}

pub(crate) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    system::link(linker)?;
    http::link(linker)?;
    call::link(linker)?;
    state::link(linker)
}

impl Guest {
    pub(crate) fn new(grants: &Grants, mut caller: Option<Caller>) -> Result<Self, Failure> {
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_RESOURCES);
        let output = output::Output::default();
        Ok(Self {
            table,
            system: system::prepare(grants, &output)?,
            http: http::Http::new(caller.as_mut().and_then(|caller| caller.network.take())),
            caller,
            state: state::State::new(grants.state),
            memory: memory::Memory::new(grants.memory),
            output,
        })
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
