//! Which certificate do we show?

mod authority;
mod names;

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};
use parking_lot::RwLock;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use x509_parser::extensions::GeneralName;

use self::authority::Authority;
pub use self::authority::ca_file;
pub use self::names::{Name, is_private};
use crate::config::{Settings, TlsConfig};
use crate::health::{TlsStatus, at, now};

const RENEW_BEFORE: SignedDuration = SignedDuration::from_hours(30 * 24);

/// A certificate with its key, and what it says.
#[derive(Clone, Debug)]
struct Leaf {
    key: Arc<CertifiedKey>,
    names: Vec<Name>,
    valid: std::ops::Range<Timestamp>,
}

impl Leaf {
    fn new(chain: Vec<CertificateDer<'static>>, key: PrivateKeyDer<'static>) -> Result<Self> {
        let (_, parsed) = x509_parser::parse_x509_certificate(chain.first().context("it holds no certificate")?)?;
        let names = parsed.subject_alternative_name()?.into_iter().flat_map(|names| &names.value.general_names);
        let names = names.filter_map(|name| match name {
            GeneralName::DNSName(name) => Some(Name::parse(name)),
            GeneralName::IPAddress(bytes) => names::address_from(bytes).map(Name::Address),
            _ => None,
        });
        let valid = at(parsed.validity().not_before.timestamp())..at(parsed.validity().not_after.timestamp());
        let names = names.collect();
        let key = CertifiedKey::from_der(chain, key, &rustls::crypto::aws_lc_rs::default_provider())
            .context("the key does not fit the certificate")?;
        Ok(Self { key: Arc::new(key), names, valid })
    }

    fn from_files(cert: &Path, key: &Path) -> Result<Self> {
        let chain = CertificateDer::pem_file_iter(cert)
            .and_then(Iterator::collect)
            .with_context(|| format!("cannot read tls.cert {}", cert.display()))?;
        let secret =
            PrivateKeyDer::from_pem_file(key).with_context(|| format!("cannot read tls.key {}", key.display()))?;
        Self::new(chain, secret).with_context(|| format!("cannot use tls.cert {}", cert.display()))
    }
}

#[derive(Debug, Default)]
struct Current {
    /// From the private CA.
    private: Option<Leaf>,
    /// From the user's files.
    own: Option<Leaf>,
    /// Every name that this machine goes by, best first, whether or not a certificate may hold it.
    names: Vec<Name>,
    problems: Vec<String>,
}

#[derive(Debug)]
pub struct Certificates {
    authority: Authority,
    listening: SocketAddr,
    current: RwLock<Current>,
}

impl Certificates {
    /// Creates the CA on the first run.
    pub fn open(settings: &Settings, listening: SocketAddr) -> Result<Arc<Self>> {
        let config = &settings.config.tls;
        let authority = Authority::open(&settings.data_dir, &config.names)?;
        // Later, a bad file leaves the old certificate in use; now there is none.
        if let (Some(cert), Some(key)) = (&config.cert, &config.key) {
            Leaf::from_files(cert, key)?;
        }
        let certificates = Self { authority, listening, current: RwLock::default() };
        certificates.refresh(config)?;
        Ok(Arc::new(certificates))
    }

    /// Follows the machine's names, the clock and the user's files. It writes nothing.
    pub fn refresh(&self, config: &TlsConfig) -> Result<()> {
        let names = names::of_this_machine(&config.names);
        let (covered, refused): (Vec<Name>, Vec<Name>) =
            names.iter().cloned().partition(|name| self.authority.permits(name));
        let (mut private, mut own) = {
            let current = self.current.read();
            (current.private.clone(), current.own.clone())
        };
        if !private.as_ref().is_some_and(|leaf| {
            leaf.names == covered && leaf.valid.start <= now() && now() + RENEW_BEFORE < leaf.valid.end
        }) {
            private = Some(self.authority.issue(&covered)?);
        }
        let mut problems = Vec::new();
        match config.cert.as_ref().zip(config.key.as_ref()).map(|(cert, key)| Leaf::from_files(cert, key)).transpose() {
            Ok(read) => own = read,
            Err(error) => problems.push(format!("{error:#}; the previous certificate stays in use")),
        }
        for name in
            refused.iter().filter(|name| own.is_none() && config.names.iter().any(|typed| Name::parse(typed) == **name))
        {
            problems.push(format!(
                "{name} is outside the CA's name constraints, so it is not in the certificate; use a name under .local, .lan, \
                 .home.arpa, .internal or .ts.net, or set tls.cert and tls.key"
            ));
        }
        *self.current.write() = Current { private, own, names, problems };
        Ok(())
    }

    pub fn server_config(self: &Arc<Self>) -> Result<rustls::ServerConfig> {
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let builder = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        let mut config = builder.with_no_client_auth().with_cert_resolver(self.clone());
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        Ok(config)
    }

    /// Whether a request for this host is meant for us, and not a public name that was pointed here.
    pub fn answers_to(&self, host: &Name) -> bool {
        let current = self.current.read();
        let in_own = || current.own.iter().flat_map(|leaf| &leaf.names).any(|name| name.covers(host));
        matches!(host, Name::Address(_)) || host.is_local() || current.names.contains(host) || in_own()
    }

    pub fn status(&self) -> TlsStatus {
        let current = self.current.read();
        let Some(leaf) = current.own.as_ref().or(current.private.as_ref()) else { return TlsStatus::default() };
        let (bound, port) = (self.listening.ip(), self.listening.port());
        let reachable = |name: &&Name| match name {
            Name::Address(address) => {
                *address == bound || (bound.is_unspecified() && (bound.is_ipv6() || address.is_ipv4()))
            }
            Name::Host(host) if host == "localhost" => bound.is_unspecified() || bound.is_loopback(),
            Name::Host(host) => !host.starts_with('*') && (!bound.is_loopback() || current.own.is_some()),
        };
        TlsStatus {
            source: if current.own.is_some() { "files" } else { "private-ca" }.into(),
            names: leaf.names.iter().map(Name::to_string).collect(),
            expires: Some(leaf.valid.end),
            urls: leaf.names.iter().filter(reachable).map(|name| name.url(port)).collect(),
            problems: current.problems.clone(),
        }
    }
}

impl ResolvesServerCert for Certificates {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let current = self.current.read();
        current.own.as_ref().or(current.private.as_ref()).map(|leaf| leaf.key.clone())
    }
}
