//! Who may decide an approval. Every route and protocol comes through here.

use terret_core::event::Approval;
use terret_core::people::{Person, approvers_in_words};

use crate::request::Refusal;
use crate::state::RunState;

/// Whom a decision comes from.
#[derive(Clone, Debug, Default)]
pub(crate) enum Decider {
    /// Nobody has said, so it has no more power than the run's own user.
    #[default]
    Requester,
    Person(Person),
    /// The user of the system that the command or the library runs as. They have the store, so no rule could bind them.
    Operator(String),
}

impl Decider {
    /// The names to record: who decided, and what they came through.
    pub(crate) fn names(&self, state: &RunState) -> (String, Option<String>) {
        match self {
            Self::Requester => (state.thread.owner.clone(), None),
            Self::Person(person) => (person.name.clone(), person.via.clone()),
            Self::Operator(name) => (name.clone(), Some("store".into())),
        }
    }

    pub(crate) fn back_end(&self) -> Option<String> {
        if let Self::Person(person) = self { person.via.clone() } else { None }
    }

    pub(crate) fn check(&self, approval: &Approval, state: &RunState) -> Result<(), Refusal> {
        match self {
            Self::Requester => check(&Person::named(&state.thread.owner), approval, state),
            Self::Person(person) => check(person, approval, state),
            Self::Operator(_) => Ok(()),
        }
    }
}

pub(crate) fn check(person: &Person, approval: &Approval, state: &RunState) -> Result<(), Refusal> {
    let id = &approval.id;
    let roles = approvers_in_words(&approval.approvers);
    let is_requester = |name: &String| state.requesters().any(|requester| requester == name);
    let why = if approval.approvers.is_empty() {
        let stands_in = state.is_unattended() && person.runs_the_app();
        (person.name != state.thread.owner && !stands_in)
            .then(|| format!("approval {id} is for the run's own user to decide"))
    } else if is_requester(&person.name) || person.via.iter().any(is_requester) {
        Some(format!("approval {id} is for someone else to decide, with the role {roles}; wait, or cancel the run"))
    } else {
        (!person.satisfies(&approval.approvers)).then(|| format!("approval {id} needs someone with the role {roles}"))
    };
    why.map_or(Ok(()), |why| Err(Refusal::Forbidden(why)))
}

impl RunState {
    /// Its user, and each back end that has spoken for them in it.
    pub(crate) fn requesters(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.thread.owner).chain(&self.back_ends)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn may(name: &str, roles: &[&str], approvers: &[&[&str]]) -> bool {
        let texts = |words: &[&str]| Vec::from_iter(words.iter().map(|word| word.to_string()));
        let mut state = RunState { back_ends: ["shop".into()].into(), ..RunState::default() };
        state.thread.owner = "leo".into();
        let mut approval = Approval::default();
        approval.approvers = approvers.iter().map(|roles| texts(roles)).collect();
        check(&Person { roles: texts(roles), ..Person::named(name) }, &approval, &state).is_ok()
    }

    #[test]
    fn without_approvers_only_the_requester_decides() {
        assert!(may("leo", &[], &[]));
        assert!(!may("mia", &["manager", "admin"], &[]));
    }

    #[test]
    fn an_admin_decides_for_a_schedule_or_a_webhook_but_not_for_a_persons_reminder() {
        use terret_core::trigger::{Trigger, TriggerKind};
        let may = |owner: &str, kind, role: &str| {
            let mut state = RunState { trigger: Some(Trigger::new(kind, "x", None)), ..RunState::default() };
            state.thread.owner = owner.into();
            check(&Person { roles: vec![role.into()], ..Person::named("root") }, &Approval::default(), &state).is_ok()
        };
        assert!(may("trigger:x", TriggerKind::Schedule, "admin"));
        assert!(may("leo", TriggerKind::Webhook, "admin"));
        assert!(may("trigger:x", TriggerKind::Reminder, "admin"));
        assert!(!may("leo", TriggerKind::Reminder, "admin"));
        assert!(!may("trigger:x", TriggerKind::Schedule, "manager"));
    }

    #[test]
    fn with_approvers_neither_the_requester_nor_their_back_end_decides() {
        assert!(may("mia", &["manager"], &[&["manager"]]));
        assert!(!may("leo", &["manager"], &[&["manager"]]));
        assert!(!may("shop", &["manager"], &[&["manager"]]));
    }

    #[test]
    fn the_decider_needs_one_role_from_every_policys_list() {
        let approvers: &[&[&str]] = &[&["manager", "lead"], &["finance"]];
        assert!(may("mia", &["lead", "finance"], approvers));
        assert!(!may("mia", &["manager", "lead", "admin"], approvers));
    }
}
