//! Replies that call nothing, and yet are no answer.
//!
//! The signs are English words and the shapes of code, so they can be wrong. A run therefore sends back only a few
//! replies, and then takes what it is given.

use terret_core::model::{Message, Protocol};

use crate::prompts;
use crate::state::RunState;
use crate::tools::Toolbox;

const MOST_SENT_BACK: usize = 3;

const ASKS_FOR_CODE: &str =
    "code|script|python|program|function|snippet|example|implement|algorithm|debug|refactor|```";
const ASKS_FOR_STEPS: &str =
    "plan|steps|step by step|how do|how to|how would|how can|how should|how will|would you|will you|outline|approach";
const INTENTIONS: &str = "i will |i'll |let me |let's |i need to |i am going to |i'm going to |we will |we'll |\
    we need to |i should |i would need to |i can use |we can use |you can use ";
const ACTIONS: &str = "call|check|look|search|fetch|get |find|retriev|calculat|comput|quer|run |use |list|start|\
    first|need|proceed|try|do th|gather|add |sum ";
const PLAN_HEADINGS: &str = "plan|here is my plan|here's my plan|my plan|here is the plan|here's the plan|step 1";
const CLAIMS: &str = "has been|have been|i have |i've |successfully";
const REFUSALS: &str = "cannot|can't|could not|couldn't|unable|not able";

/// What to tell the planner, if its text is not to be taken as the answer.
pub(crate) fn find(text: &str, protocol: Protocol, state: &RunState, toolbox: &Toolbox) -> Option<&'static str> {
    if state.sent_back.len() >= MOST_SENT_BACK || text.trim().is_empty() {
        return None;
    }
    let times = |lapse: &str| state.sent_back.iter().filter(|told| told.trim() == lapse.trim()).count();
    let in_form = in_form(text, &state.request, protocol).filter(|lapse| times(lapse) < 2);
    let in_substance = || {
        let was_told_to_answer = state.failed_blocks >= prompts::MOST_FAILED_BLOCKS;
        if protocol != Protocol::Code || was_told_to_answer {
            return None;
        }
        let lapse = in_substance(text, state).or_else(|| in_deed(text, state, toolbox));
        lapse.filter(|lapse| times(lapse) == 0)
    };
    in_form.or_else(in_substance).map(str::trim)
}

/// The reply is about the work, in place of the work.
fn in_form(text: &str, request: &str, protocol: Protocol) -> Option<&'static str> {
    let text = comparable(text);
    let request = request.to_lowercase();
    let wants_code = has_word(&request, ASKS_FOR_CODE);
    if text.contains("final_answer(") && !request.contains("final_answer") && !wants_code {
        Some(prompts::ONLY_FINAL_ANSWER)
    } else if protocol == Protocol::Calls && text.contains("```py") && !wants_code {
        Some(prompts::ONLY_CODE)
    } else if (is_plan(&text) || is_promise(&text)) && !wants_code && !has_word(&request, ASKS_FOR_STEPS) {
        Some(prompts::ONLY_INTENTION)
    } else {
        None
    }
}

fn is_plan(text: &str) -> bool {
    let start = text.trim_start_matches(|letter: char| !letter.is_alphanumeric());
    let has_heading = PLAN_HEADINGS.split('|').any(|heading| {
        start.strip_prefix(heading).is_some_and(|rest| rest.trim_start_matches('*').starts_with([':', '\n', '.']))
    });
    let steps: Vec<_> = text.lines().filter_map(as_step).collect();
    let are_orders = steps.len() > 1 && steps.iter().all(|step| starts_with_action(step) || step.starts_with("[ ]"));
    let introduction = text.lines().take_while(|line| as_step(line).is_none()).collect::<Vec<_>>().join(" ");
    has_heading || (steps.len() > 1 && has_word(&introduction, INTENTIONS)) || (are_orders && introduction.is_empty())
}

/// An item of a list, without its number or its bullet.
fn as_step(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let rest = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let marks: &[&str] = if rest.len() < line.len() { &[". ", ") "] } else { &["- ", "* "] };
    marks.iter().find_map(|mark| rest.strip_prefix(mark)).map(|step| step.trim_start_matches('*'))
}

fn starts_with_action(text: &str) -> bool {
    ACTIONS.split('|').any(|action| text.starts_with(action))
}

/// Its last words are that it is about to act. An offer, or a question for the user, is an answer.
fn is_promise(text: &str) -> bool {
    let is_courtesy = |sentence: &&str| has_word(sentence, "moment|please wait|hold on|stand by");
    let mut sentences = text.split_inclusive('\n').flat_map(|line| line.split_inclusive(". ")).map(str::trim);
    let last = sentences.by_ref().filter(|sentence| !sentence.is_empty() && !is_courtesy(sentence)).last();
    let Some(last) = last.filter(|last| !last.ends_with('?') && !has_word(last, "if |once |let me know|your ")) else {
        return false;
    };
    let intended = INTENTIONS.split('|').filter_map(|intention| last.split_once(intention));
    intended.map(|(before, after)| (before, after.trim_start_matches("now ").trim_start_matches("just "))).any(
        |(before, after)| {
            !before.ends_with(char::is_alphabetic) && (starts_with_action(after) || after.contains(" now"))
        },
    )
}

/// The reply says more than the blocks have shown.
fn in_substance(text: &str, state: &RunState) -> Option<&'static str> {
    let gives_up = has_word(&comparable(text), REFUSALS);
    if state.failed_blocks > 0 && state.was_refused_a_call() {
        return None;
    }
    if state.failed_blocks > 0 && !state.shows_findings {
        return Some(prompts::ANSWER_AFTER_ERROR);
    }
    // What a failed block found is shown as output. That may hold the answer, but it does not show that there is none.
    if state.failed_blocks > 0 && gives_up {
        return Some(prompts::ANSWER_TOO_SOON);
    }
    let has_called = !state.calls.is_empty();
    let shown = state.conversation.messages.iter().filter_map(|message| match &**message {
        Message::User { text, .. } | Message::Tool { content: text, .. } => Some(text.as_str()),
        Message::Assistant { .. } => None,
    });
    let known: Vec<_> = shown.flat_map(numbers).map(|(value, _)| value).collect();
    // Small numbers come from counting what is in plain sight.
    let is_new = |(value, decimals): (f64, i32)| {
        let is_rounded = |known: &f64| {
            [1.0, 100.0].iter().any(|scale| (known * scale - value).abs() <= 0.51 / 10_f64.powi(decimals))
        };
        (value > 10.0 || decimals > 0) && !known.iter().any(is_rounded)
    };
    let claims_action = !has_called && state.opening_at == 0 && has_word(&text.to_lowercase(), CLAIMS) && !gives_up;
    // A number may have been read off an image.
    let has_images = state.conversation.messages.iter().any(|message| !message.images().is_empty());
    ((!has_images && numbers(text).any(is_new)) || claims_action).then_some(prompts::UNFOUNDED_ANSWER)
}

/// The request is an order that one of the app's actions is named for, and the blocks have only read.
fn in_deed(text: &str, state: &RunState, toolbox: &Toolbox) -> Option<&'static str> {
    let has_read =
        state.calls.values().any(|call| toolbox.resolve(&call.tool).is_ok_and(|tool| tool.spec.is_read_only()));
    let actions = toolbox.actions();
    let has_tried = state.calls.values().any(|call| actions.iter().any(|action| action.spec.name == call.tool));
    let declines = has_word(&comparable(text), &format!("{REFUSALS}|no |none|nothing|already"));
    if !has_read || has_tried || declines || text.trim_end().ends_with('?') {
        return None;
    }
    let is_ordered = actions.iter().any(|action| is_order_for(&state.request, &action.script_name));
    is_ordered.then_some(prompts::NOTHING_CHANGED)
}

/// Whether the request opens with the first word of the function's name, as "Move it" does for `move_file`.
fn is_order_for(request: &str, function: &str) -> bool {
    let request = request.to_lowercase();
    let verb = request.split(|letter: char| !letter.is_alphabetic()).find(|word| !word.is_empty() && *word != "please");
    let is_question = request.trim_end().ends_with('?');
    !is_question && verb.is_some_and(|verb| function.to_lowercase().split('_').next() == Some(verb))
}

/// Each number in a text, with how many decimals it has. A comma may group digits or part two numbers.
fn numbers(text: &str) -> impl Iterator<Item = (f64, i32)> {
    let words = text.split(|letter: char| !letter.is_ascii_digit() && letter != '.' && letter != ',');
    words.map(|word| word.trim_matches(['.', ','])).flat_map(|word| {
        let is_grouped = word.split('.').next().unwrap_or_default().split(',').skip(1).all(|group| group.len() == 3);
        let parts: Vec<_> =
            if is_grouped { vec![word.replace(',', "")] } else { word.split(',').map(str::to_owned).collect() };
        parts.into_iter().filter_map(|part| {
            let decimals = part.split_once('.').map_or(0, |(_, fraction)| fraction.len().min(12));
            Some((part.parse().ok()?, decimals as i32))
        })
    })
}

/// Spelt as the phrases above are.
fn comparable(text: &str) -> String {
    text.to_lowercase().replace('’', "'")
}

/// Whether one of the `|`-separated phrases begins a word of the text.
fn has_word(text: &str, phrases: &str) -> bool {
    let begins_word = |phrase| text.match_indices(phrase).any(|(at, _)| !text[..at].ends_with(char::is_alphabetic));
    phrases.split('|').any(begins_word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_sent_back(text: &str) -> bool {
        in_form(text, "What do I owe?", Protocol::Calls).is_some()
    }

    #[test]
    fn plans_and_promises_are_no_answers() {
        for text in [
            "**Plan:**\nLook it up.",
            "1. Get the invoices\n2. Calculate the total",
            "To find out, I will do this:\n- the invoices\n- their total",
            "I’ll look that up. One moment, please.",
            "You have two invoices. Let me now fetch the second.",
        ] {
            assert!(is_sent_back(text), "{text}");
        }
    }

    #[test]
    fn lists_offers_and_questions_are_answers() {
        for text in [
            "You owe these:\n1. Rent\n2. Power",
            "Planned payments come to 40.",
            "You owe 40. Let me know if I should pay it.",
            "I can use last year's invoices too, if that helps.",
            "I need to check: which account?",
            "I'll need your account number.",
        ] {
            assert!(!is_sent_back(text), "{text}");
        }
    }

    #[test]
    fn only_a_request_that_opens_with_an_actions_verb_is_an_order_for_it() {
        assert!(is_order_for("Please archive the old threads.", "archive_thread"));
        assert!(!is_order_for("List the threads that I should archive.", "archive_thread"));
        assert!(!is_order_for("Archive size?", "archive_thread"));
        assert!(!is_order_for("Thread 7, please.", "archive_thread"));
    }

    #[test]
    fn a_comma_groups_digits_only_in_threes() {
        let found: Vec<_> = numbers("$1,250.50, then 3,14 and 7.").collect();
        assert_eq!(found, [(1250.5, 2), (3.0, 0), (14.0, 0), (7.0, 0)]);
    }
}
