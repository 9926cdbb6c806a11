use anyhow::{Result, ensure};
use client::approvals::{Approvals, WARNING};
use client::check::{Finding, check};
use client::config::Change;
use client::entry::{self, Edit};
use client::inventory::{Declared, Inventory, Scope};
use client::{Laptop, ui};

use super::mcp_preview::Consent;
use super::output::{self, line};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the servers, with where each is declared
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Add a global server
    Add(Entry),
    /// Change a global server; what is not given stays as it is
    Edit(Entry),
    /// Remove a global server
    Remove {
        /// As `mcp list` shows it
        name: String,
        #[command(flatten)]
        consent: Consent,
    },
    /// Show or change which servers of .mcp.json files may connect
    Approvals(Approve),
    /// Say why a server gives no tools
    Check {
        /// Check only this one, and start its command if it has one
        name: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Do the same in a browser, on this machine only
    Ui {
        /// [default: a free one]
        #[arg(long, default_value_t = 0, hide_default_value = true)]
        port: u16,
    },
}

#[derive(clap::Args)]
pub struct Entry {
    /// The server's name
    name: String,
    #[command(flatten)]
    edit: Edit,
    #[command(flatten)]
    consent: Consent,
}

#[derive(clap::Args)]
pub struct Approve {
    /// Approve every server of every folder, or stop doing so
    #[arg(long, value_parser = ["on", "off"])]
    all: Option<String>,
    /// Approve this server (may be repeated)
    #[arg(long, value_name = "NAME")]
    enable: Vec<String>,
    /// Refuse this server (may be repeated)
    #[arg(long, value_name = "NAME")]
    disable: Vec<String>,
    /// Take this server off both lists (may be repeated)
    #[arg(long, value_name = "NAME")]
    reset: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    consent: Consent,
}

impl Approve {
    fn plan(&self, laptop: &Laptop) -> Result<Change> {
        let settings = laptop.claude_settings()?;
        let mut approvals = Approvals::read(&settings)?;
        for (list, added, opposed) in [
            (&mut approvals.enabled, &self.enable, &self.disable),
            (&mut approvals.disabled, &self.disable, &self.enable),
        ] {
            list.retain(|name| !opposed.contains(name) && !self.reset.contains(name));
            for name in added {
                if !list.contains(name) {
                    list.push(name.clone());
                }
            }
        }
        let change = approvals.plan(settings)?;
        match &self.all {
            Some(all) => Approvals::switch_all(change, all == "on"),
            None => Ok(change),
        }
    }
}

pub fn run(command: Command) -> Result<()> {
    let laptop = &Laptop::of_environment()?;
    let write = |consent: &Consent, plan: &dyn Fn() -> Result<Change>| {
        consent.write(laptop, || Ok(vec![plan()?]), || Ok(())).map(drop)
    };
    match command {
        Command::List { json: true } => output::json(&inventory(laptop)?.servers),
        Command::List { json: false } => {
            output::table(["NAME", "ORIGIN", "TRANSPORT", "TARGET", "NOTE"], inventory(laptop)?.servers.iter().map(row))
        }
        Command::Add(Entry { name, edit, consent }) => write(&consent, &|| entry::add(laptop, &name, &edit)),
        Command::Edit(Entry { name, edit, consent }) => write(&consent, &|| entry::edit(laptop, &name, |_| Ok(&edit))),
        Command::Remove { name, consent } => write(&consent, &|| entry::remove(laptop, &name)),
        Command::Approvals(Approve { all: None, enable, disable, reset, json, .. })
            if enable.is_empty() && disable.is_empty() && reset.is_empty() =>
        {
            show_approvals(&Approvals::read(&laptop.claude_settings()?)?, json)
        }
        Command::Approvals(approve) => {
            if approve.all.as_deref() == Some("on") {
                eprintln!("Warning: {WARNING}");
            }
            write(&approve.consent, &|| approve.plan(laptop))
        }
        Command::Check { name, json } => report(&check(&inventory(laptop)?, name.as_deref()), json),
        Command::Ui { port } => ui::serve(Laptop::of_environment()?, port, |link| {
            eprintln!("Open this one-time link in a browser on this machine. Ctrl-C ends the page.");
            line(link)
        }),
    }
}

fn inventory(laptop: &Laptop) -> Result<Inventory> {
    let inventory = Inventory::take(laptop)?;
    inventory.problems.iter().for_each(|problem| eprintln!("Warning: {}", output::printable(problem)));
    Ok(inventory)
}

fn row(server: &Declared) -> [String; 5] {
    let verb = if server.approved { "shadows" } else { "would shadow" };
    let notes = [
        server.shadowed_by.as_ref().map(|winner| format!("shadowed by {winner}")),
        (!server.shadows.is_empty()).then(|| format!("{verb} {}", server.shadows.join(" and "))),
        (!server.approved).then(|| "unapproved".into()),
        server.disabled.as_ref().map(|_| "disabled".into()),
        (server.scope == Scope::Ignored).then(|| format!("ignored in {}", server.file.display())),
    ];
    let notes = notes.into_iter().flatten().collect::<Vec<_>>().join("; ");
    [server.name.clone(), server.place(), server.transport.clone().unwrap_or_default(), server.target(), notes]
}

fn show_approvals(approvals: &Approvals, json: bool) -> Result<()> {
    if json {
        return output::json(approvals);
    }
    let names = |list: &[String]| if list.is_empty() { "none".into() } else { list.join(", ") };
    line(format!("enableAllProjectMcpServers  {}", if approvals.all { "on" } else { "off" }))?;
    line(format!("enabledMcpjsonServers       {}", names(&approvals.enabled)))?;
    line(format!("disabledMcpjsonServers      {}", names(&approvals.disabled)))
}

fn report(findings: &[Finding], json: bool) -> Result<()> {
    let row = |found: &Finding| [&found.name, &found.origin, found.verdict.name(), &found.detail].map(String::from);
    if json {
        output::json(&findings)?;
    } else {
        output::table(["NAME", "ORIGIN", "VERDICT", "DETAIL"], findings.iter().map(row))?;
    }
    let faults = findings.iter().filter(|found| found.verdict.is_fault()).count();
    ensure!(faults == 0, "no tools from {faults} of {}", findings.len());
    Ok(())
}
