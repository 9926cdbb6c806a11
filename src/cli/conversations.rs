use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use client::Laptop;
use client::choices::Choices;
use client::conversations::earlier::{self, Omission};
use client::conversations::{self, Standing, Summary};
use client::setup::Client;

use super::connect::HOW_TO_PAIR;
use super::mcp_preview::Consent;
use super::output;

const HOW_TO_OPT_IN: &str = "conversations are not kept on this machine; `alexandria connect --conversations` opts in";
/// Besides those that wait.
const MOST_LISTED: usize = 20;
const SHOWN_OF_AN_ID: usize = 8;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the latest conversations, and whether the server has them (the default)
    List,
    /// Send what was said before you opted in, after showing how many conversations go to which folders
    Import(Consent),
    /// Stop keeping one conversation and delete its note, or keep none from a folder
    #[command(group = clap::ArgGroup::new("what").required(true).args(["id", "folder"]))]
    LeaveOut {
        /// The start of its id, as `list` shows it
        id: Option<String>,
        /// A working folder, with all below it
        #[arg(long, value_name = "DIR")]
        folder: Option<PathBuf>,
        /// Keep that folder's conversations again
        #[arg(long, requires = "folder")]
        undo: bool,
    },
}

pub fn run(Arguments { command }: Arguments) -> Result<()> {
    let laptop = Laptop::of_environment()?;
    ensure!(Client::ClaudeCode.is_paired(&laptop)?, "Claude Code is not paired; {HOW_TO_PAIR}");
    let choices = Choices::load(&laptop)?;
    match command.unwrap_or(Command::List) {
        Command::List => list(&laptop, &choices),
        Command::Import(consent) => import(&laptop, &choices, &consent),
        Command::LeaveOut { folder: Some(folder), undo, .. } => leave_out_folder(&laptop, choices, &folder, undo),
        Command::LeaveOut { id, .. } => {
            conversations::leave_out(&laptop, &id.unwrap_or_default())?;
            eprintln!("It is left out, and its note is deleted, unless you had moved that out of the conversations.");
            Ok(())
        }
    }
}

fn list(laptop: &Laptop, choices: &Choices) -> Result<()> {
    if !choices.keeps_any() {
        eprintln!("Note: {HOW_TO_OPT_IN}.");
    }
    output::messages(
        &choices.left_out_folders.iter().map(|folder| format!("Left out: {}", folder.display())).collect::<Vec<_>>(),
    );
    let summaries = conversations::summaries(laptop, choices)?.into_iter().enumerate();
    let listed =
        summaries.filter(|(rank, summary)| *rank < MOST_LISTED || matches!(summary.standing, Standing::Waiting(..)));
    let row = |(_, Summary { id, folder, last_event, standing })| {
        let standing = match standing {
            Standing::NotKept => "not kept".into(),
            Standing::LeftOut => "left out".into(),
            Standing::Sent => "nothing waits".into(),
            Standing::Waiting(count, cause) => format!("{count} waiting: {cause}"),
        };
        [
            id.chars().take(SHOWN_OF_AN_ID).collect(),
            output::time(Some(last_event)),
            folder.display().to_string(),
            standing,
        ]
    };
    output::table(["ID", "LAST EVENT", "FOLDER", "MESSAGES"], listed.map(row))
}

fn import(laptop: &Laptop, choices: &Choices, consent: &Consent) -> Result<()> {
    ensure!(choices.keeps_any(), HOW_TO_OPT_IN);
    let plan = earlier::plan(laptop, choices)?;
    let row =
        |group: &earlier::Group| [group.count().to_string(), format!("{}/", group.folder), group.key_name().into()];
    output::table(["CONVERSATIONS", "GO TO", "WITH THE KEY"], plan.groups.iter().map(row))?;
    for (omission, count) in &plan.omitted {
        let cause = match omission {
            Omission::LeftOut => "you left them out",
            Omission::NotKeptThere => "conversations are not kept in their folder",
            Omission::NoKey => "Claude Code has none of this machine's keys in their folder",
            Omission::FolderGone => "their folder is gone, and may have been a project's",
        };
        output::line(format!("{count} stay here: {cause}"))?;
    }
    let total: usize = plan.groups.iter().map(earlier::Group::count).sum();
    if total > 0 {
        consent.ask("Send them?")?;
        let progress = indicatif::ProgressBar::new(total as u64);
        plan.send(laptop, choices, || progress.inc(1))?;
        progress.finish_and_clear();
    }
    eprintln!(
        "Sent {total} conversations. What the server had already is not doubled, and what you deleted stays deleted."
    );
    Ok(())
}

fn leave_out_folder(laptop: &Laptop, mut choices: Choices, typed: &Path, undo: bool) -> Result<()> {
    let folder = typed.canonicalize().or_else(|_| std::path::absolute(typed))?;
    if undo {
        ensure!(
            choices.left_out_folders.contains(&folder),
            "{} is not among the folders that are left out",
            folder.display()
        );
    } else {
        ensure!(folder.is_dir(), "--folder {} is not a folder", typed.display());
    }
    choices.left_out_folders.retain(|other| *other != folder);
    choices.left_out_folders.extend((!undo).then(|| folder.clone()));
    choices.save(laptop)?;
    output::messages(&[match undo {
        true => format!("{} is no longer left out.", folder.display()),
        false => format!("Nothing more is kept from {} and below. What was sent before stays.", folder.display()),
    }]);
    Ok(())
}
