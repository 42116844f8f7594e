//! From a `postgres://` URL to a way of connecting. `sslmode` and `sslrootcert` mean what they do to libpq.

use std::sync::Arc;
use std::time::Duration;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

const POOL_SIZE: usize = 10;

#[derive(Clone)]
pub(super) struct Address {
    pub(super) config: Config,
    pub(super) tls: MakeRustlsConnect,
    pub(super) pool_size: usize,
}

impl Address {
    /// Its errors never quote the URL, which may hold a password.
    pub(super) fn parse(url: &str) -> Result<Self, String> {
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let mut mode = "prefer";
        let mut roots = None;
        let mut pool_size = POOL_SIZE;
        let mut others = Vec::new();
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslmode", value)) => mode = value,
                Some(("sslrootcert", path)) => {
                    roots = Some(percent_encoding::percent_decode_str(path).decode_utf8_lossy())
                }
                Some(("pool_size", size)) => {
                    pool_size =
                        size.parse().ok().filter(|size| *size > 0).ok_or("`pool_size` must be a number above 0")?
                }
                _ => others.push(pair),
            }
        }
        let parsed = format!("{base}?{}", others.join("&")).parse::<Config>();
        let mut config = parsed.map_err(|error| {
            format!("{}; write it like postgres://user:password@host/database", terret_net::root_cause(&error))
        })?;
        config.ssl_mode(match mode {
            "disable" => SslMode::Disable,
            "allow" | "prefer" => SslMode::Prefer,
            "require" | "verify-ca" | "verify-full" => SslMode::Require,
            _ => return Err("`sslmode` must be disable, prefer, require or verify-full".into()),
        });
        if config.get_application_name().is_none() {
            config.application_name("terret");
        }
        config.connect_timeout(config.get_connect_timeout().copied().unwrap_or(Duration::from_secs(5)));
        Ok(Self { config, tls: MakeRustlsConnect::new(tls(mode.starts_with("verify"), roots.as_deref())?), pool_size })
    }

    /// Such as `db.example.com:5432/agents`.
    pub(super) fn shown(&self) -> String {
        let host = if let Some(Host::Tcp(host)) = self.config.get_hosts().first() { host } else { "a local socket" };
        format!(
            "{host}:{}/{}",
            self.config.get_ports().first().unwrap_or(&5432),
            self.config.get_dbname().unwrap_or_default()
        )
    }
}

fn tls(verifies: bool, roots: Option<&str>) -> Result<ClientConfig, String> {
    let builder = ClientConfig::builder_with_provider(terret_net::prepare_tls()).with_safe_default_protocol_versions();
    let builder = builder.map_err(|error| error.to_string())?;
    let builder = match (roots, verifies) {
        (Some("system"), _) | (None, true) => builder.with_platform_verifier().map_err(|error| error.to_string())?,
        (Some(file), _) => {
            let certificates =
                CertificateDer::pem_file_iter(file).map_err(|error| format!("cannot read `sslrootcert`: {error}"))?;
            let mut store = RootCertStore::empty();
            store.add_parsable_certificates(certificates.flatten());
            builder.with_root_certificates(store)
        }
        (None, false) => {
            let anyone = Anyone(builder.crypto_provider().signature_verification_algorithms);
            builder.dangerous().with_custom_certificate_verifier(Arc::new(anyone))
        }
    };
    Ok(builder.with_no_client_auth())
}

/// `prefer` and `require` encrypt without asking who is at the other end.
#[derive(Debug)]
struct Anyone(WebPkiSupportedAlgorithms);

type Checked<T> = Result<T, rustls::Error>;

impl ServerCertVerifier for Anyone {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Checked<ServerCertVerified> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        verify_tls12_signature(message, certificate, signed, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        verify_tls13_signature(message, certificate, signed, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
