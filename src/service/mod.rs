//! How does it live under systemd and launchd?

mod groups;
mod job;
mod launchd;
mod log;
mod owner;
mod plan;
mod systemd;

use std::path::Path;

pub use self::job::{Job, Launch};
pub use self::log::Log;
pub use self::owner::{Named, Owner};
pub use self::plan::{Invocation, Step};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Platform {
    #[value(alias = "linux")]
    Systemd,
    #[value(alias = "macos")]
    Launchd,
}

impl Platform {
    pub const NATIVE: Self = if cfg!(target_os = "macos") { Self::Launchd } else { Self::Systemd };

    /// A `system` job starts at boot and is root's to change; the other belongs to the owner's session.
    pub fn job(self, owner: &Owner, system: bool) -> Box<dyn Job> {
        match self {
            Self::Systemd => Box::new(systemd::Systemd::new(owner, system)),
            Self::Launchd => Box::new(launchd::Launchd::new(owner, system)),
        }
    }
}

pub fn installed_job(owner: &Owner) -> Option<Box<dyn Job>> {
    [true, false].map(|system| Platform::NATIVE.job(owner, system)).into_iter().find(|job| job.is_installed())
}

/// The command that stops the job of `brew services`, if there is one.
pub fn homebrew_job(owner: &Owner) -> Option<&'static str> {
    let holds_job = |folder: &Path| {
        let names = ["homebrew.mxcl.alexandria.plist", "sh.brew.alexandria.plist", "homebrew.alexandria.service"];
        names.iter().any(|name| folder.join(name).exists())
    };
    let own = ["Library/LaunchAgents", ".config/systemd/user"].iter().any(|at| holds_job(&owner.places.home.join(at)));
    let system = ["/Library/LaunchDaemons", "/usr/lib/systemd/system"].iter().any(|at| holds_job(Path::new(at)));
    (own.then_some("brew services stop alexandria")).or(system.then_some("sudo brew services stop alexandria"))
}
