//! The granted folders and the files in them. The sandbox is what keeps a call inside; this module explains why.

use std::{fs, io};

use terret_sdk::{Failure, data};

#[data]
pub struct File {
    pub path: String,
    bytes: u64,
}

fn roots() -> Vec<String> {
    wasip2::filesystem::preopens::get_directories().into_iter().map(|(_, name)| plain(&name)).collect()
}

fn plain(path: &str) -> String {
    path.replace('\\', "/").trim_start_matches("./").trim_end_matches('/').to_owned()
}

/// The path in its plain form. Outside every grant, the system would only say that there is no such file.
pub fn granted(path: &str) -> Result<String, Failure> {
    let path = plain(path);
    let roots = roots();
    if roots.iter().any(|root| is_within(&path, root)) {
        return Ok(path);
    }
    let remedy = match roots.is_empty() {
        true => "Grant one with `read` or `write` in agent.toml".into(),
        false => format!("Begin a path with one of: {}", roots.join(", ")),
    };
    Err(Failure::new("permission_denied", format!("`{path}` is not in a granted folder. {remedy}.")))
}

fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub fn failure(verb: &str, path: &str, error: &io::Error) -> Failure {
    let (code, cause) = match error.kind() {
        io::ErrorKind::NotFound => ("not_found", "it does not exist. Use list_files to see what does".into()),
        io::ErrorKind::PermissionDenied => ("permission_denied", "no granted folder allows that".into()),
        io::ErrorKind::IsADirectory => ("bad_input", "it is a folder".into()),
        _ => ("failed", error.to_string()),
    };
    Failure::new(code, format!("`{path}` cannot be {verb}: {cause}."))
}

/// In order of their paths. Hidden files and linked folders are passed over.
pub fn files_under(path: Option<&str>) -> Result<Vec<File>, Failure> {
    let mut waiting = match path.map(plain).as_deref() {
        None | Some("" | ".") => roots(),
        Some(path) => vec![granted(path)?],
    };
    let mut files = Vec::new();
    while let Some(path) = waiting.pop() {
        visit(&path, &mut files, &mut waiting).map_err(|error| failure("listed", &path, &error))?;
    }
    files.sort_by(|one, other| one.path.cmp(&other.path));
    files.dedup_by(|one, other| one.path == other.path);
    Ok(files)
}

fn visit(path: &str, files: &mut Vec<File>, waiting: &mut Vec<String>) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_dir() {
        files.push(File { path: path.into(), bytes: metadata.len() });
        return Ok(());
    }
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if !name.starts_with('.') && (entry.file_type()?.is_dir() || entry.path().is_file()) {
            waiting.push(format!("{path}/{name}"));
        }
    }
    Ok(())
}
