//! An agent's schedules and notifications, for a program that does not serve it.

use terret_core::text::did_you_mean;

use crate::{Agent, Error, ErrorKind, Request, Run};

/// Where `terret serve` listens unless it is told otherwise.
const USUAL_ADDRESS: &str = "http://127.0.0.1:7860/";

impl Agent {
    /// Fires a schedule now. Its own times are as they were.
    #[doc(hidden)]
    pub fn run_schedule(&self, name: &str) -> Result<Run, Error> {
        Ok(self.start(self.schedule_request(name)?))
    }

    pub(crate) fn schedule_request(&self, name: &str) -> Result<Request, Error> {
        let Some(schedule) = self.triggers.schedule(name) else {
            let guess = did_you_mean(name, self.triggers.schedules.iter().map(|schedule| schedule.name.as_str()));
            let message = format!("the app has no schedule `{name}`{guess}\n  `terret schedules` lists them");
            return Err(Error::new(ErrorKind::NotFound, message));
        };
        Ok(Request(schedule.request(&self.triggers.app, None)))
    }

    /// Tries once to send the notifications that a run has queued. A server sends them by itself, and tries again.
    pub async fn send_notifications(&self, run: &str) {
        if !self.notifier.targets.is_empty() {
            let own_url = USUAL_ADDRESS.parse().expect("it is an address");
            self.notifier.send_for(run, &self.history.runs, &own_url).await;
        }
    }
}
