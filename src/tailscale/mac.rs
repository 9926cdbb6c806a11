//! Which of Tailscale's forms runs on this Mac?

use std::path::Path;

pub(super) const APP_PROGRAM: &str = "/Applications/Tailscale.app/Contents/MacOS/Tailscale";
/// Homebrew's two, and that of `tailscaled install-system-daemon`.
const DAEMON_LABELS: [&str; 3] = ["homebrew.mxcl.tailscale", "sh.brew.tailscale", "com.tailscale.tailscaled"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Setup {
    /// It runs only while someone is logged in. Homebrew's program talks to it too, even beside its own daemon.
    App,
    /// It starts at boot.
    Daemon { label: &'static str },
    /// Nothing starts it at boot.
    ProgramAlone,
}

impl Setup {
    /// `None` on another system.
    pub fn of_this_machine() -> Option<Self> {
        cfg!(target_os = "macos").then(|| Self::given(|file| Path::new(file).exists()))
    }

    fn given(exists: impl Fn(&str) -> bool) -> Self {
        if exists(APP_PROGRAM) {
            return Self::App;
        }
        let label = DAEMON_LABELS.into_iter().find(|label| exists(&format!("/Library/LaunchDaemons/{label}.plist")));
        label.map_or(Self::ProgramAlone, |label| Self::Daemon { label })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_app_is_what_runs_even_beside_homebrew_s_daemon() {
        let with = |files: &[&str]| Setup::given(|file| files.contains(&file));
        let (program, job) = ("/opt/homebrew/bin/tailscaled", "/Library/LaunchDaemons/homebrew.mxcl.tailscale.plist");
        assert_eq!(with(&[APP_PROGRAM, program, job]), Setup::App);
        assert_eq!(with(&[program, job]), Setup::Daemon { label: "homebrew.mxcl.tailscale" });
        assert_eq!(with(&[program]), Setup::ProgramAlone);
    }
}
