//! OCI registries, with components laid out as the CNCF's Wasm artifacts are.

use std::collections::BTreeMap;
use std::time::SystemTime;

use docker_credential::{CredentialRetrievalError, DockerCredential};
use oci_client::client::{ClientConfig, ClientProtocol, Config, ImageLayer};
use oci_client::errors::{OciDistributionError, OciErrorCode};
use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciImageManifest};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference};
use serde_json::json;

use crate::download::{STALL, collect};
use crate::{Component, Error, Result};

const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
const LAYER_TYPE: &str = "application/wasm";

/// The registry must be named, so that a mistyped file's name is never looked up on a public one.
pub(crate) fn reference(text: &str) -> Result<Reference> {
    let text = text.trim_start_matches("oci://");
    let names_registry = text.split_once('/').is_some_and(|(host, _)| host.contains(['.', ':']) || host == "localhost");
    text.parse().ok().filter(|_| names_registry).ok_or_else(|| {
        Error::Usage(format!(
            "{text:?} is not a file, a URL or a registry reference\n  \
             a reference is in lower case, like registry.example.com/team/weather:1.0.0, or terret:web for a standard plugin"
        ))
    })
}

/// Gives the reference that it was pushed to. Without a tag, that has the package's version.
pub async fn publish(component: &Component, to: &str) -> Result<String> {
    let mut reference = reference(to)?;
    let package = component.manifest.as_ref().map(|manifest| &manifest.package);
    if let Some(package) = package.filter(|_| !to.rsplit('/').next().is_some_and(|last| last.contains(':'))) {
        reference = self::reference(&format!("{to}:{}", package.version.replace('+', "_")))?;
    }
    let annotation = |key: &str, value: &str| (format!("org.opencontainers.image.{key}"), value.to_owned());
    let title = format!("{}.wasm", package.map_or("plugin", |package| &package.name));
    let layers =
        [ImageLayer::new(component.bytes().to_vec(), LAYER_TYPE.into(), Some([annotation("title", &title)].into()))];
    let config = json!({
        "created": humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        "architecture": "wasm",
        "os": "wasip2",
        "layerDigests": [component.digest()],
        "component": {"exports": component.exports, "imports": component.imports},
    });
    let config = Config::new(config.to_string(), CONFIG_TYPE.into(), None);
    let annotations = package.map(|package| {
        let described =
            [("version", &package.version), ("description", &package.description), ("licenses", &package.license)];
        BTreeMap::from_iter(
            described.into_iter().filter(|(_, text)| !text.is_empty()).map(|(key, text)| annotation(key, text)),
        )
    });
    let manifest = OciImageManifest {
        media_type: Some(OCI_IMAGE_MEDIA_TYPE.into()),
        ..OciImageManifest::build(&layers, &config, annotations)
    };
    let push = async {
        let registry = Registry::of(&reference)?;
        let pushed = registry.client.push(&reference, &layers, config, &registry.login, Some(manifest)).await;
        pushed.map_err(|error| registry.explain(error))
    };
    push.await.map_err(|why| Error::Failed(format!("{reference} was not published: {why}")))?;
    Ok(reference.to_string())
}

pub(crate) async fn pull(reference: &Reference, digest: Option<&str>) -> Result<Vec<u8>, String> {
    let registry = Registry::of(reference)?;
    let explain = |error| registry.explain(error);
    registry.client.store_auth_if_needed(reference.resolve_registry(), &registry.login).await;
    let digest = match digest {
        Some(digest) => digest.to_owned(),
        None => {
            let (manifest, _) =
                registry.client.pull_image_manifest(reference, &registry.login).await.map_err(explain)?;
            // Other hosts put layers of their own beside the component, such as Wassette's policy.
            let components = Vec::from_iter(manifest.layers.iter().filter(|layer| layer.media_type == LAYER_TYPE));
            match (manifest.layers.as_slice(), components.as_slice()) {
                (_, [layer]) => layer.digest.clone(),
                ([layer], _) if layer.media_type.contains("wasm") => layer.digest.clone(),
                _ => return Err(format!("it is not a Wasm artifact, which has one layer of type {LAYER_TYPE}")),
            }
        }
    };
    // The stream fails at its end if the content does not have that digest.
    collect(registry.client.pull_blob_stream(reference, digest.as_str()).await.map_err(explain)?).await
}

struct Registry {
    host: String,
    client: Client,
    login: RegistryAuth,
    /// Why stored credentials could not be read. A public package needs none.
    doubt: Option<CredentialRetrievalError>,
}

impl Registry {
    fn of(reference: &Reference) -> Result<Self, String> {
        let host = reference.resolve_registry().to_owned();
        // As with Docker, only a registry on this machine is spoken to in the clear.
        let is_local = matches!(host.split(':').next(), Some("localhost" | "127.0.0.1"));
        terret_net::prepare_tls();
        let client = Client::try_from(ClientConfig {
            protocol: ClientProtocol::HttpsExcept(Vec::from_iter(is_local.then(|| host.clone()))),
            // Several large registries take no chunked upload.
            use_monolithic_push: true,
            read_timeout: Some(STALL * 10),
            connect_timeout: Some(terret_net::CONNECT_TIMEOUT),
            user_agent: terret_net::USER_AGENT,
            // This client can only be kept from the system's proxy by one of its own, which here serves no host.
            http_proxy: is_local.then(|| format!("http://{host}")),
            no_proxy: is_local.then(|| "localhost,127.0.0.1,*".into()),
            ..ClientConfig::default()
        });
        let server = if host == "index.docker.io" { "https://index.docker.io/v1/" } else { &host };
        let (login, doubt) = match docker_credential::get_credential(server) {
            Ok(DockerCredential::UsernamePassword(user, password)) => (RegistryAuth::Basic(user, password), None),
            // The user name by which Azure's registry, which issues these, recognises one.
            Ok(DockerCredential::IdentityToken(token)) => {
                (RegistryAuth::Basic("00000000-0000-0000-0000-000000000000".into(), token), None)
            }
            Err(error) => (RegistryAuth::Anonymous, Some(error)),
        };
        Ok(Self { host, client: client.map_err(|error| error.to_string())?, login, doubt })
    }

    fn explain(&self, error: OciDistributionError) -> String {
        use OciDistributionError::{
            AuthenticationFailure, RegistryError, RequestError, ServerError, UnauthorizedError,
        };
        let status = match &error {
            AuthenticationFailure(_) | UnauthorizedError { .. } => Some(401),
            ServerError { code, .. } => Some(*code),
            RequestError(error) => error.status().map(u16::from),
            RegistryError { envelope, .. } => envelope.errors.first().and_then(|error| match error.code {
                OciErrorCode::Unauthorized | OciErrorCode::Denied => Some(401),
                OciErrorCode::ManifestUnknown | OciErrorCode::NameUnknown | OciErrorCode::BlobUnknown => Some(404),
                _ => None,
            }),
            _ => None,
        };
        let host = &self.host;
        match (status, &self.doubt, &error) {
            (Some(401 | 403), None, _) => format!("{host} refused your stored credentials\n  run: docker login {host}"),
            (Some(401 | 403), Some(doubt), _) => format!("{host} wants a login ({doubt})\n  run: docker login {host}"),
            (Some(404), ..) => format!("{host} does not have it; check the name and the tag"),
            (None, _, RequestError(error)) => format!("{host} cannot be reached ({})", terret_net::cause(error)),
            _ => error.to_string(),
        }
    }
}
