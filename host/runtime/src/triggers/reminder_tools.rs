//! `remind`, `list_reminders` and `cancel_reminder`. They take the user from the call's context, so no argument can
//! name another.

use async_trait::async_trait;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{Timestamp, ZonedDateTime};
use serde_json::{Value, json};
use terret_core::envelope::{Failure, code};
use terret_core::limits::{REMINDER_BYTES, REMINDERS};
use terret_core::reminder::{Reminder, ReminderFilter};
use terret_core::store::StoreError;
use terret_core::tool::{CallContext, HARNESS, ToolOutcome, ToolSource, ToolSpec};

use crate::clock::now_millis;

const REMIND: &str = "remind";
const LIST: &str = "list_reminders";
const CANCEL: &str = "cancel_reminder";
/// A time that was ahead when the model wrote it may have passed by the time that the call runs.
const GRACE_MILLIS: i64 = 60_000;

pub struct ReminderTools([ToolSpec; 3]);

impl Default for ReminderTools {
    fn default() -> Self {
        let at = "A wait such as 20m, 2h or 3d, or a time such as 2027-01-31T09:00:00+01:00";
        let prompt = "What to do or say then";
        let mut remind = spec(REMIND, include_str!("remind.txt").trim(), &[("at", at), ("prompt", prompt)]);
        // So a call that a crash cut short is made again.
        remind.annotations.insert("idempotentHint".into(), true.into());
        let list = spec(LIST, "Lists the user's reminders that have yet to fire.", &[]).read_only();
        let cancel = spec(CANCEL, "Cancels a reminder.", &[("id", "As remind or list_reminders gave it")]);
        Self([remind, list, cancel])
    }
}

fn spec(name: &str, description: &str, parameters: &[(&str, &str)]) -> ToolSpec {
    let text = |(name, about): &(&str, &str)| (name.to_string(), json!({"type": "string", "description": about}));
    let properties = Value::Object(parameters.iter().map(text).collect());
    let required = Vec::from_iter(parameters.iter().map(|(name, _)| name));
    ToolSpec::new(name, description, json!({"type": "object", "properties": properties, "required": required}))
}

async fn remind(at: &str, prompt: &str, context: &CallContext) -> Result<Value, Failure> {
    let bad_input = |why: String| Failure::new(code::BAD_INPUT, why);
    // The call's id is the same when its run resumes, so making it again sets no second reminder.
    let id = format!("rem_{}", &blake3::hash(json!([context.user, context.id]).to_string().as_bytes()).to_hex()[..16]);
    let stored = async || context.reminders.reminders(ReminderFilter::WithId(id.clone())).await.map_err(unavailable);
    if let Some(earlier) = stored().await?.pop() {
        return Ok(shown(&earlier));
    }
    if prompt.is_empty() || prompt.len() > REMINDER_BYTES {
        return Err(bad_input("`prompt` must have 1 to 4,096 bytes. Say in a sentence what to do then.".into()));
    }
    let at = parse_time(at, now_millis()).map_err(bad_input)?;
    let CallContext { user, thread, run, has_read_untrusted, .. } = context.clone();
    let reminder = Reminder::from_row((id.clone(), user, thread, run, at, prompt.into(), has_read_untrusted));
    context.reminders.add_reminder(reminder, REMINDERS).await.map_err(unavailable)?;
    let full =
        || Failure::new(code::TOO_LARGE, format!("The user has {REMINDERS} reminders, the most. Cancel one first."));
    stored().await?.first().map(shown).ok_or_else(full)
}

async fn list(context: &CallContext) -> Result<Value, Failure> {
    let all = context.reminders.reminders(ReminderFilter::OfUser(context.user.clone())).await.map_err(unavailable)?;
    Ok(all.iter().map(shown).collect())
}

async fn cancel(id: &str, context: &CallContext) -> Result<Value, Failure> {
    match context.reminders.remove_reminder(&context.user, id).await.map_err(unavailable)? {
        true => Ok(json!({"cancelled": id})),
        false => Err(Failure::new("not_found", "No reminder has that id. It may have fired. List them to see.")),
    }
}

/// In milliseconds since 1970. A time with no offset is in UTC, as is the time that the model is told.
fn parse_time(text: &str, now: i64) -> Result<i64, String> {
    let after = |wait: std::time::Duration| Timestamp::from_millisecond(now).ok()?.checked_add(wait).ok();
    let time = match humantime::parse_duration(text.to_lowercase().trim_start_matches("in ").trim_start_matches('+')) {
        Ok(wait) => after(wait),
        Err(_) if text.ends_with(']') => text.parse::<ZonedDateTime>().ok().map(|time| time.timestamp()),
        Err(_) => text.parse().ok().or_else(|| Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok()),
    };
    let now_shown = in_utc(now);
    match time.map(Timestamp::as_millisecond) {
        Some(time) if time >= now - GRACE_MILLIS => Ok(time),
        Some(_) => Err(format!("That time has passed. It is now {now_shown}.")),
        None => Err(format!("`at` must be a wait such as 20m, 2h or 3d, or a time such as {now_shown}, which is now.")),
    }
}

fn in_utc(millis: i64) -> String {
    format!("{:.0}", Timestamp::from_millisecond(millis).unwrap_or(Timestamp::MAX))
}

fn shown(reminder: &Reminder) -> Value {
    let mut shown = json!({"id": reminder.id, "at": in_utc(reminder.at), "prompt": reminder.prompt});
    if reminder.untrusted {
        shown["untrusted"] = true.into();
    }
    shown
}

fn unavailable(error: StoreError) -> Failure {
    tracing::warn!("reminders cannot be used: {error}");
    Failure::new(code::UNAVAILABLE, "The reminders cannot be reached. Try again later.")
}

#[async_trait]
impl ToolSource for ReminderTools {
    fn name(&self) -> &str {
        HARNESS
    }

    fn tools(&self) -> &[ToolSpec] {
        &self.0
    }

    fn keeps_the_models_words(&self) -> bool {
        true
    }

    async fn call(&self, tool: &str, arguments: Value, context: CallContext) -> ToolOutcome {
        let text = |name: &str| arguments[name].as_str().unwrap_or_default().trim();
        let result = match tool {
            REMIND => remind(text("at"), text("prompt"), &context).await,
            LIST => list(&context).await,
            _ => cancel(text("id"), &context).await,
        };
        result.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_a_wait_or_a_moment_that_has_not_passed() {
        let now = "2027-01-31T08:00Z".parse::<Timestamp>().unwrap().as_millisecond();
        let parsed = |text| parse_time(text, now).map(in_utc);
        for text in [
            "90m",
            "in 1 hour 30 minutes",
            "+1h30m",
            "2027-01-31T09:30:00Z",
            "2027-01-31T10:30+01:00",
            "2027-01-31 09:30",
            "2027-01-31T10:30[Europe/Oslo]",
        ] {
            assert_eq!(parsed(text).as_deref(), Ok("2027-01-31T09:30:00Z"), "{text}");
        }
        assert!(parsed("2027-01-30T09:00Z").unwrap_err().contains("has passed"));
        for text in ["tomorrow", "", "9", "999999 years"] {
            assert!(parsed(text).unwrap_err().contains("2027-01-31T08:00:00Z, which is now"), "{text}");
        }
    }
}
