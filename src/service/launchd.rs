//! The property lists in `launchd/`, fitted to one user.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::plan::{Invocation, Step};
use super::{Job, Launch, Owner};

const AGENT: &str = include_str!("../../launchd/agent.plist");
const DAEMON: &str = include_str!("../../launchd/daemon.plist");

pub struct Launchd {
    system: bool,
    label: String,
    domain: String,
    file: PathBuf,
    owner: Owner,
    /// The `launchctl` program.
    control: String,
}

fn text(path: &Path) -> Result<String> {
    let text = path.to_str().filter(|text| !text.contains(char::is_control));
    Ok(text.with_context(|| format!("a property list cannot name {path:?}; rename it"))?.to_owned())
}

impl Launchd {
    pub fn new(owner: &Owner, system: bool) -> Self {
        let (label, domain, folder) = match system {
            true => {
                (format!("local.alexandria.{}", owner.name), "system".into(), PathBuf::from("/Library/LaunchDaemons"))
            }
            false => (
                "local.alexandria".into(),
                format!("gui/{}", owner.uid),
                owner.places.home.join("Library/LaunchAgents"),
            ),
        };
        let file = folder.join(format!("{label}.plist"));
        Self { system, label, domain, file, owner: owner.clone(), control: "launchctl".into() }
    }

    fn launchctl(&self, verb: &str) -> Invocation {
        Invocation::new([&self.control, verb, &format!("{}/{}", self.domain, self.label)])
    }

    fn log_file(&self) -> PathBuf {
        self.owner.places.home.join("Library/Logs/Alexandria/alexandria.log")
    }

    fn property_list(&self, launch: &Launch) -> Result<String> {
        let arguments = vec![text(&launch.program)?, "serve".into(), "--log-file".into(), text(&self.log_file())?];
        let variables = launch.environment.iter().chain([(&"HOME", &self.owner.places.home)]);
        let variables = variables.map(|(name, path)| Ok((name.to_string(), text(path)?))).collect::<Result<_>>()?;
        let mut job = launchd::Launchd::from_bytes(if self.system { DAEMON } else { AGENT }.as_bytes())?
            .with_label(&self.label)
            .with_program_arguments(arguments)
            .with_environment_variables(variables);
        if self.system {
            job = job.with_user_name(&self.owner.name);
        }
        let mut xml = Vec::new();
        job.to_writer_xml(&mut xml)?;
        Ok(String::from_utf8(xml)? + "\n")
    }
}

impl Job for Launchd {
    fn name(&self) -> &str {
        &self.label
    }

    fn is_system(&self) -> bool {
        self.system
    }

    fn is_installed(&self) -> bool {
        self.file.exists()
    }

    fn starts_by_itself(&self) -> bool {
        self.is_installed()
    }

    fn is_running(&self) -> bool {
        self.is_installed() && self.status().output().is_ok_and(|report| report.contains("state = running"))
    }

    fn check_manager(&self) -> Result<()> {
        ensure!(
            self.system || Invocation::new([&self.control, "print", &self.domain]).output().is_ok(),
            "{} is not logged in at this Mac's screen, so a service of their own cannot start; for one that starts at \
             boot, run `{}sudo alexandria service install`",
            self.owner.name,
            if self.is_installed() { "alexandria service uninstall && " } else { "" }
        );
        Ok(())
    }

    fn install(&self, launch: &Launch) -> Result<Vec<Step>> {
        let mut steps = vec![Step::Write(self.file.clone(), self.property_list(launch)?)];
        steps.push(Step::Try(self.launchctl("enable")));
        steps.extend(self.restart());
        Ok(steps)
    }

    fn uninstall(&self) -> Vec<Step> {
        self.stop().into_iter().chain([Step::Remove(self.file.clone())]).collect()
    }

    /// Only loading it again makes launchd read a changed file.
    fn restart(&self) -> Vec<Step> {
        let load = Invocation::new([&self.control, "bootstrap", &self.domain, &self.file.to_string_lossy()]);
        self.stop().into_iter().chain([Step::Insist(load)]).collect()
    }

    /// `bootout` returns while the daemon is still stopping, and launchd lists the job until it has.
    fn stop(&self) -> Vec<Step> {
        vec![Step::Try(self.launchctl("bootout")), Step::WaitWhile(self.status())]
    }

    fn status(&self) -> Invocation {
        self.launchctl("print")
    }

    fn logs(&self, lines: u32, follow: bool) -> Invocation {
        let (lines, file) = (lines.to_string(), self.log_file().to_string_lossy().into_owned());
        Invocation::new(["tail", "-n", &lines].into_iter().chain(follow.then_some("-F")).chain([file.as_str()]))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// Follows Homebrew's account of launchd: `gui/UID` exists only during a login, a job outlives `bootout` for a
    /// while, and it cannot be loaded again until it has gone. A first `bootstrap` may fail for no lasting cause.
    const STAND_IN: &str = r#"#!/bin/sh
cd "$(dirname "$0")"
case "$1 $2" in
    "print gui/"*/*) [ -e running ] ;;
    "print gui/"*) [ -e logged-in ] ;;
    bootout*) [ -e running ] && { (sleep 0.5; rm running) >/dev/null 2>&1 & } ;;
    bootstrap*) [ -e refused-once ] || { touch refused-once; exit 5; }; [ ! -e running ] && touch running ;;
esac
"#;

    fn agent(folder: &Path) -> Launchd {
        let control = folder.join("launchctl");
        // Written by another process: a file that this one has open could not be run while a second test forks.
        let write = Invocation::new([
            "sh",
            "-c",
            "printf %s \"$1\" >\"$0\"; chmod +x \"$0\"",
            &text(&control).unwrap(),
            STAND_IN,
        ]);
        write.output().unwrap();
        let job = Launchd::new(&Owner::find(None).unwrap(), false);
        Launchd { control: text(&control).unwrap(), file: folder.join("job.plist"), ..job }
    }

    #[test]
    fn a_stop_ends_when_the_daemon_has_and_a_restart_waits_for_that() {
        let folder = tempfile::tempdir().unwrap();
        let (job, running) = (agent(folder.path()), folder.path().join("running"));
        let changes = [(job.restart(), true), (job.restart(), true), (job.stop(), false), (job.stop(), false)];
        for (steps, runs_afterwards) in changes {
            steps.iter().try_for_each(Step::carry_out).unwrap();
            assert_eq!(running.exists(), runs_afterwards);
        }
    }

    #[test]
    fn an_agent_needs_a_login_and_the_cure_clears_what_is_in_the_way() {
        let folder = tempfile::tempdir().unwrap();
        let job = agent(folder.path());
        let refusal = || job.check_manager().unwrap_err().to_string();
        assert!(refusal().ends_with("run `sudo alexandria service install`"));
        fs::write(&job.file, "").unwrap();
        assert!(refusal().contains("`alexandria service uninstall && sudo"));
        fs::write(folder.path().join("logged-in"), "").unwrap();
        job.check_manager().unwrap();
    }
}
