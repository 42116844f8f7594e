//! What an app needs of this computer: a cache, and compilers for its plugins.

use std::path::Path;

use terret_package::build::{self, Language, Source};

use super::finding::{Finding, Report, Verdict};

const TOOLCHAINS: [(&str, &[Language]); 3] = [
    ("Rust", &[Language::Rust]),
    ("Python", &[Language::Python]),
    ("JavaScript and TypeScript", &[Language::JavaScript, Language::TypeScript]),
];

pub(super) fn check_cache(report: Report<'_>) {
    report(Finding::of("cache", try_cache()));
}

fn try_cache() -> Result<String, String> {
    const REMEDY: &str = "set TERRET_CACHE to a folder that you can write, or every start compiles the plugins again";
    let folder = terret_sandbox::cache_folder().ok_or(format!("there is no cache folder\n  {REMEDY}"))?;
    match std::fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(&folder)) {
        Ok(_) => Ok(format!("{} can be written", folder.display())),
        Err(error) => Err(format!("{} cannot be written ({error})\n  {REMEDY}", folder.display())),
    }
}

/// A missing compiler is a failure only where a plugin is waiting to be built with it.
pub(super) fn check_toolchains(app: &Path, report: Report<'_>) {
    let sources = build::sources(&app.join("plugins"));
    for (name, languages) in TOOLCHAINS {
        let waiting = sources.iter().find(|source| languages.contains(&source.language) && needs_building(source));
        let (verdict, message) = match (build::check_toolchain(languages[0], app), waiting) {
            (Ok(()), _) => (Verdict::Ok, format!("`terret build` can build {name}")),
            (Err(why), Some(source)) => (Verdict::Failed, format!("`{}` must be built, but {why}", source.name)),
            (Err(why), None) => (Verdict::Note, format!("only to build a plugin in {name}: {why}")),
        };
        report(Finding::new("toolchain", verdict, message));
    }
}

fn needs_building(source: &Source) -> bool {
    let runs_from_source = source.language == Language::Python && !source.component().exists();
    !runs_from_source && source.is_newer_than_component()
}
