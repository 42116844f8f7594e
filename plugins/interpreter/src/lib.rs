//! The Monty interpreter as a component. In the host's own process, deep nesting could abort
//! everything; here it only traps.

mod calls;
mod convert;
mod errors;
mod session;
mod source;

use std::cell::RefCell;

use session::Session;

wit_bindgen::generate!({ path: "interpreter.wit" });

thread_local! {
    /// An instance runs one script.
    static SESSION: RefCell<Option<Session>> = const { RefCell::new(None) };
}

struct Interpreter;

export!(Interpreter);

impl Guest for Interpreter {
    fn start(script: Script) -> Step {
        Session::start(script).map_or_else(Step::Raised, |(session, step)| {
            SESSION.set(Some(session));
            step
        })
    }

    fn resume(envelopes: Vec<Json>) -> Step {
        SESSION.with_borrow_mut(|session| session.as_mut().expect("the host starts a script first").resume(envelopes))
    }
}
