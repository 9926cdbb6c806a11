//! `alexandria add`: puts files in the corpus, and says which are searchable.

mod destination;
mod sources;

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use client::Server;
use foundation::config::Settings;
use foundation::paths::DocPath;
use foundation::upload::{Added, Searchable, Upload};
use indicatif::{ProgressBar, ProgressStyle};

use self::destination::Destination;
pub use self::destination::{PlaceUpload, ReportUpload};
use self::sources::Source;
use super::output::{line, printable};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files or folders; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A folder of the corpus that the key may write in [default: its inbox/]
    #[arg(long, value_name = "FOLDER")]
    to: Option<DocPath>,
    /// What to call standard input [default: by the time, and by what it holds]
    #[arg(long)]
    name: Option<DocPath>,
}

pub fn run(settings: &Settings, paired: Option<Server>, Arguments { files, to, name }: Arguments) -> Result<()> {
    ensure!(
        name.is_none() || files.iter().any(|file| sources::is_standard_input(file)),
        "--name is for standard input, given as -"
    );
    let destination = Destination::new(settings, paired)?;
    let (mut added, mut failures, mut last_cause) = (Vec::new(), 0, None);
    for source in files.iter().flat_map(|file| sources::within(file)) {
        match source.and_then(|source| add(&destination, source, &to, &name)) {
            Ok(file) => {
                line(describe(&file))?;
                added.push(file);
                last_cause = None;
            }
            Err(error) => {
                let cause = printable(&format!("{error:#}"));
                eprintln!("error: {cause}");
                failures += 1;
                // A cause that lies with a file names it. One that comes again lies with the key or the server.
                if last_cause.replace(cause.clone()) == Some(cause) {
                    eprintln!("Stopped there: any further files were not tried.");
                    break;
                }
            }
        }
    }
    line(summary(&added))?;
    ensure!(
        failures == 0,
        "{} not added",
        if failures == 1 { "1 file was".into() } else { format!("{failures} files were") }
    );
    Ok(())
}

fn add(destination: &Destination, source: Source, to: &Option<DocPath>, given_name: &Option<DocPath>) -> Result<Added> {
    let (name, size, contents): (_, _, Box<dyn Read>) = match source {
        Source::File { path, name } => {
            let file = File::open(&path).map_err(|error| sources::unreadable(&path, error))?;
            let metadata = file.metadata()?;
            (name, metadata.is_file().then_some(metadata.len()), Box::new(file))
        }
        Source::StandardInput => {
            let (name, contents) = sources::standard_input(given_name.clone())?;
            (name, None, Box::new(contents))
        }
    };
    // It is drawn only on a terminal.
    let (bar, template) = match size {
        Some(size) => (ProgressBar::new(size), "{wide_msg} {bar:30} {bytes}/{total_bytes} {eta}"),
        None => (ProgressBar::no_length(), "{wide_msg} {bytes}"),
    };
    let bar = bar.with_style(ProgressStyle::with_template(template)?).with_message(printable(name.as_str()));
    let outcome = destination.add(&Upload { name, to: to.clone() }, size, bar.wrap_read(contents));
    bar.finish_and_clear();
    outcome
}

fn describe(Added { path, is_new, searchable, reason }: &Added) -> String {
    let state = match searchable {
        Searchable::Yes => "searchable",
        Searchable::Soon => "searchable soon",
        Searchable::No => "not searchable",
    };
    let reason = reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    format!("{} {path} ({state}{reason})", if *is_new { "Added" } else { "Skipped, already there:" })
}

fn summary(added: &[Added]) -> String {
    let new = added.iter().filter(|file| file.is_new).count();
    let count = |state| added.iter().filter(|file| file.searchable == state).count();
    let [now, soon, never] = [Searchable::Yes, Searchable::Soon, Searchable::No].map(count);
    format!("{new} added, {} already there; {now} searchable now, {soon} soon, {never} not.", added.len() - new)
}
