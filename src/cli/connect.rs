use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use client::choices::Choices;
use client::config::Change;
use client::link::Link;
use client::setup::Client;
use client::{Laptop, Pairing, Server, address, claude_code, project_root, projects};
use foundation::config::Settings;
use foundation::shell::quote;
use serde_json::json;

use super::mcp_preview::Consent;
use super::output;
use crate::daemon::control::is_running;

pub const HOW_TO_PAIR: &str = "run `alexandria pair NAME` on the server, then `alexandria connect LINK` here";
/// Bits of a file's mode.
const READ_BY_GROUP_OR_OTHERS: u32 = 0o044;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true).multiple(true).args(
    ["link", "local", "refresh", "host", "recall", "no_recall", "conversations", "no_conversations"]
))]
pub struct Arguments {
    /// As `alexandria pair` printed it on the server
    link: Option<String>,
    /// With no link: connect to the daemon that runs on this machine
    #[arg(long, conflicts_with_all = ["link", "project"])]
    local: bool,
    /// With no link: write the client's entries and plugin again from the stored keys, after an upgrade or a move of this program
    #[arg(long, conflicts_with_all = ["link", "local"])]
    refresh: bool,
    /// With no link: the server's new address, for every key that this machine has of it
    #[arg(long, value_name = "HOST:PORT", conflicts_with_all = ["link", "local", "project", "client"])]
    host: Option<String>,
    /// The program to set up
    #[arg(long, value_enum, default_value = "claude-code")]
    client: Client,
    /// Use this key in that working folder and all below it, in place of the global one (Claude Code)
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    #[command(flatten)]
    wishes: Wishes,
    #[command(flatten)]
    consent: Consent,
}

/// For this machine, or for `--project`. What is not named stays as it was.
#[derive(clap::Args)]
#[command(next_help_heading = "Claude Code's memory")]
struct Wishes {
    /// Open no conversation with a brief, and add no notes to prompts
    #[arg(long)]
    no_recall: bool,
    /// Undo --no-recall
    #[arg(long, conflicts_with = "no_recall")]
    recall: bool,
    /// From now on, keep what you and Claude say as notes on the server
    #[arg(long)]
    conversations: bool,
    /// Undo --conversations
    #[arg(long, conflicts_with = "conversations")]
    no_conversations: bool,
}

impl Wishes {
    /// The choices as they are to be, and a line for each that changes.
    fn apply(&self, laptop: &Laptop, client: Client, project: Option<&Path>) -> Result<(Choices, Vec<String>)> {
        let (mut choices, mut lines) = (Choices::load(laptop)?, Vec::new());
        let place = project.map_or("on this machine".into(), |project| format!("in {}", project.display()));
        if self.recall || self.no_recall {
            choices.set_recall(project, self.recall);
            lines.push(format!("Switch the brief and recall {} {place}", if self.recall { "on" } else { "off" }));
        }
        if self.conversations || self.no_conversations {
            choices.set_conversations(project, self.conversations);
            lines.push(format!("{} conversations {place}", if self.conversations { "Keep" } else { "Stop keeping" }));
        }
        ensure!(
            lines.is_empty() || client == Client::ClaudeCode,
            "recall and conversations work with Claude Code only"
        );
        Ok((choices, lines))
    }
}

/// The folder that the key is for: the one that was named, or its git repository.
fn project(laptop: &Laptop, folder: &Path) -> Result<PathBuf> {
    let real = folder.canonicalize().ok().filter(|real| real.is_dir());
    let real = real.with_context(|| format!("--project {} is not a folder", folder.display()))?;
    let holds_the_keys = |folder: &Path| projects::is_inside(&laptop.folder, folder);
    ensure!(
        !holds_the_keys(&real),
        "--project {} holds {}, where every key is kept; name a folder below it",
        folder.display(),
        laptop.folder.display()
    );
    let root = project_root(&real);
    // A repository of the whole home folder is no project.
    if root == real || holds_the_keys(&root) {
        return Ok(real);
    }
    eprintln!("A key is for a whole git repository, so this one is for all of {}.", root.display());
    Ok(root)
}

/// `settings` are needed only on the server.
pub fn run(arguments: &Arguments, settings: impl Fn() -> Result<Settings>) -> Result<()> {
    let (laptop, client) = (Laptop::of_environment()?, arguments.client);
    ensure!(arguments.project.is_none() || client == Client::ClaudeCode, "--project works with Claude Code only");
    let project = arguments.project.as_ref().map(|folder| project(&laptop, folder)).transpose()?;
    let (choices, wished) = arguments.wishes.apply(&laptop, client, project.as_deref())?;
    let setup = Setup { laptop: &laptop, arguments, project, choices, wished };
    if let Some(host) = &arguments.host {
        follow(&laptop, host, &arguments.consent)?;
    }
    match &arguments.link {
        Some(link) => setup.pair(&Link::parse(link)?)?,
        None if arguments.local => setup.pair(&Link::parse(&super::pair::local_link(&settings()?, client)?)?)?,
        // The other clients' files name a pairing, and hold no address.
        None if arguments.host.is_some() && !client.is_paired(&laptop)? => return Ok(()),
        None => setup.refresh()?,
    }
    output::messages(&client.remarks(&laptop)?);
    Ok(())
}

fn follow(laptop: &Laptop, host: &str, consent: &Consent) -> Result<()> {
    let moved = address::moved_pairings(laptop, host)?;
    moved
        .iter()
        .try_for_each(|(_, pairing)| output::line(format!("The key {:?} goes to {}", pairing.name, pairing.url)))?;
    consent.ask("Apply this change?")?;
    moved.iter().try_for_each(|(file, pairing)| pairing.save(file))
}

struct Setup<'a> {
    laptop: &'a Laptop,
    arguments: &'a Arguments,
    project: Option<PathBuf>,
    choices: Choices,
    wished: Vec<String>,
}

impl Setup<'_> {
    fn write(&self, new: Option<&Pairing>) -> Result<Vec<Change>> {
        let Self { laptop, arguments: Arguments { client, consent, .. }, choices, wished, .. } = self;
        consent.write_with(
            laptop,
            wished,
            || client.plan(laptop, new, choices),
            || client.prepare(laptop, new, choices),
        )
    }

    /// It fails for a key that cannot keep any, before the user comes to rely on that.
    fn check_conversations(&self, pairing: Option<&Pairing>) -> Result<()> {
        if let Some(pairing) = pairing.filter(|_| self.arguments.wishes.conversations) {
            let folder = Server::new(pairing.clone()).conversations_folder().context("conversations cannot be kept")?;
            output::messages(&[format!(
                "Conversations under the key {:?} go to {folder}/, with their secrets masked.",
                pairing.name
            )]);
        }
        Ok(())
    }

    fn refresh(&self) -> Result<()> {
        let (laptop, client) = (self.laptop, self.arguments.client);
        ensure!(client.is_paired(laptop)?, "{} is not paired; {HOW_TO_PAIR}", client.title());
        let pairing = client.pairing(laptop, self.project.as_deref());
        if let Some(project) = &self.project {
            ensure!(pairing.is_some(), "{} has no key of its own; give a link with --project", project.display());
        }
        self.check_conversations(pairing.as_ref())?;
        if self.write(None)?.iter().any(|change| !change.diff().is_empty()) || self.arguments.host.is_some() {
            eprintln!("Restart {} to use it.", client.title());
        }
        Ok(())
    }

    fn pair(&self, link: &Link) -> Result<()> {
        let (laptop, client, folder) = (self.laptop, self.arguments.client, self.arguments.project.as_deref());
        let waiting = Pairing::waiting_file(laptop, link);
        if waiting.exists() {
            eprintln!("Resuming with the key that this link gave.");
        } else {
            // The link works once, so first make sure that its key has somewhere to go.
            if let Some(folder) = waiting.parent() {
                foundation::private_file::create_folder(folder)?;
            }
            Pairing::exchange(link)?.save(&waiting)?;
        }
        let pairing = Pairing { project: self.project.clone(), ..Pairing::load(&waiting)? };
        let finish = || {
            // Two clients' folders in one repository would each get the key of whichever was paired last.
            if let Some((root, folder)) = pairing.project.as_ref().zip(folder)
                && let Some(present) = client.pairing(laptop, Some(root)).map(|present| present.name)
            {
                ensure!(
                    present == pairing.name || folder.canonicalize()? == *root,
                    "that repository has the key {present:?}; to keep both, move {} to a repository of its own, or to \
                 replace it, give --project {}",
                    folder.display(),
                    quote(root)
                );
            }
            let changes = self.write(Some(&pairing))?;
            if let (Client::ClaudeCode, Some(file)) = (client, changes.last().map(|change| change.path()))
                && std::fs::read_to_string(file).is_ok_and(|text| text.contains(&pairing.key))
                && file.metadata().is_ok_and(|file| file.mode() & READ_BY_GROUP_OR_OTHERS != 0)
            {
                eprintln!("{} holds the key and is not private; `chmod 600` makes it so.", file.display());
            }
            client.adopt(laptop, &pairing)?;
            Server::new(pairing.clone()).call("list_topics", json!({}))?;
            self.check_conversations(Some(&pairing))
        };
        finish().map_err(|error| anyhow::anyhow!("{error:#}\nThe key is kept: the same command resumes from here."))?;
        std::fs::remove_file(&waiting)?;
        eprintln!(
            "Connected to {} as {:?}: a call to list_topics succeeded. Restart {} to use it.",
            pairing.url,
            pairing.name,
            client.title()
        );
        Ok(())
    }
}

/// The server that `search` and `status` ask, unless this machine's own data folder is meant.
pub fn paired_server(settings: &Settings, data_dir_is_named: bool) -> Result<Option<Server>> {
    if data_dir_is_named || is_running(&settings.data_dir) {
        return Ok(None);
    }
    let laptop = Laptop::of_environment()?;
    let Some(file) = Pairing::current(&laptop)? else {
        ensure!(
            is_set_up_as_server(settings),
            "this machine is not paired, and has no Alexandria of its own; {HOW_TO_PAIR} (or, to make this the server, \
             run `alexandria serve`)"
        );
        return Ok(None);
    };
    // A config that cannot be read is no reason to refuse a search.
    if claude_code::is_bypassed(&laptop).unwrap_or(false) {
        eprintln!("warning: Claude Code may not use this project's key here; run `alexandria connect --refresh`.");
    }
    Ok(Some(Server::new(Pairing::load(&file)?)))
}

fn is_set_up_as_server(settings: &Settings) -> bool {
    settings.data_dir.exists() || settings.config.corpus.is_some() || settings.corpus().exists()
}
