//! What systemd and launchd have in common.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use foundation::config::Settings;

use super::owner::Owner;
use super::plan::{Invocation, Step};

/// One owner's Alexandria, as a service manager sees it.
pub trait Job: Sync {
    fn name(&self) -> &str;
    fn is_system(&self) -> bool;
    fn is_installed(&self) -> bool;
    fn starts_by_itself(&self) -> bool;
    fn is_running(&self) -> bool;
    /// Fails, with the cure, when there is no service manager to start it. Nothing should be written then.
    fn check_manager(&self) -> Result<()>;
    /// Also starts it, or restarts it.
    fn install(&self, launch: &Launch) -> Result<Vec<Step>>;
    fn uninstall(&self) -> Vec<Step>;
    /// Starts it if it is stopped.
    fn restart(&self) -> Vec<Step>;
    /// The last step ends once the daemon has.
    fn stop(&self) -> Vec<Step>;
    fn status(&self) -> Invocation;
    fn logs(&self, lines: u32, follow: bool) -> Invocation;

    /// The command that does `verb` to this job.
    fn command(&self, verb: &str) -> String {
        format!("{}alexandria service {verb}", if self.is_system() { "sudo " } else { "" })
    }
}

/// What a job needs to know to run the daemon with the same folders as its owner's command line.
pub struct Launch {
    pub program: PathBuf,
    pub(super) environment: BTreeMap<&'static str, PathBuf>,
    pub(super) writable: BTreeSet<PathBuf>,
}

impl Launch {
    pub fn new(owner: &Owner, settings: &Settings) -> Result<Self> {
        let (usual, mut environment) = (&owner.service_places, BTreeMap::new());
        if settings.home != usual.home {
            environment.insert("HOME", settings.home.clone());
        }
        let usual = foundation::config::Places::under(&settings.home);
        if settings.config_file != usual.config_file {
            environment.insert("ALEXANDRIA_CONFIG", settings.config_file.clone());
        }
        // Named only when it must be, because a variable would overrule a later change to the config.
        if settings.data_dir != *settings.config.data_dir.as_ref().unwrap_or(&usual.data_dir) {
            environment.insert("ALEXANDRIA_DATA_DIR", settings.data_dir.clone());
        }
        let folders = [settings.home.clone(), settings.data_dir.clone(), settings.corpus()];
        let folders = folders.into_iter().chain(settings.config.mounts.values().cloned());
        let writable = folders.map(|folder| folder.canonicalize().unwrap_or(folder)).collect();
        Ok(Self { program: stable_program()?, environment, writable })
    }
}

/// This program, by a path that outlives an upgrade: Homebrew keeps each version in a folder of its own.
fn stable_program() -> Result<PathBuf> {
    let program = std::env::current_exe()?.canonicalize()?;
    let prefix = program.ancestors().find(|folder| folder.ends_with("Cellar")).and_then(Path::parent);
    Ok(prefix
        .map(|prefix| prefix.join("opt/alexandria/bin/alexandria"))
        .filter(|link| link.exists())
        .unwrap_or(program))
}
