//! Replaces the oldest messages with a summary. In fast mode, or if the model fails at it, that is an extract.

use terret_core::model::{Message, Purpose};
use terret_core::text::clip;

use super::compaction;
use super::consulting::brief_budget;
use crate::aside;
use crate::context::Context;
use crate::effect::EffectId;
use crate::halt::Halt;
use crate::record::Record;
use crate::settings::Mode;

pub(super) struct Summarising {
    dropped: usize,
    /// The bytes that the summary may take.
    budget: usize,
    asking: Option<EffectId>,
}

impl Summarising {
    pub(super) fn start(dropped: usize, context: &mut Context<'_, '_>) -> Self {
        let budget = compaction::summary_budget(context.state(), context.agent().settings.limits.context_window);
        let asking = (context.state().mode != Mode::Fast).then(|| {
            let brief = compaction::dropped(context.state(), dropped, 1000, brief_budget(context).min(4 * budget));
            aside::ask(Purpose::Compact, vec![Message::user(brief)], context)
        });
        Self { dropped, budget, asking }
    }

    pub(super) fn advance(&self, context: &mut Context<'_, '_>) -> Result<(), Halt> {
        let Self { dropped, budget, asking } = *self;
        let (written, tokens) = asking.map(|id| aside::text(id, Purpose::Compact, context)).transpose()?.unzip();
        let summary = match written.filter(|written| !written.is_empty()) {
            Some(written) => clip(&written, budget).into_owned(),
            None => compaction::dropped(context.state(), dropped, 200, budget),
        };
        let window = context.agent().settings.limits.context_window;
        let message = compaction::replacement(context.state(), dropped, &summary, budget, window);
        context.append(Record::Compacted { dropped, summary, message, tokens });
        Ok(())
    }
}
