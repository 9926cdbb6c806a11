//! Which certificate do we show? Tailscale's for the tailnet name; for the rest, the user's own or the private CA's.

mod authority;
mod leaf;
mod machine;
mod names;
mod tailnet;

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use client::link::host_and_port;
use foundation::clock::now;
use foundation::config::{Settings, TlsConfig};
use foundation::health::{TailscaleState, TlsStatus};
use jiff::SignedDuration;
use library::Library;
use parking_lot::RwLock;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;

use self::authority::Authority;
pub use self::authority::ca_file;
use self::leaf::Leaf;
pub use self::machine::interface_addresses;
pub use self::names::{Name, is_private};
pub use self::tailnet::{Tailnet, TailnetFollower};
use crate::tailscale::{Proxies, Tailscale};

const RENEW_BEFORE: SignedDuration = SignedDuration::from_hours(30 * 24);

#[derive(Debug, Default)]
struct Current {
    /// From the private CA.
    private: Option<Leaf>,
    /// From the user's files.
    own: Option<Leaf>,
    /// From Tailscale, when the config asks for it.
    public: Option<Leaf>,
    tailnet: Tailnet,
    /// Every name that this machine goes by, best first, whether or not a certificate may hold it.
    names: Vec<Name>,
    problems: Vec<String>,
}

impl Current {
    fn usual(&self) -> Option<&Leaf> {
        self.own.as_ref().or(self.private.as_ref())
    }

    /// Once Tailscale's has expired, a client that trusts the private CA can still connect.
    fn public_for(&self, name: &Name) -> Option<&Leaf> {
        self.public.as_ref().filter(|leaf| leaf.covers(name) && now() < leaf.valid.end)
    }
}

#[derive(Debug)]
pub struct Certificates {
    authority: Authority,
    listening: SocketAddr,
    current: RwLock<Current>,
}

/// Whether `DATA/tls` holds a CA with its key.
pub fn check_authority(data_dir: &Path) -> Result<()> {
    Authority::existing(data_dir).map(drop)
}

fn proxy_url(status: &TlsStatus, proxies: &Proxies) -> Option<String> {
    let (_, port) = host_and_port(&status.local_url()?)?;
    proxies.url_for(port)
}

/// The daemon's status, for an address that is about to be handed out. Nothing announces a new `tailscale serve`, so
/// Tailscale is asked now.
pub fn status_for_a_link(library: &Library) -> TlsStatus {
    let mut status = library.tls.read().clone();
    if let Some(tailscale) = Tailscale::find().filter(|_| status.tailscale == TailscaleState::Up) {
        status.proxy_url = proxy_url(&status, &tailscale.proxies());
    }
    status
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
        let current = Current { tailnet: Tailnet::remembered(&settings.data_dir), ..Current::default() };
        let certificates = Self { authority, listening, current: RwLock::new(current) };
        certificates.refresh(config, None)?;
        Ok(Arc::new(certificates))
    }

    /// Follows the machine's names, the clock, the user's files and any news of the tailnet. It writes nothing.
    pub fn refresh(&self, config: &TlsConfig, news: Option<Tailnet>) -> Result<()> {
        let (mut private, mut own, tailnet) = {
            let current = self.current.read();
            (current.private.clone(), current.own.clone(), news.unwrap_or_else(|| current.tailnet.clone()))
        };
        let names = machine::names(&tailnet, &config.names);
        let (covered, refused): (Vec<Name>, Vec<Name>) =
            names.iter().cloned().partition(|name| self.authority.permits(name));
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
        let public = tailnet.certificate().filter(|_| config.tailscale).cloned();
        problems.extend(tailnet.problem.as_ref().filter(|_| config.tailscale).map(|cause| match &public {
            Some(leaf) => format!("Tailscale's certificate, good until {}, cannot be renewed: {cause}", leaf.valid.end),
            None => format!("there is no certificate from Tailscale: {cause}"),
        }));
        *self.current.write() = Current { private, own, public, tailnet, names, problems };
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
        let in_own = || current.own.as_ref().is_some_and(|leaf| leaf.covers(host));
        matches!(host, Name::Address(_)) || host.is_local() || current.names.contains(host) || in_own()
    }

    pub fn status(&self) -> TlsStatus {
        let current = self.current.read();
        let (tailnet, Some(usual)) = (&current.tailnet, current.usual()) else { return TlsStatus::default() };
        let (bound, port) = (self.listening.ip(), self.listening.port());
        let public_name = tailnet.name().filter(|name| current.public_for(name).is_some());
        let others = usual.names.iter().filter(|name| Some(*name) != public_name.as_ref());
        let names: Vec<&Name> = public_name.iter().chain(others).collect();

        let on_tailnet = |name: &Name| tailnet.name().into_iter().chain(tailnet.addresses()).any(|own| own == *name);
        let bound_to_tailnet = bound.is_unspecified() || on_tailnet(&Name::Address(bound));
        let reachable = |name: &&Name| match name {
            Name::Address(address) => {
                *address == bound || (bound.is_unspecified() && (bound.is_ipv6() || address.is_ipv4()))
            }
            Name::Host(host) if host == "localhost" => bound.is_unspecified() || bound.is_loopback(),
            Name::Host(_) if on_tailnet(name) => bound_to_tailnet,
            Name::Host(host) => !host.starts_with('*') && (!bound.is_loopback() || current.own.is_some()),
        };
        let mut best: Vec<&Name> = names.iter().copied().filter(reachable).collect();
        if matches!(tailnet.state, TailscaleState::Absent | TailscaleState::Down) {
            best.sort_by_key(|name| on_tailnet(name));
        }
        let source = match best.first() {
            Some(name) if current.public_for(name).is_some() => "tailscale",
            _ if current.own.is_some() => "files",
            _ => "private-ca",
        };
        let mut status = TlsStatus {
            source: source.into(),
            needs_ca: source == "private-ca",
            tailscale: tailnet.state,
            names: names.iter().map(ToString::to_string).collect(),
            expires: current.public.iter().chain([usual]).map(|leaf| leaf.valid.end).min(),
            urls: best.iter().map(|name| name.url(port)).collect(),
            proxy_url: None,
            problems: current.problems.clone(),
        };
        status.proxy_url = proxy_url(&status, &tailnet.proxies);
        status
    }
}

impl ResolvesServerCert for Certificates {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let current = self.current.read();
        let public = hello.server_name().and_then(|name| current.public_for(&Name::parse(name)));
        public.or(current.usual()).map(|leaf| leaf.key.clone())
    }
}
