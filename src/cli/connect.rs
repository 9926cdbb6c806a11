use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::mcp_preview::Consent;
use crate::client::link::Link;
use crate::client::setup::Client;
use crate::client::{Laptop, Pairing, Server, project_root};
use crate::config::Settings;
use crate::daemon::control::is_running;
use crate::text::quote;

#[derive(clap::Args)]
pub struct Arguments {
    /// As `alexandria pair` printed it on the server
    link: String,
    /// The program to set up
    #[arg(long, value_enum, default_value = "claude-code")]
    client: Client,
    /// Use this key in that working folder only, in place of the global one (Claude Code)
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    #[command(flatten)]
    consent: Consent,
}

fn project(folder: &Path) -> Result<PathBuf> {
    let real = folder.canonicalize().ok().filter(|real| real.is_dir());
    let real = real.with_context(|| format!("--project {} is not a folder", folder.display()))?;
    let root = project_root(&real);
    if root != real {
        eprintln!(
            "Claude Code keeps one entry for a whole git repository, so this key is for all of {}.",
            root.display()
        );
    }
    if !root.join(".git").exists() {
        eprintln!(
            "Outside a git repository, Claude Code started in a subfolder gets the global key; `git init` prevents that."
        );
    }
    Ok(root)
}

pub fn run(Arguments { link, client, project: folder, consent }: &Arguments) -> Result<()> {
    let (laptop, link) = (Laptop::of_environment()?, Link::parse(link)?);
    ensure!(folder.is_none() || *client == Client::ClaudeCode, "--project works with Claude Code only");
    let project = folder.as_deref().map(project).transpose()?;

    let waiting = Pairing::waiting_file(&laptop, &link);
    if waiting.exists() {
        eprintln!("Resuming with the key that this link gave.");
    } else {
        // The link works once, so first make sure that its key has somewhere to go.
        waiting.parent().map(crate::private_file::create_folder).transpose()?;
        Pairing::exchange(&link)?.save(&waiting)?;
    }
    let pairing = Pairing { project, ..Pairing::load(&waiting)? };
    let finish = || {
        // Two clients' folders in one repository would each get the key of whichever was paired last.
        if let Some((root, folder)) = pairing.project.as_ref().zip(folder.as_ref())
            && let Some(present) = client.key_name(&laptop, root)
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
            consent.write(&laptop, || client.plan(&laptop, &pairing), || client.prepare(&laptop, &pairing))?;
        if let (Client::ClaudeCode, Some(file)) = (client, changes.last().map(|change| change.path()))
            && file.metadata().is_ok_and(|file| file.mode() & 0o044 != 0)
        {
            eprintln!("{} holds the key and is not private; `chmod 600` makes it so.", file.display());
        }
        client.adopt(&laptop, &pairing)?;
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
    let file = Pairing::current(&Laptop::of_environment()?)?;
    file.map(|file| Pairing::load(&file).map(Server::new)).transpose()
}
