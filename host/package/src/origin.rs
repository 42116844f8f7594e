//! Where a package comes from. A download stays in memory until it is whole and checked.

use std::fmt;
use std::path::{Path, PathBuf};

use oci_client::Reference;
use url::Url;

use crate::download::download;
use crate::{Component, Error, Result, registry};

const STANDARD: &str = "terret:";

#[derive(Clone, Debug)]
pub enum Origin {
    Registry(Reference),
    Url(Url),
    File(PathBuf),
    /// One that the binary carries.
    Standard(String),
}

impl Origin {
    /// A relative path is taken from `base`.
    pub fn parse(text: &str, base: &Path) -> Result<Self> {
        if let Some(name) = text.strip_prefix(STANDARD) {
            return standard_names().any(|known| known == name).then(|| Self::Standard(name.into())).ok_or_else(|| {
                Error::Usage(format!(
                    "there is no standard plugin `{name}`; they are: {}",
                    Vec::from_iter(standard_names()).join(", ")
                ))
            });
        }
        let url = Url::parse(text).ok();
        if let Some(url) = url.clone().filter(|url| matches!(url.scheme(), "http" | "https")) {
            if !url.username().is_empty() || url.password().is_some() {
                return Err(Error::Usage(
                    "the URL holds credentials, which terret.lock would keep; download the file, and add that".into(),
                ));
            }
            return Ok(Self::Url(url));
        }
        if let Some(path) = url.filter(|url| url.scheme() == "file").and_then(|url| url.to_file_path().ok()) {
            return Ok(Self::File(path));
        }
        let is_path = text.starts_with(['.', '/']) || text.ends_with(".wasm") || base.join(text).is_file();
        if is_path && !text.starts_with("oci://") {
            return Ok(Self::File(base.join(text)));
        }
        registry::reference(text).map(Self::Registry)
    }

    /// With a digest, exactly that component, wherever a tag has moved since.
    pub async fn fetch(&self, digest: Option<&str>) -> Result<Component> {
        let bytes = match self {
            Self::File(path) => terret_sandbox::read_component(path).map_err(|error| error.to_string()),
            Self::Standard(name) => {
                standard(name).map(|component| component.bytes().to_vec()).map_err(|error| error.to_string())
            }
            Self::Url(url) => download(url).await,
            Self::Registry(reference) => registry::pull(reference, digest).await,
        };
        let fault = |why: &dyn fmt::Display| Error::Failed(format!("{self}: {why}"));
        let bytes = bytes.map_err(|why| fault(&why))?;
        if digest.is_some_and(|digest| digest != terret_sandbox::sha256(&bytes)) {
            return Err(fault(&format!(
                "it differs from terret.lock, so it was not installed\n  if the change is meant, review it with: \
                    terret plugin add {self}"
            )));
        }
        Component::new(bytes).map_err(|error| fault(&error))
    }

    /// As the lock keeps it: a file near the app by its relative path, so that it holds in another checkout.
    pub(crate) fn in_lock(&self, app: &Path) -> String {
        let Self::File(path) = self else { return self.to_string() };
        let path = path.canonicalize().unwrap_or(path.clone());
        let app = app.canonicalize().unwrap_or(app.into());
        let near = [(app.as_path(), "."), (app.parent().unwrap_or(&app), "..")];
        let relative =
            near.iter().find_map(|(folder, name)| Some(Path::new(name).join(path.strip_prefix(folder).ok()?)));
        relative.unwrap_or(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }

    /// Whether both are in one publisher's hands, whatever their versions.
    pub(crate) fn is_beside(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Registry(a), Self::Registry(b)) => (a.registry(), a.repository()) == (b.registry(), b.repository()),
            (Self::Url(a), Self::Url(b)) => a.join(".") == b.join("."),
            (Self::File(a), Self::File(b)) => a.canonicalize().ok() == b.canonicalize().ok(),
            (Self::Standard(a), Self::Standard(b)) => a == b,
            _ => false,
        }
    }

    /// The name for a component that has no manifest.
    pub(crate) fn stem(&self) -> String {
        let path = match self {
            Self::Registry(reference) => Path::new(reference.repository()),
            Self::Url(url) => Path::new(url.path()),
            Self::File(path) => path,
            Self::Standard(name) => Path::new(name),
        };
        path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Registry(reference) => write!(formatter, "oci://{reference}"),
            Self::Standard(name) => write!(formatter, "{STANDARD}{name}"),
            Self::Url(url) => url.fmt(formatter),
            Self::File(path) => formatter.write_str(&terret_core::text::shown_path(path)),
        }
    }
}

pub(crate) fn standard_names() -> impl Iterator<Item = &'static str> {
    terret_assets::folder("plugins").filter_map(|(path, _)| path.strip_suffix("/plugin.toml"))
}

pub(crate) fn standard(name: &str) -> Result<Component> {
    let manifest = terret_assets::text(&format!("plugins/{name}/plugin.toml")).unwrap_or_default();
    Component::new(terret_assets::component(name).unwrap_or_default().into())?.with_manifest(manifest)
}
