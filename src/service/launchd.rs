//! The property lists in `launchd/`, fitted to one user.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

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
        Self { system, label, domain, file, owner: owner.clone() }
    }

    fn launchctl(&self, verb: &str) -> Invocation {
        Invocation::new(["launchctl", verb, &format!("{}/{}", self.domain, self.label)])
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
        let load = Invocation::new(["launchctl", "bootstrap", &self.domain, &self.file.to_string_lossy()]);
        self.stop().into_iter().chain([Step::Insist(load)]).collect()
    }

    fn stop(&self) -> Vec<Step> {
        vec![Step::Try(self.launchctl("bootout"))]
    }

    fn status(&self) -> Invocation {
        self.launchctl("print")
    }

    fn logs(&self, lines: u32, follow: bool) -> Invocation {
        let (lines, file) = (lines.to_string(), self.log_file().to_string_lossy().into_owned());
        Invocation::new(["tail", "-n", &lines].into_iter().chain(follow.then_some("-F")).chain([file.as_str()]))
    }
}
