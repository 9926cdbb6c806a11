use anyhow::{Context, Result, bail};
use client::link::{Link, fingerprint, host_and_port, url_of};
use client::setup::Client;
use foundation::access::Access;
use foundation::config::Settings;
use library::Library;
use library::accounts::{NewKey, PAIRING_MINUTES};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde::{Deserialize, Serialize};

use super::output;
use super::status::GetStatus;
use crate::daemon::control::{Operation, ask};

#[derive(Serialize, Deserialize, clap::Args)]
pub struct Pair {
    #[command(flatten)]
    key: NewKey,
    /// Where the other machine reaches this one [default: the best address in `status`]
    #[arg(long, value_name = "HOST:PORT")]
    host: Option<String>,
}

impl Operation for Pair {
    const NAME: &str = "pair";
    /// The link, and what to tell its maker.
    type Reply = (String, Vec<String>);

    fn run(self, library: &Library) -> Result<Self::Reply> {
        let (tls, mut notes) = (crate::tls::status_for_a_link(library), Vec::new());
        let own = tls.urls.first().and_then(|url| host_and_port(url));
        let (best, (best_host, own_port)) = tls
            .remote_url()
            .or(tls.best_url())
            .zip(own)
            .context("the daemon has no address; see `alexandria doctor`")?;
        let url = url_of(self.host.as_deref().unwrap_or(best), own_port)?;
        let (host, port) = host_and_port(&url).context("the address has no host")?;
        // On another port, a tailnet name is `tailscale serve`, which shows Tailscale's certificate.
        let public = library.settings.config.tls.cert.is_some()
            || (tls.source == "tailscale" && host == best_host)
            || tls.proxy_url.as_deref().and_then(host_and_port) == Some((host.clone(), port))
            || (host.ends_with(".ts.net") && port != own_port);
        if !public && !tls.names.contains(&host) {
            bail!("the certificate does not cover {host}; use one of {}, or add it to tls.names", tls.names.join(", "));
        }
        if self.host.is_none() && tls.remote_url().is_none() {
            notes.push("The daemon has only a loopback address, so this link works on this machine alone.".into());
        }
        let ca = CertificateDer::from_pem_file(crate::tls::ca_file(&library.settings.data_dir))?;
        let (token, replacing) = library.accounts.begin_pairing(&Access::operator(), &self.key)?;
        notes.extend(super::key::limit_warnings(library, &self.key.named_folders()));
        if replacing {
            notes.push(format!("The present key {:?} will be revoked once the new one is in use.", self.key.name));
        }
        Ok((Link { url, token: token.reveal(), fingerprint: (!public).then(|| fingerprint(&ca)) }.reveal(), notes))
    }
}

fn ask_daemon(settings: &Settings, pair: &Pair) -> Result<(String, Vec<String>)> {
    ask(&settings.data_dir, pair, None)?
        .context("the daemon is not running; start it with `alexandria serve` or `alexandria service install`")
}

/// For a client on the server itself.
pub fn local_link(settings: &Settings, client: Client) -> Result<String> {
    let key = NewKey::named(&format!("{} on the server", client.title()));
    // Loopback outlasts a change of network, but the daemon may listen on one other address.
    let urls = ask(&settings.data_dir, &GetStatus, None)?.map(|status| status.tls.urls).unwrap_or_default();
    let host = urls.into_iter().find(|url| url.starts_with("https://localhost:"));
    Ok(ask_daemon(settings, &Pair { key, host })?.0)
}

pub fn run(settings: &Settings, pair: Pair) -> Result<()> {
    let (link, notes) = ask_daemon(settings, &pair)?;
    eprintln!(
        "On the other machine, within {PAIRING_MINUTES} minutes, run `alexandria connect` with this one-time link:"
    );
    output::line(link)?;
    output::messages(&notes);
    Ok(())
}
