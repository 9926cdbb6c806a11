//! What is this machine on its tailnet? Asked of the `tailscale` program, which knows how to reach its own daemon.

mod failure;
pub mod mac;
mod serve;

use std::io::Read;
use std::net::IpAddr;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

pub use self::serve::Proxies;

/// A service's PATH lacks these.
const USUAL_PLACES: [&str; 3] = ["/opt/homebrew/bin/tailscale", "/usr/local/bin/tailscale", mac::APP_PROGRAM];
const STATUS_PATIENCE: Duration = Duration::from_secs(10);
/// Issuing waits for a DNS record to spread.
const CERTIFICATE_PATIENCE: Duration = Duration::from_secs(300);
const EXIT_PAUSE: Duration = Duration::from_millis(5);

pub const HTTPS_IS_OFF: &str = "turn on MagicDNS and HTTPS Certificates on the DNS page of Tailscale's admin console";

pub struct Tailscale {
    program: PathBuf,
}

/// This machine, as its tailnet knows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// With no final dot; `None` when the tailnet has MagicDNS off.
    pub name: Option<String>,
    pub addresses: Vec<IpAddr>,
    /// Whether the tailnet issues a certificate for `name`.
    pub certifiable: bool,
    /// When the machine drops off the tailnet until someone logs it in again.
    pub key_expiry: Option<Timestamp>,
}

/// Go writes an empty list as `null`, and leaves out what it does not know yet.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Status {
    backend_state: String,
    #[serde(rename = "TailscaleIPs")]
    addresses: Option<Vec<IpAddr>>,
    #[serde(rename = "Self")]
    own: Option<Peer>,
    cert_domains: Option<Vec<String>>,
    current_tailnet: Option<Tailnet>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Peer {
    #[serde(rename = "DNSName")]
    name: String,
    key_expiry: Option<Timestamp>,
}

#[derive(Deserialize)]
struct Tailnet {
    #[serde(rename = "MagicDNSEnabled")]
    magic_dns: Option<bool>,
}

impl Tailscale {
    /// `None` when it is not installed.
    pub fn find() -> Option<Self> {
        let candidates: Vec<PathBuf> = match std::env::var_os("ALEXANDRIA_TAILSCALE") {
            Some(program) => vec![program.into()],
            None => std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
                .filter(|folder| folder.is_absolute())
                .map(|folder| folder.join("tailscale"))
                .chain(USUAL_PLACES.map(PathBuf::from))
                .collect(),
        };
        candidates.into_iter().find(|program| program.is_file()).map(|program| Self { program })
    }

    /// Fails, saying why, unless the machine is on its tailnet.
    pub fn node(&self) -> Result<Node> {
        let status: Status = serde_json::from_slice(&self.run(&["status", "--json"], STATUS_PATIENCE)?)
            .context("`tailscale status --json` printed something else than its status")?;
        match status.backend_state.as_str() {
            "Running" => {}
            "NeedsLogin" => bail!("Tailscale is logged out"),
            "NeedsMachineAuth" => bail!("this machine awaits approval in Tailscale's admin console"),
            "Stopped" => bail!("Tailscale is stopped"),
            _ => bail!("Tailscale is still starting"),
        }
        let Peer { name, key_expiry } = status.own.unwrap_or_default();
        let name = name.trim_end_matches('.').to_ascii_lowercase();
        let resolves = status.current_tailnet.and_then(|tailnet| tailnet.magic_dns).unwrap_or(true);
        let name = Some(name).filter(|name| resolves && rustls::pki_types::DnsName::try_from(name.as_str()).is_ok());
        let certifiable = status.cert_domains.iter().flatten().any(|domain| Some(domain) == name.as_ref());
        Ok(Node { name, addresses: status.addresses.unwrap_or_default(), certifiable, key_expiry })
    }

    /// What `tailscale serve` relays to this machine. Nothing, if it does not say.
    pub fn proxies(&self) -> Proxies {
        let config = self.run(&["serve", "status", "--json"], STATUS_PATIENCE);
        config.map(|config| Proxies::parse(&config)).unwrap_or_default()
    }

    /// The chain, then the key, as PEM. Only a `min_validity` makes Tailscale renew before it answers.
    pub fn certificate(&self, name: &str, min_validity: Option<SignedDuration>) -> Result<Vec<u8>> {
        let hours = min_validity.map(|validity| format!("{}h", validity.as_hours().max(1)));
        let mut arguments = vec!["cert", "--cert-file", "-", "--key-file", "-"];
        arguments.extend(hours.iter().flat_map(|hours| ["--min-validity", hours]));
        arguments.push(name);
        self.run(&arguments, CERTIFICATE_PATIENCE).map_err(|error| {
            if !error.to_string().contains("access denied") {
                return error;
            }
            let user = rustix::process::geteuid().as_raw();
            anyhow!("{error}; allow it with `{}`", failure::permit_certificates(user, mac::Setup::of_this_machine()))
        })
    }

    fn run(&self, arguments: &[&str], patience: Duration) -> Result<Vec<u8>> {
        let mut command = Command::new(&self.program);
        // Without this variable the Mac app opens its window.
        command.args(arguments).env("TAILSCALE_BE_CLI", "1").env_remove("NOTIFY_SOCKET");
        let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = child.with_context(|| format!("cannot run {}", self.program.display()))?;
        let (stdout, stderr) = (drain(child.stdout.take()), drain(child.stderr.take()));
        let deadline = Instant::now() + patience;
        let left = || deadline.saturating_duration_since(Instant::now());
        let (stdout, stderr) = (stdout.recv_timeout(left()), stderr.recv_timeout(left()));
        while child.try_wait()?.is_none() && !left().is_zero() {
            std::thread::sleep(EXIT_PAUSE);
        }
        let (Ok(stdout), Ok(stderr), Some(exit)) = (stdout, stderr, child.try_wait()?) else {
            child.kill()?;
            child.wait()?;
            bail!("`tailscale {}` gave no answer in {patience:?}", arguments[0]);
        };
        if exit.success() {
            return Ok(stdout);
        }
        let cause = failure::cause(&String::from_utf8_lossy(&stderr)).unwrap_or_else(|| exit.to_string());
        bail!("`tailscale {}` failed: {cause}", arguments[0])
    }
}

/// Reads on another thread, so that a program that hangs can be given up on.
fn drain(pipe: Option<impl Read + Send + 'static>) -> Receiver<Vec<u8>> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        if let Some(mut pipe) = pipe {
            let _ = pipe.read_to_end(&mut bytes);
        }
        sender.send(bytes)
    });
    receiver
}
