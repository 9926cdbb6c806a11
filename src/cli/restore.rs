use std::path::PathBuf;

use anyhow::{Context, Result};
use foundation::config::{Places, Settings};

use super::output::printable;
use super::overrides::CORPUS_VARIABLE;
use crate::daemon::DataLock;
use crate::service::{Named, Owner, installed_job};

#[derive(clap::Args)]
pub struct Arguments {
    /// An archive from `alexandria backup`, or a snapshot of state.db
    file: PathBuf,
    /// The folder of notes on this machine [default: the one in use here, or else the backup's]
    #[arg(long, env = CORPUS_VARIABLE, value_name = "DIR")]
    corpus: Option<PathBuf>,
}

pub fn run(named: Named, Arguments { file, corpus }: &Arguments) -> Result<()> {
    // A config file that is named need not exist yet.
    let settings = &Settings::load_in(&Places::of_environment()?, named.config_file, named.data_dir)?;
    let job = Owner::find(None).ok().and_then(|owner| installed_job(&owner));
    let _lock = DataLock::try_take(&settings.data_dir)?.with_context(|| {
        let how = job.as_ref().map_or(String::new(), |job| format!(", with `{}`", job.command("stop")));
        format!("Alexandria is running on {}; stop it first{how}", settings.data_dir.display())
    })?;
    let outcome = library::backup::restore(settings, file, corpus.as_deref(), crate::tls::check_authority)?;

    match &outcome.corpus {
        Some(corpus) => eprintln!(
            "Restored the state, the CA, the config, and {} notes that were missing or different in {}.",
            outcome.notes.notes_written,
            corpus.display()
        ),
        None => eprintln!("Restored state.db."),
    }
    if let Some(folder) = &outcome.set_aside {
        eprintln!("What it replaced is set aside in {}.", folder.display());
    }
    for note in &outcome.notes.set_aside {
        eprintln!("A note that differed is set aside as {}.", printable(note.as_str()));
    }
    for file in &outcome.notes.rules_added_to {
        eprintln!("{} keeps its rules, and has gained those that only the backup had.", printable(file.as_str()));
    }
    for file in &outcome.notes.exceptions_left_out_of {
        eprintln!(
            "{} is back with its `!` lines as comments, since they could show what is hidden here.",
            printable(file.as_str())
        );
    }
    if outcome.lacks_ignore_files {
        eprintln!(
            "This backup is of format 1, which has no .alexandriaignore from above a memory/ folder. If you had one, \
             put it in the corpus before you start the daemon."
        );
    }
    for email in &outcome.kept.later_password {
        eprintln!("{} keeps their later password, and not the backup's.", printable(email));
    }
    for email in &outcome.kept.later_access {
        eprintln!("{} keeps their later role and folders, since the backup's would give them more.", printable(email));
    }
    for email in &outcome.kept.locked_out {
        eprintln!("{} had been removed since, and is back without a password or keys.", printable(email));
    }
    if !outcome.knows_every_revocation {
        eprintln!(
            "The former state.db cannot be read, so a key, password or folder limit that was ended since its last \
             snapshot is valid again."
        );
    }
    let start = job.map_or("sudo alexandria service install".into(), |job| job.command("start"));
    eprintln!("Sign-ins and pairing links are ended. Start the daemon (`{start}`), then run `alexandria doctor`.");
    eprintln!("These keys are valid; end any that should not be with `alexandria key revoke NAME`:");
    super::key::table(outcome.valid_keys)
}
