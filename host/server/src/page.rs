//! The web page: the app's own `ui/` folder if it has one, and otherwise the one in the binary.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{Method, Uri, header};
use axum::response::{IntoResponse, Response};

use crate::error::Refusal;
use crate::state::Server;

pub(crate) async fn file(State(server): State<Arc<Server>>, method: Method, uri: Uri) -> Result<Response, Refusal> {
    let mut name =
        percent_encoding::percent_decode_str(uri.path().trim_start_matches('/')).decode_utf8_lossy().into_owned();
    if name.is_empty() || name.ends_with('/') {
        name += "index.html";
    }
    let own = server.apps.current().page;
    let kind = mime_guess::from_path(&name).first_or_octet_stream();
    let content = if !matches!(method, Method::GET | Method::HEAD) {
        None
    } else if own.is_dir() {
        tokio::task::spawn_blocking(move || std::fs::read(inside(&own, &name)?).ok())
            .await
            .ok()
            .flatten()
            .map(Bytes::from)
    } else {
        terret_assets::folder("host/server/ui")
            .find(|(path, _)| *path == name)
            .map(|(_, content)| Bytes::from_static(content))
    };
    let kind = if kind.type_() == "text" { format!("{kind}; charset=utf-8") } else { kind.to_string() };
    Ok(([(header::CONTENT_TYPE, kind)], content.ok_or(Refusal::not_found("route; /openapi.json lists them"))?)
        .into_response())
}

/// Neither hidden files, nor what `..` or a link leads to outside the folder.
fn inside(folder: &Path, name: &str) -> Option<PathBuf> {
    let path = folder.join(name).canonicalize().ok()?;
    let is_hidden = name.split(['/', '\\']).any(|part| part.starts_with('.'));
    (!is_hidden && path.starts_with(folder.canonicalize().ok()?) && path.is_file()).then_some(path)
}
