use std::time::Duration;

use anyhow::{Result, ensure};
use foundation::config::{Places, Settings};

use super::output::{self, line};
use super::overrides::Overrides;
use super::status::GetStatus;
use crate::daemon::control;
use crate::doctor::{Finding, Level, edit, examine};
use crate::service::Named;

/// For the daemon's answer.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    overrides: Overrides,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(named: Named, arguments: &Arguments) -> Result<()> {
    let settings = Settings::load(named.config_file, named.data_dir);
    let findings = match settings.and_then(|settings| arguments.overrides.apply(settings)) {
        Ok(settings) => {
            let answer = control::ask(&settings.data_dir, &GetStatus, Some(PATIENCE));
            examine(settings, answer)
        }
        Err(error) => {
            let file = named.config_file.map_or(Places::of_environment()?.config_file, Into::into);
            vec![Finding::fault("config", format!("{error:#}").trim_end(), edit(&file))]
        }
    };
    if arguments.json {
        output::json(&findings)?;
    } else {
        findings.iter().try_for_each(describe)?;
    }
    let faults = findings.iter().filter(|finding| finding.level == Level::Fault).count();
    ensure!(faults == 0, "found {faults} {}", if faults == 1 { "fault" } else { "faults" });
    Ok(())
}

fn describe(Finding { level, area, message, cure }: &Finding) -> Result<()> {
    let level = match level {
        Level::Ok => "ok",
        Level::Warning => "warning",
        Level::Fault => "FAULT",
    };
    line(format!("{level:8} {area:12} {message}"))?;
    if let Some(cure) = cure {
        line(format!("{:8} {:12} $ {cure}", "", ""))?;
    }
    Ok(())
}
