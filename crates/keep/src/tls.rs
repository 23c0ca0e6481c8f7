//! TLS over a tunnel, and random numbers from the same library.

use std::io;
use std::sync::Arc;

use ipc::keep::{Failure, FailureKind};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, RootCertStore};
use tokio_rustls::TlsConnector;

use crate::link::{Stream, network};
use crate::table::Destination;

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
        match self.connector.connect(self.name.clone(), tunnel).await {
            Ok(stream) => Ok(Box::new(stream)),
            Err(error) if error.get_ref().is_some_and(|inner| inner.is::<rustls::Error>()) => {
                Err(Failure { kind: FailureKind::Tls, message: format!("TLS failed: {error}") })
            }
            Err(error) => Err(network(format_args!("the TLS handshake broke off: {error}"))),
        }
    }

    pub(crate) fn new(destination: &Destination) -> Result<Self, String> {
        let mut roots = RootCertStore::empty();
        match &destination.ca_pem {
            None => roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned()),
            Some(pem) => {
                for certificate in CertificateDer::pem_slice_iter(pem.as_bytes()) {
                    let certificate =
                        certificate.map_err(|error| format!("`ca` is not PEM: {error}"))?;
                    roots
                        .add(certificate)
                        .map_err(|error| format!("`ca` is not usable: {error}"))?;
                }
            }
        }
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
