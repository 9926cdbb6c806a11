//! What a person sees who starts the daemon in a terminal. None of it reaches a log.

use std::io::IsTerminal;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use foundation::access::Access;
use foundation::health::{IndexState, SemanticState};
use indicatif::{ProgressBar, ProgressStyle};
use library::Library;
use library::accounts::NewKey;

use crate::tls::Name;
use crate::web::claude_code_command;

const REDRAW: Duration = Duration::from_millis(200);

pub fn greet(library: &Arc<Library>, address: SocketAddr) -> Result<()> {
    if !std::io::stdout().is_terminal() || !std::io::stderr().is_terminal() {
        return Ok(());
    }
    if !library.accounts.has_had_keys()? {
        let key = library.accounts.create_key(&Access::operator(), &NewKey::named("first"))?.reveal();
        // Loopback needs no certificate set-up.
        let local = address.ip().is_unspecified() || address.ip().is_loopback();
        let url = if local {
            format!("http://localhost:{}", address.port())
        } else {
            Name::Address(address.ip()).url(address.port())
        };
        let command = claude_code_command(&url, &key)?;
        println!(
            "\nYour first key is shown only this once. To connect Claude Code on this machine:\n\n  \
             {command}\n\n\
             Or run `alexandria connect --local`, which also brings your notes into each conversation.\n\
             For another machine, run `alexandria pair laptop`. For the web pages, `alexandria user invite EMAIL --owner`.\n"
        );
    }
    let library = library.clone();
    let style = ProgressStyle::with_template("{msg} {bar:30} {pos}/{len}")?;
    std::thread::spawn(move || show_progress(&library, &ProgressBar::new(0).with_style(style)));
    Ok(())
}

fn show_progress(library: &Library, bar: &ProgressBar) {
    let mut most_pending = 0;
    loop {
        let (index, semantic) =
            (library.index.status(&Access::operator()), library.index.semantic_status(&Access::operator()));
        most_pending = most_pending.max(index.pending);
        let (message, done, total) = match (index.state, semantic.state) {
            (IndexState::Indexing, _) => ("Indexing files".into(), most_pending - index.pending, most_pending),
            (_, SemanticState::Loading) => {
                (format!("Words are searchable; {}", semantic.reason.as_deref().unwrap_or("loading the model")), 0, 1)
            }
            (_, SemanticState::Embedding) => {
                ("Words are searchable; embedding passages".into(), semantic.embedded, semantic.total)
            }
            _ => {
                bar.finish_and_clear();
                eprintln!(
                    "{} documents are searchable; {} have a problem (see `alexandria status`).",
                    index.documents, index.problem_count
                );
                return;
            }
        };
        bar.set_length(total as u64);
        bar.set_position(done as u64);
        bar.set_message(message);
        std::thread::sleep(REDRAW);
    }
}
