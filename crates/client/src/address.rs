//! Follows a server to its new address.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::https;
use super::link::{fingerprint, host_and_port, url_of};
use super::pairing::Stored;
use super::{Laptop, Pairing, Server};

/// The pairings of the server that answers at `typed`, with that address and their files, oldest first.
///
/// A key is sent there only once the certificate is that server's.
pub fn moved_pairings(laptop: &Laptop, typed: &str) -> Result<Vec<(PathBuf, Pairing)>> {
    let mut pairings = Stored::read(&laptop.paired())?.with_files();
    let (_, latest) = pairings.last().cloned().context("this machine is not paired, so it has no address to change")?;
    let (_, port) = host_and_port(&latest.url).context("the stored address is damaged; pair again")?;
    let url = url_of(typed, port)?;
    let shown: Vec<String> = https::shown_chain(&url)?.iter().map(|certificate| fingerprint(certificate)).collect();
    let pins_it = |pairing: &Pairing| {
        https::certificates(pairing.ca.as_bytes()).iter().any(|ca| shown.contains(&fingerprint(ca.der())))
    };
    if pairings.iter().any(|(_, pairing)| pins_it(pairing)) {
        pairings.retain(|(_, pairing)| pins_it(pairing));
    } else {
        // A public certificate, such as Tailscale's, does not tell which server it is.
        ensure!(
            pairings.iter().all(|(_, pairing)| pairing.ca == latest.ca || pairing.url == latest.url),
            "this machine is paired with several servers, and the certificate of {url} does not tell which one it is; \
             pair again"
        );
    }
    pairings.iter_mut().for_each(|(_, pairing)| pairing.url = url.clone());
    // Any one will do: others may have been revoked.
    let mut outcome = Ok(());
    for (_, pairing) in pairings.iter().rev() {
        outcome = Server::new(pairing.clone()).status().map(drop);
        if outcome.is_ok() {
            break;
        }
    }
    outcome.context("nothing was changed").map(|()| pairings)
}
