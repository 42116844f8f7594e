//! One step: the calls in a reply of the planner's.

use terret_core::file::File;
use terret_core::ids::CallId;
use terret_core::model::{Message, ToolCall};

use crate::values::StoredValue;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Step {
    /// In the order asked.
    pub(crate) calls: Vec<StepCall>,
    /// Its script is a block of the code protocol.
    pub(crate) is_code: bool,
    /// Where its reply stands in the history.
    pub(crate) place: usize,
    /// A reviewer's reason that calls which change things must not run.
    pub(crate) objection: Option<String>,
    /// A reviewer's advice, which must wait until the calls have their results.
    pub(crate) advice: Option<Message>,
    /// What a script gave to `final_answer`.
    pub(crate) answer: Option<StoredValue>,
    /// Its answer has been found to fit the run's schema.
    pub(crate) has_fitted: bool,
    /// It set a variable or the plan, or delegated, so it was not in vain even if it returned nothing.
    pub(crate) has_acted: bool,
    /// A call that may change something has begun in it.
    pub(crate) has_started_calls: bool,
    pub(crate) wants_reflection: bool,
    /// Those that its calls have brought, which follow their results in the history.
    pub(crate) images: Vec<File>,
    /// What the user has told the planner meanwhile, which follows the results in the history.
    pub(crate) remarks: Vec<String>,
    /// A person changed the arguments of one of its calls.
    pub(crate) was_edited: bool,
    /// A search of documents has given it passages.
    pub(crate) has_passages: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) struct StepCall {
    pub(crate) id: CallId,
    pub(crate) name: String,
    pub(crate) arguments: String,
    /// The variable that is to hold its result.
    pub(crate) variable: Option<String>,
    /// The variables that it set, as a script.
    pub(crate) variables_set: Vec<String>,
    /// Its tool keeps giving one error, whatever the arguments.
    pub(crate) is_stuck: bool,
    pub(crate) found_passages: bool,
    /// What the planner is to be shown of it, as a block.
    pub(crate) report: Option<String>,
    pub(crate) stand_in: Option<String>,
}

impl Step {
    pub(crate) fn call(&self, id: &CallId) -> Option<&StepCall> {
        self.calls.iter().find(|call| call.id == *id)
    }
}

impl StepCall {
    pub(crate) fn new(ToolCall { id, name, arguments }: ToolCall, variable: Option<String>) -> Self {
        Self {
            id: CallId::new(id),
            name,
            arguments,
            variable,
            variables_set: Vec::new(),
            is_stuck: false,
            found_passages: false,
            report: None,
            stand_in: None,
        }
    }

    /// As the history shows it.
    pub(crate) fn written(&self) -> ToolCall {
        ToolCall { id: self.id.to_string(), name: self.name.clone(), arguments: self.arguments.clone() }
    }
}
