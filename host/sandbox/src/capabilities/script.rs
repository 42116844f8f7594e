//! `terret:script/progress`: how a running script asks for calls, and says that it has ended.

use tokio::sync::{mpsc, oneshot};
use wasmtime::component::{HasSelf, Linker};

use crate::python::terret::script::progress;

/// A step that a script has reached, and the way to make it go on.
pub(crate) struct Reached {
    pub(crate) step: progress::Step,
    pub(crate) reply: oneshot::Sender<Vec<String>>,
}

pub(super) type Steps = mpsc::Sender<Reached>;

/// Only an instance that runs a script has anywhere to send its steps.
pub(super) struct Progress(pub(super) Option<Steps>);

pub(super) fn link<T: Send + 'static>(
    linker: &mut Linker<T>,
    own: fn(&mut T) -> &mut Progress,
) -> wasmtime::Result<()> {
    progress::add_to_linker::<_, HasSelf<_>>(linker, own)
}

impl progress::Host for Progress {
    async fn reach(&mut self, step: progress::Step) -> wasmtime::Result<Vec<String>> {
        let Some(steps) = &self.0 else { wasmtime::bail!("only a script can call other tools") };
        let (reply, envelopes) = oneshot::channel();
        // If nobody is listening, the reply is dropped with it.
        let _ = steps.send(Reached { step, reply }).await;
        Ok(envelopes.await?)
    }
}
