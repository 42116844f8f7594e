//! `terret:plugin/call`: the circumstances of the current call.

use serde_json::{Value, json};
use terret_core::tool::CallContext;
use wasmtime::component::{HasSelf, Linker};

use crate::bindings::terret::plugin::{call, types};
use crate::exchange::Session;

/// Whom an instance works for.
pub(crate) struct Caller {
    pub(crate) plugin: String,
    pub(crate) more: Value,
    pub(crate) context: CallContext,
    pub(crate) network: Option<Session>,
}

/// It has no caller while a plugin only describes itself.
pub(super) struct Call(pub(super) Option<Caller>);

pub(super) fn link<T: 'static>(linker: &mut Linker<T>, own: fn(&mut T) -> &mut Call) -> wasmtime::Result<()> {
    types::add_to_linker::<_, HasSelf<_>>(linker, own)?;
    call::add_to_linker::<_, HasSelf<_>>(linker, own)
}

impl types::Host for Call {}

impl call::Host for Call {
    fn context(&mut self) -> String {
        let Some(Caller { more, context, .. }) = &self.0 else {
            let nobody =
                json!({"id": "", "agent": "", "user": "", "thread": "", "run": "", "config": {}, "metadata": {}});
            return nobody.to_string();
        };
        let CallContext { id, agent, user, roles, thread, run, metadata, .. } = context;
        let mut all = more.clone();
        for (key, value) in [("id", id), ("agent", agent), ("user", user), ("thread", thread), ("run", run)] {
            all[key] = json!(value);
        }
        all["roles"] = json!(roles);
        all["metadata"] = json!(metadata);
        all.to_string()
    }
}
