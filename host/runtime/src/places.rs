//! How many runs may be in progress at once: in all, and for each user.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::error::RunError;

/// Runs that wait for a person do not count.
#[derive(Clone, Copy)]
pub struct RunLimits {
    pub in_all: usize,
    pub for_each_user: usize,
}

impl RunLimits {
    pub const NONE: Self = Self { in_all: usize::MAX, for_each_user: usize::MAX };
}

pub(crate) struct Places {
    limits: RunLimits,
    taken: Mutex<Taken>,
}

#[derive(Default)]
struct Taken {
    in_all: usize,
    by_user: HashMap<String, usize>,
}

/// It is given back when it is dropped.
pub(crate) struct Place {
    places: Arc<Places>,
    user: String,
}

/// Who sets a run going.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Starter {
    Owner,
    /// An approver or the server itself, whom the owner's own limit must not hold up.
    Other,
}

impl Places {
    pub(crate) fn new(limits: RunLimits) -> Arc<Self> {
        Arc::new(Self { limits, taken: Mutex::default() })
    }

    pub(crate) fn take(self: &Arc<Self>, user: &str, starter: Starter) -> Result<Place, RunError> {
        let mut taken = self.taken.lock().unwrap_or_else(PoisonError::into_inner);
        let most = self.limits.for_each_user;
        if starter == Starter::Owner && taken.by_user.get(user).is_some_and(|own| *own >= most) {
            return Err(RunError::UserIsFull(most));
        }
        if taken.in_all >= self.limits.in_all {
            return Err(RunError::Full);
        }
        taken.in_all += 1;
        *taken.by_user.entry(user.into()).or_default() += 1;
        Ok(Place { places: self.clone(), user: user.into() })
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut taken = self.places.taken.lock().unwrap_or_else(PoisonError::into_inner);
        taken.in_all -= 1;
        if let Some(own) = taken.by_user.remove(&self.user).filter(|own| *own > 1) {
            taken.by_user.insert(self.user.clone(), own - 1);
        }
    }
}
