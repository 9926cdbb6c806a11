//! Follows this machine's tailnet name and its public certificate. Both are kept in `DATA/tailscale`, so that a
//! restart serves them at once and a failed renewal loses nothing.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use foundation::clock::now;
use foundation::health::TailscaleState;
use foundation::private_file;
use jiff::SignedDuration;

use super::{Leaf, Name};
use crate::tailscale::{HTTPS_IS_OFF, Node, Proxies, Tailscale};

const NODE_FILE: &str = "node.json";
const CERTIFICATE_FILE: &str = "certificate.pem";
/// Between questions while Tailscale is down, doubling from the first to the longest; and while it is up.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(10 * 60);
const PAUSE_WHILE_UP: Duration = Duration::from_secs(60 * 60);
/// After a certificate request has failed, growing with each failure.
const FIRST_SETBACK: Duration = Duration::from_secs(60);
const SETBACK_GROWTH: u32 = 4;
const LONGEST_SETBACK: Duration = Duration::from_secs(60 * 60);

/// What is known of the tailnet.
#[derive(Clone, Debug, Default)]
pub struct Tailnet {
    pub(super) state: TailscaleState,
    /// As last seen, so that the certificate does not lose a name while Tailscale restarts.
    pub(super) node: Option<Node>,
    pub(super) leaf: Option<Leaf>,
    pub(super) proxies: Proxies,
    /// Why the certificate could not be had or renewed.
    pub(super) problem: Option<String>,
}

impl Tailnet {
    pub(super) fn remembered(data_dir: &Path) -> Self {
        let read = |name| std::fs::read(data_dir.join("tailscale").join(name)).unwrap_or_default();
        let (node, leaf) =
            (serde_json::from_slice(&read(NODE_FILE)).ok(), Leaf::from_pem(&read(CERTIFICATE_FILE)).ok());
        Self { node, leaf, ..Self::default() }
    }

    pub(super) fn name(&self) -> Option<Name> {
        self.node.as_ref()?.name.as_deref().map(Name::parse)
    }

    pub(super) fn addresses(&self) -> impl Iterator<Item = Name> {
        self.node.iter().flat_map(|node| &node.addresses).copied().map(Name::Address)
    }

    /// The certificate, unless the machine has been renamed since it was issued.
    pub(super) fn certificate(&self) -> Option<&Leaf> {
        self.leaf.as_ref().filter(|leaf| self.name().is_some_and(|name| leaf.covers(&name)))
    }
}

pub struct TailnetFollower {
    folder: PathBuf,
    pub known: Tailnet,
    /// Until the next question, while Tailscale is down.
    pause: Duration,
    /// When the last certificate request failed, and how long to leave it: the CA limits failed attempts.
    setback: Option<(Instant, Duration)>,
}

impl TailnetFollower {
    pub fn new(data_dir: &Path) -> Self {
        let known = Tailnet::remembered(data_dir);
        Self { folder: data_dir.join("tailscale"), known, pause: Duration::ZERO, setback: None }
    }

    /// Something has changed, so Tailscale may be about to come up.
    pub fn hurry(&mut self) {
        self.pause = Duration::ZERO;
    }

    pub fn forgive_failures(&mut self) {
        self.setback = None;
    }

    /// How long to leave Tailscale alone, unless something changes.
    pub fn rest(&self) -> Duration {
        match self.known.state {
            TailscaleState::Up => self.setback.map_or(PAUSE_WHILE_UP, |(_, wait)| wait),
            _ => self.pause,
        }
    }

    pub fn ask_for_node(&mut self) {
        self.pause = (self.pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        let tailscale = Tailscale::find();
        let (state, why) = match tailscale.as_ref().map(Tailscale::node) {
            None => (TailscaleState::Absent, "the tailscale program is not installed".into()),
            Some(Err(error)) => (TailscaleState::Down, format!("{error:#}")),
            Some(Ok(node)) => {
                if self.known.node.as_ref() != Some(&node) {
                    self.save(NODE_FILE, &serde_json::to_vec(&node).unwrap_or_default());
                }
                self.known.node = Some(node);
                (TailscaleState::Up, String::new())
            }
        };
        if state != self.known.state {
            match state {
                TailscaleState::Up => {
                    tracing::info!(name = self.known.name().map(tracing::field::display), "on the tailnet")
                }
                TailscaleState::Down => tracing::info!(why, "not on the tailnet"),
                _ => {}
            }
            (self.known.problem, self.setback) = (None, None);
        }
        if state != TailscaleState::Up {
            self.known.problem = Some(why);
        }
        let running = tailscale.filter(|_| state == TailscaleState::Up);
        self.known.proxies = running.map(|tailscale| tailscale.proxies()).unwrap_or_default();
        self.known.state = state;
    }

    pub fn ask_for_certificate(&mut self) {
        if self.known.state != TailscaleState::Up || self.setback.is_some_and(|(failed, wait)| failed.elapsed() < wait)
        {
            return;
        }
        self.known.problem = self.renew().err().map(|error| format!("{error:#}"));
        let wait = self.setback.map_or(FIRST_SETBACK, |(_, wait)| (wait * SETBACK_GROWTH).min(LONGEST_SETBACK));
        self.setback = None;
        if let Some(error) = &self.known.problem {
            tracing::warn!(error, "cannot get a certificate from Tailscale");
            self.setback = Some((Instant::now(), wait));
        }
    }

    fn renew(&mut self) -> Result<()> {
        let tailscale = Tailscale::find().context("the tailscale program is not installed")?;
        let name = self.known.node.as_ref().filter(|node| node.certifiable).and_then(|node| node.name.clone());
        let name = name.context(HTTPS_IS_OFF)?;
        if self.known.certificate().is_none_or(|leaf| due_margin(leaf).is_none()) {
            // Cheap, and it picks up a certificate that Tailscale has replaced early.
            self.adopt(&name, &tailscale.certificate(&name, None)?)?;
        }
        if let Some(margin) = self.known.certificate().and_then(due_margin) {
            self.adopt(&name, &tailscale.certificate(&name, Some(margin))?)?;
        }
        Ok(())
    }

    fn adopt(&mut self, name: &str, pem: &[u8]) -> Result<()> {
        let leaf = Leaf::from_pem(pem).context("`tailscale cert` printed no usable certificate")?;
        ensure!(leaf.covers(&Name::parse(name)), "`tailscale cert` gave a certificate for another name");
        ensure!(now() < leaf.valid.end, "`tailscale cert` gave an expired certificate");
        if self.known.leaf.as_ref().is_none_or(|old| old.key.cert != leaf.key.cert) {
            tracing::info!(name, expires = %leaf.valid.end, "serving a certificate from Tailscale");
            self.save(CERTIFICATE_FILE, pem);
            self.known.leaf = Some(leaf);
        }
        Ok(())
    }

    fn save(&self, name: &str, bytes: &[u8]) {
        let saved = private_file::create_folder(&self.folder)
            .and_then(|()| private_file::replace(&self.folder.join(name), bytes));
        if let Err(error) = saved {
            tracing::warn!(error = format!("{error:#}"), "a restart will have to ask Tailscale again");
        }
    }
}

/// A third of the certificate's life, once less than that is left.
fn due_margin(leaf: &Leaf) -> Option<SignedDuration> {
    let third = SignedDuration::from_secs((leaf.valid.end.as_second() - leaf.valid.start.as_second()) / 3);
    // Tailscale is told whole hours, and must agree that it is due.
    (now() + SignedDuration::from_hours(third.as_hours().max(1)) > leaf.valid.end).then_some(third)
}
