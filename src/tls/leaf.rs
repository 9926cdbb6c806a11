//! A certificate that the server can show.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use foundation::clock::at;
use jiff::Timestamp;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use x509_parser::extensions::GeneralName;

use super::names::{self, Name};

/// A certificate with its key, and what it says.
#[derive(Clone, Debug)]
pub(super) struct Leaf {
    pub key: Arc<CertifiedKey>,
    pub names: Vec<Name>,
    pub valid: std::ops::Range<Timestamp>,
}

impl Leaf {
    pub fn new(chain: Vec<CertificateDer<'static>>, key: PrivateKeyDer<'static>) -> Result<Self> {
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

    pub fn from_files(cert: &Path, key: &Path) -> Result<Self> {
        let chain = CertificateDer::pem_file_iter(cert)
            .and_then(Iterator::collect)
            .with_context(|| format!("cannot read tls.cert {}", cert.display()))?;
        let secret =
            PrivateKeyDer::from_pem_file(key).with_context(|| format!("cannot read tls.key {}", key.display()))?;
        Self::new(chain, secret).with_context(|| format!("cannot use tls.cert {}", cert.display()))
    }

    /// The chain and the key, in one text.
    pub fn from_pem(pem: &[u8]) -> Result<Self> {
        Self::new(CertificateDer::pem_slice_iter(pem).collect::<Result<_, _>>()?, PrivateKeyDer::from_pem_slice(pem)?)
    }

    pub fn covers(&self, name: &Name) -> bool {
        self.names.iter().any(|own| own.covers(name))
    }
}
