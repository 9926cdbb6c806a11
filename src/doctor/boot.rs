//! Will it come back after a reboot, with nobody there?

use std::path::Path;

use super::{Finding, Installation, volumes};
use crate::service::{Invocation, homebrew_job};
use crate::tailscale::Tailscale;
use crate::tailscale::mac::Setup;

const INSTALL: &str = "sudo alexandria service install";

pub(super) fn check(installation: &Installation) -> Vec<Finding> {
    let mut findings = service(installation);
    if cfg!(target_os = "macos") {
        let output = |words: &[&str]| Invocation::new(words.iter().copied()).output().unwrap_or_default();
        let tailscale = Tailscale::find().and_then(|_| Setup::of_this_machine());
        findings.extend(mac(
            &output(&["fdesetup", "status"]),
            &output(&["pmset", "-g", "custom"]),
            tailscale,
            volumes::check(installation, &output),
        ));
    }
    findings
}

fn service(installation: &Installation) -> Vec<Finding> {
    const AREA: &str = "service";
    let homebrew = installation.owner.as_ref().and_then(homebrew_job);
    let (Some(job), Some(owner)) = (&installation.job, &installation.owner) else {
        return vec![match homebrew {
            Some(_) if installation.running => Finding::ok(AREA, "run by `brew services`"),
            Some(stop) => Finding::fault(AREA, "Homebrew's job is not running", stop.replace("stop", "restart")),
            None => Finding::warning(AREA, "not installed, so nothing starts the daemon after a reboot", INSTALL),
        }];
    };
    let name = job.name();
    let mut findings = vec![match (job.is_running(), job.starts_by_itself()) {
        (false, _) => Finding::fault(AREA, format!("{name} is not running"), job.command("start")),
        (_, false) => Finding::fault(AREA, format!("{name} is not enabled"), job.command("install")),
        _ => Finding::ok(AREA, format!("{name} is running and enabled")),
    }];
    findings.extend(homebrew.map(|stop| Finding::fault(AREA, "`brew services` runs it too", stop)));
    if !job.is_system() && !Path::new("/var/lib/systemd/linger").join(&owner.name).exists() {
        let cure = match cfg!(target_os = "linux") {
            true => "sudo loginctl enable-linger \"$USER\"".into(),
            false => format!("{} && {INSTALL}", job.command("uninstall")),
        };
        findings.push(Finding::warning(AREA, "it runs only while you are logged in", cure));
    }
    findings
}

/// From what `fdesetup status` and `pmset -g custom` print. They are warnings: on a laptop each is a fair choice.
fn mac(file_vault: &str, power: &str, tailscale: Option<Setup>, of_volumes: Vec<Finding>) -> Vec<Finding> {
    let on_mains = power.split_once("AC Power:").map_or(power, |(_, rest)| rest);
    let setting = |name: &str| {
        on_mains
            .lines()
            .map(str::split_whitespace)
            .find_map(|mut words| (words.next()? == name).then(|| words.next())?)
    };
    let obstacles = [
        (
            file_vault.contains("FileVault is On"),
            "FileVault waits for a password at boot; keep it and reboot with `sudo fdesetup authrestart`, or turn it off \
             and accept that a stolen disk can be read",
            "sudo fdesetup disable",
        ),
        (setting("sleep").is_some_and(|minutes| minutes != "0"), "the Mac sleeps when idle", "sudo pmset -c sleep 0"),
        (setting("autorestart") == Some("0"), "the Mac stays off after a power cut", "sudo pmset -a autorestart 1"),
        (
            tailscale == Some(Setup::App),
            "the Tailscale app waits for a login; remove it, and run Tailscale's daemon instead",
            "brew install tailscale && sudo brew services start tailscale && sudo tailscale up",
        ),
        (
            tailscale == Some(Setup::ProgramAlone),
            "nothing starts Tailscale's daemon at boot",
            "sudo brew services start tailscale && sudo tailscale up",
        ),
    ];
    let found = obstacles.into_iter().filter(|(holds, ..)| *holds);
    let findings: Vec<_> =
        found.map(|(_, message, cure)| Finding::warning("boot", message, cure)).chain(of_volumes).collect();
    match findings.is_empty() {
        true if file_vault.is_empty() || power.is_empty() => {
            vec![Finding::warning("boot", "the power settings cannot be read", "fdesetup status; pmset -g custom")]
        }
        true => vec![Finding::ok("boot", "nothing stops an unattended boot")],
        false => findings,
    }
}

#[cfg(test)]
mod tests {
    use super::{Setup, mac};

    #[test]
    fn each_obstacle_to_an_unattended_boot_has_its_command() {
        let power =
            "AC Power:\n Sleep On Power Button 1\n autorestart          0\n disksleep 10\n sleep                1\n";
        let cures: Vec<_> = mac("FileVault is On.\n", power, Some(Setup::App), Vec::new())
            .into_iter()
            .filter_map(|found| found.cure)
            .collect();
        assert_eq!(cures.len(), 4);
        assert_eq!(cures[1..3], ["sudo pmset -c sleep 0", "sudo pmset -a autorestart 1"]);
    }

    #[test]
    fn sleep_on_battery_and_of_the_display_are_no_obstacle() {
        let power = "Battery Power:\n sleep 1\nAC Power:\n displaysleep 10\n sleep 0\n";
        let cure = |tailscale| mac("FileVault is Off.\n", power, tailscale, Vec::new()).remove(0).cure;
        assert_eq!([None, Some(Setup::Daemon { label: "any" })].map(cure), [None, None]);
        assert!(cure(Some(Setup::ProgramAlone)).unwrap().starts_with("sudo brew services start"));
    }
}
