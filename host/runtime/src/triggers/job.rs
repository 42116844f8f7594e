//! What a trigger asks for, and the ids that its firings' runs get.

use serde_json::json;
use terret_agent::{Request, Task};
use terret_core::ids::RunId;
use terret_core::people::Person;
use terret_core::store::ThreadKey;
use terret_core::trigger::Trigger;

/// What a schedule or a webhook asks for.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub prompt: String,
    pub user: Person,
    /// Without one, each firing has a thread of its own.
    pub thread: Option<String>,
    pub notify: Vec<String>,
}

impl Job {
    pub(super) fn request(&self) -> Request {
        let request = Request::new(Task::Answer(self.prompt.clone()), self.user.clone());
        Request { thread: self.thread.clone(), notify: self.notify.clone(), ..request }
    }
}

/// The run of a firing, whichever host has started it.
pub struct Fired {
    pub run: RunId,
    pub thread: String,
}

/// The ids of a firing's run and of its own thread. `occasion` tells it from the trigger's other firings.
pub(super) fn ids_of(app: &str, trigger: &Trigger, occasion: &str) -> Fired {
    let hash = blake3::hash(json!([app, trigger.to_string(), occasion]).to_string().as_bytes()).to_hex();
    Fired { run: RunId::new(format!("run_{}", &hash[..32])), thread: format!("thread_{}", &hash[32..]) }
}

/// Makes a request that of one firing. Where there is no `occasion`, it is like no other.
pub(super) fn as_firing(request: Request, app: &str, trigger: Trigger, occasion: Option<&str>) -> Request {
    let occasion = occasion.map_or_else(|| format!("{:x}", fastrand::u128(..)), str::to_owned);
    let Fired { run, thread } = ids_of(app, &trigger, &occasion);
    Request { run: Some(run), thread: request.thread.or(Some(thread)), trigger: Some(trigger), ..request }
}

pub(super) fn thread_of(firing: &Request) -> ThreadKey {
    ThreadKey { owner: firing.user.name.clone(), id: firing.thread.clone().unwrap_or_default() }
}
