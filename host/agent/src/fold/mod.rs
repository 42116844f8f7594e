//! How each record changes a run's state. The state is the fold of its journal, and nothing else.

mod apply;
mod block;
mod calls;
mod continuing;
mod questions;
mod replies;
mod screening;
mod step;
mod team;
