//! Requests that trust some given CAs, the system's roots, or both.

use std::io::ErrorKind;
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{DigitallySignedStruct, SignatureScheme};
use ureq::http::{Request, Response};
use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig};
use ureq::{Agent, AsSendBody, Body};

use super::link::host_and_port;

const TO_CONNECT: Duration = Duration::from_secs(8);
/// The daemon closes a connection that has been idle for ten seconds.
const LONGEST_IDLE: Duration = Duration::from_secs(5);

pub fn certificates(pem: &[u8]) -> Vec<Certificate<'static>> {
    let certificate = |item| if let Ok(PemItem::Certificate(certificate)) = item { Some(certificate) } else { None };
    ureq::tls::parse_pem(pem).take_while(Result::is_ok).filter_map(certificate).collect()
}

/// One agent for each set of roots. A handshake that fails has sent nothing, so the next may try.
pub struct Https(Vec<Agent>);

impl Https {
    pub fn new(cas: &[Certificate<'static>], system: bool, proxy: Option<ureq::Proxy>, patience: Duration) -> Self {
        let given = (!cas.is_empty()).then(|| RootCerts::new_with_certs(cas));
        let agent = |roots| {
            let tls =
                TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(default_provider().into());
            Agent::config_builder()
                .tls_config(tls.build())
                .proxy(proxy.clone())
                .http_status_as_error(false)
                .max_redirects(0)
                .timeout_connect(Some(TO_CONNECT))
                .timeout_global(Some(patience))
                .max_idle_age(LONGEST_IDLE)
                .build()
                .into()
        };
        Self(given.into_iter().chain(system.then_some(RootCerts::PlatformVerifier)).map(agent).collect())
    }

    pub fn send(&self, request: &Request<impl AsSendBody + Clone>) -> Result<Response<Body>, ureq::Error> {
        self.run(|agent| agent.run(request.clone()))
    }

    /// For a body that can be read only once.
    pub fn run(
        &self,
        mut send: impl FnMut(&Agent) -> Result<Response<Body>, ureq::Error>,
    ) -> Result<Response<Body>, ureq::Error> {
        let mut first_refusal = None;
        for agent in &self.0 {
            match send(agent) {
                Err(error) if is_untrusted(&error) => first_refusal = first_refusal.or(Some(error)),
                outcome => return outcome,
            }
        }
        Err(first_refusal.unwrap_or(ureq::Error::Tls("no CA is trusted")))
    }
}

pub fn is_untrusted(error: &ureq::Error) -> bool {
    match error {
        ureq::Error::Rustls(_) => true,
        ureq::Error::Io(error) => {
            matches!(error.get_ref().and_then(|cause| cause.downcast_ref()), Some(rustls::Error::InvalidCertificate(_)))
        }
        _ => false,
    }
}

/// Nothing listened, so nothing was sent.
pub fn is_refused(error: &ureq::Error) -> bool {
    matches!(error, ureq::Error::Io(error) if error.kind() == ErrorKind::ConnectionRefused)
}

pub fn unreachable(url: &str, cause: &dyn std::fmt::Display) -> String {
    let on_mac = ", and that Privacy & Security lets this program use the local network";
    format!(
        "cannot reach Alexandria at {url} ({cause}); check that the server is on and its daemon runs, and that this \
         machine is on its network or tailnet{}",
        if cfg!(target_os = "macos") { on_mac } else { "" }
    )
}

/// The certificates that a server shows. The handshake is given up there, so they prove nothing yet.
pub fn shown_chain(url: &str) -> Result<Vec<CertificateDer<'static>>> {
    let (host, port) = host_and_port(url).context("the link has no address")?;
    let onlooker = Arc::new(Onlooker::default());
    let config = rustls::ClientConfig::builder_with_provider(default_provider().into())
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(onlooker.clone())
        .with_no_client_auth();
    let mut connection = rustls::ClientConnection::new(config.into(), ServerName::try_from(host.clone())?)?;
    let outcome = connect(&host, port).and_then(|mut stream| connection.complete_io(&mut stream));
    let cause = outcome.err().map_or("it shows no certificate".into(), |error| error.to_string());
    onlooker.0.get().cloned().with_context(|| unreachable(url, &cause))
}

pub fn connect(host: &str, port: u16) -> std::io::Result<TcpStream> {
    let mut outcome = Err(ErrorKind::AddrNotAvailable.into());
    for address in (host, port).to_socket_addrs()? {
        outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, TO_CONNECT));
    }
    let stream = outcome?;
    stream.set_read_timeout(Some(TO_CONNECT))?;
    Ok(stream)
}

/// Keeps the chain, and accepts nothing.
#[derive(Debug, Default)]
struct Onlooker(OnceLock<Vec<CertificateDer<'static>>>);

type Checked<T> = Result<T, rustls::Error>;
const DECLINED: rustls::Error = rustls::Error::InvalidCertificate(rustls::CertificateError::UnknownIssuer);

impl ServerCertVerifier for Onlooker {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer,
        rest: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Checked<ServerCertVerified> {
        self.0.get_or_init(|| [leaf].into_iter().chain(rest).map(|shown| shown.clone().into_owned()).collect());
        Err(DECLINED)
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        Err(DECLINED)
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        Err(DECLINED)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        default_provider().signature_verification_algorithms.supported_schemes()
    }
}
