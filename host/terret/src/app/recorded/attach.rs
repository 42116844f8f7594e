//! Gives each app of a tree its part of a recording.

use std::sync::Arc;

use terret_models::Tape;

use super::Recorded;
use crate::app::definition::Definition;

/// A variable whose name has one of these in it is taken for a secret, wherever the app uses it.
const SECRET_WORDS: [&str; 8] = ["KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "CREDENTIAL", "AUTH", "COOKIE"];

/// Puts an app, and every app under it, under a recording.
pub(crate) fn attach(app: &mut Definition, tape: &Arc<Tape>, prefix: &str) {
    let is_secret = |name: &str| {
        name.to_uppercase()
            .split('_')
            .any(|word| SECRET_WORDS.iter().any(|end| word.trim_end_matches('S').ends_with(end)))
    };
    app.environment.values_where(is_secret).iter().for_each(|secret| tape.hide(secret));
    app.environment.recorded = Some(Recorded { tape: tape.clone(), prefix: prefix.into() });
    for (name, specialist) in &mut app.apps {
        attach(specialist, tape, &format!("{prefix}{name}/"));
    }
}
