//! The units in `systemd/`, fitted to one user by a drop-in.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::plan::{Invocation, Step};
use super::{Job, Launch, Owner};

const TEMPLATE: &str = include_str!("../../systemd/alexandria@.service");
const USER_UNIT: &str = include_str!("../../systemd/alexandria.service");
const PACKAGED_PROGRAM: &str = "/usr/bin/alexandria";

pub struct Systemd {
    system: bool,
    unit: String,
    /// Where the administrator's or the user's own units go.
    folder: PathBuf,
    owner: String,
}

/// One word of a unit file, in which nothing is expanded.
fn word(prefix: &str, path: &Path) -> Result<String> {
    let text = path.to_str().filter(|text| !text.contains(char::is_control));
    let text = text.with_context(|| format!("a unit file cannot name {path:?}; rename it"))?;
    Ok(format!("\"{prefix}{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%")))
}

impl Systemd {
    pub fn new(owner: &Owner, system: bool) -> Self {
        // An instance's name is limited to these characters, and `User=` takes a number too.
        let plain = owner.name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
        let instance = if plain { owner.name.clone() } else { owner.uid.to_string() };
        let (unit, folder) = match system {
            true => (format!("alexandria@{instance}.service"), "/etc/systemd/system".into()),
            false => ("alexandria.service".into(), owner.places.home.join(".config/systemd/user")),
        };
        Self { system, unit, folder, owner: owner.name.clone() }
    }

    fn call(&self, program: &str, arguments: &[&str]) -> Invocation {
        Invocation::new(
            [program].into_iter().chain((!self.system).then_some("--user")).chain(arguments.iter().copied()),
        )
    }

    fn systemctl(&self, verb: &str) -> Invocation {
        self.call("systemctl", &[verb, &self.unit])
    }

    fn enabling_link(&self) -> PathBuf {
        let target = if self.system { "multi-user" } else { "default" };
        self.folder.join(format!("{target}.target.wants")).join(&self.unit)
    }

    fn drop_in_file(&self) -> PathBuf {
        self.folder.join(format!("{}.d/alexandria.conf", self.unit))
    }

    fn drop_in(&self, launch: &Launch) -> Result<String> {
        let mut text = "# Written by `alexandria service install`. For changes of your own, use `systemctl edit`.\n\
                        [Service]\n"
            .to_owned();
        for (name, path) in &launch.environment {
            writeln!(text, "Environment={}", word(&format!("{name}="), path)?)?;
        }
        if self.system {
            // The dash lets the service start before a volume is mounted.
            for folder in &launch.writable {
                writeln!(text, "ReadWritePaths={}", word("-", folder)?)?;
            }
            let mut paths = launch.writable.iter().chain(launch.environment.values()).chain([&launch.program]);
            if paths.any(|path| path.starts_with("/tmp") || path.starts_with("/var/tmp")) {
                text += "PrivateTmp=no\n";
            }
        }
        Ok(text)
    }
}

impl Job for Systemd {
    fn name(&self) -> &str {
        &self.unit
    }

    fn is_system(&self) -> bool {
        self.system
    }

    fn is_installed(&self) -> bool {
        self.drop_in_file().exists() || self.starts_by_itself()
    }

    fn starts_by_itself(&self) -> bool {
        self.enabling_link().is_symlink()
    }

    fn is_running(&self) -> bool {
        self.is_installed() && self.systemctl("is-active").output().is_ok()
    }

    fn check_manager(&self) -> Result<()> {
        ensure!(
            Path::new("/run/systemd/system").exists(),
            "this machine does not run systemd; have its own service manager run `alexandria serve`"
        );
        ensure!(
            self.system || self.call("systemctl", &["show-environment"]).output().is_ok(),
            "{} has no session of systemd here, as under `su`; log in as that user, or run `sudo alexandria service install`",
            self.owner
        );
        Ok(())
    }

    fn install(&self, launch: &Launch) -> Result<Vec<Step>> {
        let (shipped, packaged) = match self.system {
            true => (TEMPLATE, "/lib/systemd/system/alexandria@.service"),
            false => (USER_UNIT, "/usr/lib/systemd/user/alexandria.service"),
        };
        let file = self.folder.join(&self.unit);
        // The package's own unit is left in charge, so that upgrades reach it.
        let unit = if launch.program == Path::new(PACKAGED_PROGRAM) && Path::new(packaged).exists() {
            Step::Remove(file)
        } else {
            ensure!(
                !launch.program.to_string_lossy().contains(['"', '\'', '\\']),
                "systemd runs no program whose path holds a quote or a backslash; move {}",
                launch.program.display()
            );
            Step::Write(file, shipped.replace(PACKAGED_PROGRAM, &word("", &launch.program)?))
        };
        let mut steps = vec![
            unit,
            Step::Write(self.drop_in_file(), self.drop_in(launch)?),
            Step::Run(self.call("systemctl", &["daemon-reload"])),
            Step::Run(self.systemctl("reenable")),
        ];
        if !self.system {
            steps.push(Step::Try(Invocation::new(["loginctl", "enable-linger", &self.owner])));
        }
        steps.extend(self.restart());
        Ok(steps)
    }

    fn uninstall(&self) -> Vec<Step> {
        // The package, and the unit with it, may have gone already.
        vec![
            Step::Try(self.systemctl("stop")),
            Step::Remove(self.enabling_link()),
            Step::Remove(self.drop_in_file()),
            Step::Remove(self.folder.join(&self.unit)),
            Step::Run(self.call("systemctl", &["daemon-reload"])),
        ]
    }

    fn restart(&self) -> Vec<Step> {
        vec![Step::Run(self.systemctl("restart"))]
    }

    fn stop(&self) -> Vec<Step> {
        vec![Step::Run(self.systemctl("stop"))]
    }

    fn status(&self) -> Invocation {
        self.call("systemctl", &["status", "--no-pager", "--full", &self.unit])
    }

    fn logs(&self, lines: u32, follow: bool) -> Invocation {
        let lines = format!("--lines={lines}");
        let mut arguments = vec!["--no-pager", "--unit", &self.unit, &lines];
        arguments.extend(follow.then_some("--follow"));
        self.call("journalctl", &arguments)
    }
}
