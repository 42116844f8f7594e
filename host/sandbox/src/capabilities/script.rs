//! `terret:script/progress`: how a running script asks for calls, and says that it has ended.

use tokio::sync::{mpsc, oneshot};
use wasmtime::component::{HasSelf, Linker};

use super::Guest;
use crate::python::terret::script::progress;

/// A step that a script has reached, and the way to make it go on.
pub(crate) struct Reached {
    pub(crate) step: progress::Step,
    pub(crate) reply: oneshot::Sender<Vec<String>>,
}

pub(super) type Steps = mpsc::Sender<Reached>;

pub(super) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    progress::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)
}

impl progress::Host for Guest {
    async fn reach(&mut self, step: progress::Step) -> wasmtime::Result<Vec<String>> {
        let Some(steps) = &self.steps else { wasmtime::bail!("only a script can call other tools") };
        let (reply, envelopes) = oneshot::channel();
        // If nobody is listening, the reply is dropped with it.
        let _ = steps.send(Reached { step, reply }).await;
        Ok(envelopes.await?)
    }
}
