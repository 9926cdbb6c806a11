//! What a link was exchanged for, and where it is kept.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use foundation::private_file;
use serde::{Deserialize, Serialize};
use serde_json::json;
use ureq::http::Request;
use ureq::tls::Certificate;

use super::https::{self, Https};
use super::laptop::Laptop;
use super::link::{Link, fingerprint};
use super::projects;
use super::reply::{explain, read_reply};
use super::tag::tag;

const PATIENCE: Duration = Duration::from_secs(60);

/// No `Debug`: it holds the key.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pairing {
    /// `https://HOST:PORT`
    #[serde(default)]
    pub url: String,
    pub name: String,
    pub key: String,
    /// The server's private CA, as PEM.
    pub ca: String,
    /// The working folder that this key is for.
    pub project: Option<PathBuf>,
}

impl Pairing {
    /// Where a link's key waits until a client has been set up with it.
    pub fn waiting_file(laptop: &Laptop, link: &Link) -> PathBuf {
        laptop.folder.join(format!("waiting/{}.json", tag(link.reveal())))
    }

    /// Sends the token only to a server that is trusted as the link says.
    pub fn exchange(link: &Link) -> Result<Self> {
        let mut pinned = Vec::new();
        if let Some(expected) = &link.fingerprint {
            let chain = https::shown_chain(&link.url)?;
            let ca = chain.iter().find(|shown| fingerprint(shown) == *expected).with_context(|| {
                format!(
                    "the certificate of {} does not match the link's fingerprint, so nothing was sent: another machine \
                     answers there, or the link was altered; make another with `alexandria pair NAME`",
                    link.url
                )
            })?;
            pinned.push(Certificate::from_der(ca).to_owned());
        }
        let request = Request::post(format!("{}/pair", link.url)).header("content-type", "application/json");
        let request = request.body(json!({"token": link.token}).to_string())?;
        let sent = Https::new(&pinned, pinned.is_empty(), None, PATIENCE).send(&request);
        let reply = read_reply(&link.url, sent.map_err(|error| explain(&link.url, &error))?)?;
        Ok(Self { url: link.url.clone(), ..serde_json::from_value(reply).ok().context("the server gave no key")? })
    }

    pub fn load(file: &Path) -> Result<Self> {
        let read = || -> Result<Self> { Ok(serde_json::from_slice(&std::fs::read(file)?)?) };
        read().with_context(|| format!("cannot use the pairing in {}; pair again", file.display()))
    }

    pub fn save(&self, file: &Path) -> Result<()> {
        if let Some(folder) = file.parent() {
            private_file::create_folder(folder)?;
        }
        private_file::replace(file, &serde_json::to_vec_pretty(self)?)
    }

    /// One file for each client and project, so that pairing again replaces it.
    pub(super) fn file(laptop: &Laptop, client: &str, project: Option<&Path>) -> PathBuf {
        let project = project.map(|folder| format!("-{}", tag(folder.as_os_str().as_encoded_bytes())));
        laptop.paired().join(format!("{client}{}.json", project.unwrap_or_default()))
    }

    /// The file of the current folder's pairing if it has one, or else of the latest that is for no project.
    pub fn current(laptop: &Laptop) -> Result<Option<PathBuf>> {
        let stored = Stored::read(&laptop.paired())?;
        Ok(stored.of_project(&laptop.working_folder).or_else(|| stored.latest_global()))
    }
}

/// This machine's pairings, each with its file, oldest first.
pub(super) struct Stored(Vec<(PathBuf, Pairing)>);

impl Stored {
    /// Fails if any cannot be read: it may be the one that limits the current folder.
    pub fn read(paired: &Path) -> Result<Self> {
        let entries = match std::fs::read_dir(paired) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self(Vec::new())),
            entries => entries.with_context(|| format!("cannot read {}", paired.display()))?,
        };
        let mut files = Vec::new();
        for entry in entries {
            let file = entry?.path();
            if file.extension().is_some_and(|extension| extension == "json") {
                files.push((file.metadata()?.modified()?, file));
            }
        }
        files.sort();
        let load = |(_, file): (_, PathBuf)| Pairing::load(&file).map(|pairing| (file, pairing));
        files.into_iter().map(load).collect::<Result<_>>().map(Self)
    }

    pub fn pairings(&self) -> impl Iterator<Item = &Pairing> {
        self.0.iter().map(|(_, pairing)| pairing)
    }

    pub fn with_files(self) -> Vec<(PathBuf, Pairing)> {
        self.0
    }

    pub fn with_key(&self, key: &str) -> Option<&Pairing> {
        self.0.iter().map(|(_, pairing)| pairing).rfind(|pairing| pairing.key == key)
    }

    pub fn projects(&self) -> Vec<PathBuf> {
        self.pairings().filter_map(|pairing| pairing.project.clone()).collect()
    }

    /// The file of the project that `folder` is part of.
    pub fn of_project(&self, folder: &Path) -> Option<PathBuf> {
        let projects = self.projects();
        self.latest_for(Some(projects::nearest(&projects, folder)?))
    }

    pub fn latest_global(&self) -> Option<PathBuf> {
        self.latest_for(None)
    }

    fn latest_for(&self, project: Option<&Path>) -> Option<PathBuf> {
        let found = self.0.iter().rfind(|(_, pairing)| pairing.project.as_deref() == project);
        found.map(|(file, _)| file.clone())
    }
}
