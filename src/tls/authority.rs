//! The private CA. Its name constraints mean that trusting it exposes no public site.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use foundation::private_file;
use ipnet::IpNet;
use rcgen::{
    BasicConstraints, CertificateParams, CidrSubnet, DistinguishedName, DnType, ExtendedKeyUsagePurpose,
    GeneralSubtree, IsCa, Issuer, KeyPair, KeyUsagePurpose, NameConstraints,
};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use time::{Duration, OffsetDateTime};
use x509_parser::extensions::GeneralName;

use super::Leaf;
use super::names::{LOCAL_SUFFIXES, Name, PRIVATE_NETWORKS, address_from, is_under};

const LEAF_DAYS: i64 = 90;
/// For clients whose clock is behind.
const BACKDATED_DAYS: i64 = 2;

pub fn ca_file(data_dir: &Path) -> PathBuf {
    data_dir.join("tls/ca.pem")
}

#[derive(Debug)]
pub struct Authority {
    issuer: Issuer<'static, KeyPair>,
    certificate: CertificateDer<'static>,
    suffixes: Vec<String>,
    networks: Vec<IpNet>,
}

fn subject(name: &str) -> DistinguishedName {
    let mut subject = DistinguishedName::new();
    subject.push(DnType::CommonName, name);
    subject
}

/// Some clients reject a whole certificate over one malformed name.
fn is_well_formed(host: &str) -> bool {
    !host.contains('_') && rustls::pki_types::DnsName::try_from(host).is_ok()
}

impl Authority {
    /// Clients pin the CA, so one that cannot be read is an error, and is never replaced.
    pub fn open(data_dir: &Path, configured: &[String]) -> Result<Self> {
        let folder = data_dir.join("tls");
        if !folder.exists() || folder.read_dir()?.next().is_none() {
            // Both files appear at once, or neither.
            let (cert, key) = create(configured)?;
            let partial = data_dir.join("tls.partial");
            private_file::create_folder(&partial)?;
            private_file::replace(&partial.join("ca.key"), key.as_bytes())?;
            private_file::replace(&partial.join("ca.pem"), cert.as_bytes())?;
            std::fs::rename(&partial, &folder)?;
            private_file::sync_at(data_dir)?;
        }
        Self::existing(data_dir)
    }

    pub fn existing(data_dir: &Path) -> Result<Self> {
        let folder = data_dir.join("tls");
        Self::read(&ca_file(data_dir), &folder.join("ca.key")).with_context(|| {
            format!("cannot use the CA in {}; restore it from a backup, or move that folder away and pair each client again", folder.display())
        })
    }

    fn read(cert_file: &Path, key_file: &Path) -> Result<Self> {
        let certificate = CertificateDer::from_pem_file(cert_file).context("ca.pem")?;
        let key = KeyPair::from_pem(&std::fs::read_to_string(key_file).context("ca.key")?).context("ca.key")?;
        let (_, parsed) = x509_parser::parse_x509_certificate(&certificate)?;
        if *parsed.public_key().subject_public_key.data != *key.public_key_raw() {
            bail!("ca.key is not the key of ca.pem");
        }
        let (mut suffixes, mut networks) = (Vec::new(), Vec::new());
        let constraints = parsed.name_constraints()?.context("ca.pem has no name constraints")?;
        for subtree in constraints.value.permitted_subtrees.iter().flatten() {
            match subtree.base {
                GeneralName::DNSName(suffix) => suffixes.push(suffix.to_owned()),
                GeneralName::IPAddress(bytes) => {
                    let (address, mask) = bytes.split_at(bytes.len() / 2);
                    networks.extend(
                        address_from(address)
                            .zip(address_from(mask))
                            .and_then(|(address, mask)| IpNet::with_netmask(address, mask).ok()),
                    );
                }
                _ => {}
            }
        }
        Ok(Self { issuer: Issuer::from_ca_cert_der(&certificate, key)?, certificate, suffixes, networks })
    }

    pub fn permits(&self, name: &Name) -> bool {
        match name {
            Name::Host(host) => is_well_formed(host) && self.suffixes.iter().any(|suffix| is_under(host, suffix)),
            Name::Address(address) => self.networks.iter().any(|network| network.contains(address)),
        }
    }

    /// The leaf lives in memory only.
    pub(super) fn issue(&self, names: &[Name]) -> Result<Leaf> {
        let mut params = CertificateParams::new(names.iter().map(Name::to_string).collect::<Vec<_>>())?;
        params.distinguished_name = subject("Alexandria server");
        let now = OffsetDateTime::from_unix_timestamp(foundation::clock::now().as_second())?;
        params.not_before = now - Duration::days(BACKDATED_DAYS);
        params.not_after = now + Duration::days(LEAF_DAYS);
        params.is_ca = IsCa::ExplicitNoCa;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        params.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        let leaf = params.signed_by(&key, &self.issuer)?;
        // The CA goes along, so that a client that knows only its fingerprint can check the chain.
        Leaf::new(vec![leaf.into(), self.certificate.clone()], key.into())
    }
}

/// A new CA's certificate and key, as PEM.
fn create(configured: &[String]) -> Result<(String, String)> {
    let network =
        |network: &IpNet| GeneralSubtree::IpAddress(CidrSubnet::from_addr_prefix(network.addr(), network.prefix_len()));
    let mut permitted: Vec<_> = LOCAL_SUFFIXES.iter().map(|suffix| GeneralSubtree::DnsName((*suffix).into())).collect();
    permitted.extend(PRIVATE_NETWORKS.iter().map(network));
    for name in configured.iter().map(|name| Name::parse(name)).filter(|name| !name.is_local()) {
        match name {
            Name::Address(address) => permitted.push(network(&address.into())),
            // A bare name may be a top-level domain.
            Name::Host(host) if host.contains('.') && is_well_formed(&host) => {
                permitted.push(GeneralSubtree::DnsName(host))
            }
            Name::Host(_) => {}
        }
    }
    let mut params = CertificateParams::default();
    params.distinguished_name = subject(&format!("Alexandria CA {:08x}", getrandom::u32()?));
    // Fixed dates hold even if the clock is wrong on the first run.
    params.not_before = rcgen::date_time_ymd(2020, 1, 1);
    params.not_after = rcgen::date_time_ymd(2075, 1, 1);
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
    params.name_constraints = Some(NameConstraints { permitted_subtrees: permitted, excluded_subtrees: Vec::new() });
    let key = KeyPair::generate()?;
    Ok((params.self_signed(&key)?.pem(), key.serialize_pem()))
}
