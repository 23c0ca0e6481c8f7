//! TLS over a tunnel, and random numbers from the same library.

use std::io;
use std::sync::Arc;

use ipc::keep::{Failure, FailureKind};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{CertificateError, ClientConfig, RootCertStore};
use tokio_rustls::TlsConnector;

use crate::link::{Stream, network};
use crate::table::Destination;

const OTHER_ROOT: &str =
    "; if a company's own root certificate vouches for it, name that with `ca`";

pub(crate) type Roots = Arc<RootCertStore>;

/// For destinations without a `ca` of their own. `pem` may be a system's whole bundle, in which
/// one odd certificate must not spoil the rest.
pub(crate) fn common_roots(pem: Option<&str>) -> Result<Roots, String> {
    let mut roots = RootCertStore::from_iter(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
    if let Some(pem) = pem {
        let (added, _) = roots.add_parsable_certificates(certificates(pem)?);
        if added == 0 {
            return Err("the top-level `ca` holds no usable certificate".into());
        }
    }
    Ok(roots.into())
}

fn own_roots(pem: &str) -> Result<Roots, String> {
    let mut roots = RootCertStore::empty();
    for certificate in certificates(pem)? {
        roots.add(certificate).map_err(|error| format!("`ca` is not usable: {error}"))?;
    }
    Ok(roots.into())
}

fn certificates(pem: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let all = CertificateDer::pem_slice_iter(pem.as_bytes());
    all.collect::<Result<_, _>>().map_err(|error| format!("`ca` is not PEM: {error}"))
}

/// Whom a destination must prove to be, and to which roots.
pub(crate) struct Tls {
    connector: TlsConnector,
    name: ServerName<'static>,
}

#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but is far smaller than AWS-LC"
)]
fn provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

impl Tls {
    pub(crate) async fn secure(&self, tunnel: Box<dyn Stream>) -> Result<Box<dyn Stream>, Failure> {
        let error = match self.connector.connect(self.name.clone(), tunnel).await {
            Ok(stream) => return Ok(Box::new(stream)),
            Err(error) => error,
        };
        let fix = match error.get_ref().and_then(|inner| inner.downcast_ref()) {
            Some(rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer)) => OTHER_ROOT,
            Some(_) => "",
            None => return Err(network(format_args!("the TLS handshake broke off: {error}"))),
        };
        Err(Failure { kind: FailureKind::Tls, message: format!("TLS failed: {error}{fix}") })
    }

    pub(crate) fn new(destination: &Destination, common: &Roots) -> Result<Self, String> {
        let roots = destination.ca_pem.as_deref().map_or(Ok(Arc::clone(common)), own_roots)?;
        let config = ClientConfig::builder_with_provider(Arc::new(provider()))
            .with_safe_default_protocol_versions()
            .map_err(|error| error.to_string())?
            .with_root_certificates(roots)
            .with_no_client_auth();
        let name =
            ServerName::try_from(destination.host.clone()).map_err(|error| error.to_string())?;
        Ok(Self { connector: Arc::new(config).into(), name })
    }
}

/// 128 random bits, in hexadecimal.
pub(crate) fn random() -> io::Result<String> {
    let mut bytes = [0; 16];
    provider().secure_random.fill(&mut bytes).map_err(|_| io::Error::other("no random bytes"))?;
    Ok(format!("{:032x}", u128::from_ne_bytes(bytes)))
}
