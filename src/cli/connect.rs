use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use client::link::Link;
use client::setup::Client;
use client::{Laptop, Pairing, Server, claude_code, project_root, projects};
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
pub struct Arguments {
    /// As `alexandria pair` printed it on the server
    #[arg(required_unless_present = "refresh")]
    link: Option<String>,
    /// With no link: write the client's entries again from the stored keys, after an upgrade or a move of this program
    #[arg(long, conflicts_with_all = ["link", "project"])]
    refresh: bool,
    /// The program to set up
    #[arg(long, value_enum, default_value = "claude-code")]
    client: Client,
    /// Use this key in that working folder and all below it, in place of the global one (Claude Code)
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    #[command(flatten)]
    consent: Consent,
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

pub fn run(Arguments { link, refresh: _, client, project, consent }: &Arguments) -> Result<()> {
    let laptop = Laptop::of_environment()?;
    match link {
        Some(link) => pair(&laptop, &Link::parse(link)?, *client, project.as_deref(), consent)?,
        None => refresh(&laptop, *client, consent)?,
    }
    if *client == Client::ClaudeCode {
        output::messages(&claude_code::remarks(&laptop)?);
    }
    Ok(())
}

fn refresh(laptop: &Laptop, client: Client, consent: &Consent) -> Result<()> {
    ensure!(client.is_paired(laptop)?, "{} is not paired; {HOW_TO_PAIR}", client.title());
    let changes = consent.write(laptop, || client.plan(laptop, None), || client.prepare(laptop, None))?;
    if changes.iter().any(|change| !change.diff().is_empty()) {
        eprintln!("Restart {} to use it.", client.title());
    }
    Ok(())
}

fn pair(laptop: &Laptop, link: &Link, client: Client, folder: Option<&Path>, consent: &Consent) -> Result<()> {
    ensure!(folder.is_none() || client == Client::ClaudeCode, "--project works with Claude Code only");
    let project = folder.map(|folder| project(laptop, folder)).transpose()?;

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
    let pairing = Pairing { project, ..Pairing::load(&waiting)? };
    let finish = || {
        // Two clients' folders in one repository would each get the key of whichever was paired last.
        if let Some((root, folder)) = pairing.project.as_ref().zip(folder)
            && let Some(present) = client.key_name(laptop, root)
        {
            ensure!(
                present == pairing.name || folder.canonicalize()? == *root,
                "that repository has the key {present:?}; to keep both, move {} to a repository of its own, or to \
                 replace it, give --project {}",
                folder.display(),
                quote(root)
            );
        }
        let changes =
            consent.write(laptop, || client.plan(laptop, Some(&pairing)), || client.prepare(laptop, Some(&pairing)))?;
        if let (Client::ClaudeCode, Some(file)) = (client, changes.last().map(|change| change.path()))
            && std::fs::read_to_string(file).is_ok_and(|text| text.contains(&pairing.key))
            && file.metadata().is_ok_and(|file| file.mode() & READ_BY_GROUP_OR_OTHERS != 0)
        {
            eprintln!("{} holds the key and is not private; `chmod 600` makes it so.", file.display());
        }
        client.adopt(laptop, &pairing)?;
        Server::new(pairing.clone()).call("list_topics", json!({}))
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
