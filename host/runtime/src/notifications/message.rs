//! What a notification says: the `run_finished` event, with words for a chat and a link.

use reqwest::Url;
use serde_json::{Value, json};
use terret_core::event::{EventKind, Outcome, Status};
use terret_core::store::RunSummary;
use terret_core::text::{clip, counted};
use terret_core::trigger::TriggerKind;

/// Slack folds a longer message, and the whole answer is in the event anyway.
const MOST_CHARACTERS: usize = 3000;
const MOST_LISTED: usize = 5;

/// `page` is the address of the app's web page.
pub(super) fn body(app: &str, run: &RunSummary, outcome: Outcome, page: &Url) -> Value {
    let link = link(&outcome, page);
    let source = match &run.trigger {
        Some(trigger) if trigger.kind == TriggerKind::Reminder => format!("a reminder for {}", run.user),
        Some(trigger) => trigger.to_string(),
        None => format!("a run of {}", run.user),
    };
    let is_settled = outcome.status == Status::Waiting && !matches!(run.status, Status::Waiting | Status::Running);
    let aside = if is_settled { "(Settled since.) " } else { "" };
    let words = format!("{aside}{app}: {source} {}", what_happened(&outcome));
    let text = format!("{}\n{link}", as_plain_text(clip(&words, MOST_CHARACTERS).trim_end()));
    let mut body = json!(EventKind::RunFinished(outcome));
    body["app"] = app.into();
    body["user"] = run.user.as_str().into();
    body["trigger"] = json!(run.trigger);
    body["link"] = link.as_str().into();
    body["text"] = text.into();
    // Slack would otherwise fetch any address that the model has written.
    body["unfurl_links"] = false.into();
    body["unfurl_media"] = false.into();
    body
}

fn link(outcome: &Outcome, page: &Url) -> Url {
    let approval = outcome.approvals.first().map(|approval| format!("&approval={}", approval.id));
    let mut link = page.clone();
    link.set_fragment(Some(&format!("run={}{}", outcome.run, approval.unwrap_or_default())));
    link
}

fn what_happened(outcome: &Outcome) -> String {
    match outcome.status {
        Status::Waiting => {
            let approvals = outcome.approvals.iter().map(|approval| approval.in_words(" "));
            let all = Vec::from_iter(approvals.chain(outcome.questions.iter().map(|question| question.in_words())));
            let mut lines = Vec::from_iter(all.iter().take(MOST_LISTED).map(|words| clip(words, 500).into_owned()));
            if all.len() > MOST_LISTED {
                lines.push(format!("and {}", counted(all.len() - MOST_LISTED, "other")));
            }
            let awaited = if outcome.approvals.is_empty() { "an answer" } else { "approval" };
            format!("waits for {awaited}\n{}", lines.join("\n"))
        }
        Status::Answered => format!("has answered\n{}", outcome.text()),
        Status::Blocked => format!("was blocked by a policy\n{}", outcome.text()),
        Status::Cancelled => "was cancelled".into(),
        _ => format!("has failed\n{}", outcome.error.as_deref().unwrap_or_default()),
    }
}

/// In Slack, `<` begins every mention and disguised link. Chats that take Slack's format, such as Mattermost and
/// Discord, also act on a bare `@channel`, which a space of no width keeps from being one.
fn as_plain_text(words: &str) -> String {
    let mut text = String::new();
    let mut previous = ' ';
    for letter in words.chars() {
        match letter {
            '&' => text.push_str("&amp;"),
            '<' => text.push_str("&lt;"),
            '>' => text.push_str("&gt;"),
            '@' if !previous.is_ascii_alphanumeric() => text.push_str("@\u{200b}"),
            _ => text.push(letter),
        }
        previous = letter;
    }
    // Discord acts on these even in the middle of a word.
    text.replace("@everyone", "@\u{200b}everyone").replace("@here", "@\u{200b}here")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_can_mention_nobody_and_an_address_stays_whole() {
        assert_eq!(as_plain_text("<!channel> & <@U1>"), "&lt;!channel&gt; &amp; &lt;@\u{200b}U1&gt;");
        assert_eq!(as_plain_text("@channel x@everyone"), "@\u{200b}channel x@\u{200b}everyone");
        assert_eq!(as_plain_text("mia@example.com"), "mia@example.com");
    }
}
