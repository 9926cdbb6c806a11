//! The model's files in the Hugging Face cache, laid out and locked as its other clients do.
//!
//! A file grows in `blobs/CHECKSUM.incomplete`, takes its name only once it is checked, and is then linked from
//! `snapshots/REVISION/`.

mod endpoint;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use foundation::config::with_home;

use super::files::{PinnedFile, PinnedModel};
use endpoint::Endpoint;

pub struct Hub {
    cache: PathBuf,
    endpoint: Endpoint,
    offline: bool,
}

impl Hub {
    pub fn from_environment() -> Result<Self> {
        Self::new(|name| std::env::var(name).ok(), std::env::home_dir(), ureq::Proxy::try_from_env())
    }

    fn new(lookup: impl Fn(&str) -> Option<String>, home: Option<PathBuf>, proxy: Option<ureq::Proxy>) -> Result<Self> {
        let variable = |name| lookup(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        let cache = (variable("HF_HUB_CACHE").map(PathBuf::from))
            .or_else(|| variable("HF_HOME").map(|folder| Path::new(&folder).join("hub")))
            .or_else(|| variable("XDG_CACHE_HOME").map(|folder| Path::new(&folder).join("huggingface/hub")))
            .unwrap_or_else(|| "~/.cache/huggingface/hub".into());
        ensure!(home.is_some() || !cache.starts_with("~"), "there is no home folder to keep the model in: set HF_HOME");
        Ok(Self {
            // No shell expands `~` in a unit file or a plist.
            cache: with_home(&cache, &home.unwrap_or_default()),
            endpoint: Endpoint::new(variable("HF_ENDPOINT"), proxy),
            offline: variable("HF_HUB_OFFLINE")
                .is_some_and(|value| matches!(value.to_lowercase().as_str(), "1" | "on" | "yes" | "true")),
        })
    }

    /// The folder that holds the model's files. When they are already sound, nothing is sent or written.
    pub fn fetch(&self, model: &PinnedModel, progress: &dyn Fn(u64, u64)) -> Result<PathBuf> {
        let snapshot = self.repository(model).join("snapshots").join(model.revision);
        if let Some(filled) = self.filled_snapshot(model, &snapshot) {
            return Ok(filled);
        }
        let total = model.files.iter().map(|file| file.bytes).sum();
        let mut done = 0;
        for file in model.files {
            let link = snapshot.join(file.name);
            if file.check(&link).is_err() {
                let _lock = self.lock(model, file, &snapshot).with_context(|| self.unwritable())?;
                // Another process may have fetched it while we waited, or for another revision.
                if file.check(&self.blob(model, file)).is_err() {
                    self.download(model, file, &|bytes| progress(done + bytes, total))?;
                }
                link_blob(file, &link).with_context(|| self.unwritable())?;
            }
            done += file.bytes;
        }
        Ok(snapshot)
    }

    /// A folder that holds every file: the `pinned` revision's, or else another's. It is the checksums that count.
    fn filled_snapshot(&self, model: &PinnedModel, pinned: &Path) -> Option<PathBuf> {
        let others = pinned.parent()?.read_dir().ok()?.flatten().map(|entry| entry.path());
        let mut snapshots = [pinned.to_owned()].into_iter().chain(others.filter(|other| other != pinned));
        snapshots.find(|snapshot| model.check_folder(snapshot).is_ok())
    }

    /// Makes the folders, and waits until nobody else is fetching `file`.
    fn lock(&self, model: &PinnedModel, file: &PinnedFile, snapshot: &Path) -> std::io::Result<File> {
        let locks = self.cache.join(".locks").join(model.cache_name());
        for folder in [&locks, snapshot, &self.repository(model).join("blobs")] {
            fs::create_dir_all(folder)?;
        }
        let lock = File::create(locks.join(format!("{}.lock", file.sha256)))?;
        lock.lock()?;
        Ok(lock)
    }

    /// Carries on from what an earlier attempt left.
    fn download(&self, model: &PinnedModel, file: &PinnedFile, progress: &dyn Fn(u64)) -> Result<()> {
        if self.offline {
            bail!(
                "{} is missing or damaged in {} and HF_HUB_OFFLINE forbids downloading it: unset that once",
                file.name,
                self.repository(model).display()
            );
        }
        let blob = self.blob(model, file);
        let partial = blob.with_extension("incomplete");
        let mut output = File::options().create(true).append(true).open(&partial).with_context(|| self.unwritable())?;
        self.endpoint.complete(model, file, &mut output, progress)?;
        if let Err(cause) = file.check(&partial) {
            fs::remove_file(&partial).with_context(|| self.unwritable())?;
            return Err(cause.context(format!(
                "discarded the {} that {} sent (check HF_ENDPOINT and any proxy or captive portal)",
                file.name, self.endpoint
            )));
        }
        foundation::private_file::sync(&output)
            .and_then(|()| fs::rename(&partial, &blob))
            .with_context(|| self.unwritable())
    }

    fn repository(&self, model: &PinnedModel) -> PathBuf {
        self.cache.join(model.cache_name())
    }

    fn blob(&self, model: &PinnedModel, file: &PinnedFile) -> PathBuf {
        self.repository(model).join("blobs").join(file.sha256)
    }

    fn unwritable(&self) -> String {
        format!("cannot write the model to {} (make it writable, or set HF_HOME)", self.cache.display())
    }
}

/// Points `link` at the file's blob, in one step, since another process may be opening it.
fn link_blob(file: &PinnedFile, link: &Path) -> std::io::Result<()> {
    let staged = link.with_extension("incomplete");
    fs::remove_file(&staged).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })?;
    std::os::unix::fs::symlink(Path::new("../../blobs").join(file.sha256), &staged)?;
    fs::rename(staged, link)
}
