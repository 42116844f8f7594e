//! `terret doctor`: tries each thing outside Terret that an app depends on. None of the app's own tools is called.

mod app;
mod finding;
mod machine;
mod model;

use std::path::Path;
use std::sync::Arc;

use finding::Report;
pub use finding::{Finding, Verdict};

use crate::Progress;
use crate::app::definition::Definition;
use crate::progress::OnProgress;

/// One fault does not stop the checks that can do without that part.
pub async fn examine(folder: &Path, on_progress: impl Fn(Progress) + Send + Sync + 'static, report: Report<'_>) {
    let on_progress: OnProgress = Arc::new(on_progress);
    machine::check_cache(report);
    machine::check_toolchains(folder, report);
    let mut definition = match Definition::read(folder) {
        Ok(definition) => definition,
        Err(error) => return app::report_problems(error.problems(), report),
    };
    let agent = app::load(folder, on_progress.clone(), report).await;
    // Loading has reported any fault in the apps under this one.
    let _ = definition.read_team(&[]);
    for each in definition.tree() {
        app::check_remote_agents(each, report).await;
        app::check_embedder(each, on_progress.clone(), report).await;
    }
    app::check_store(&definition, report).await;
    model::check_all(&definition, agent.as_ref(), report).await;
}
