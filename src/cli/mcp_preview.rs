//! Shows changes to a client's files, asks, and applies them.

use anyhow::{Result, ensure};
use client::Laptop;
use client::config::{Change, Stale};

use super::output::line;

const ATTEMPTS: usize = 20;

#[derive(clap::Args)]
pub struct Consent {
    /// Apply the change without asking
    #[arg(long, short)]
    yes: bool,
}

impl Consent {
    pub fn ask(&self, question: &str) -> Result<()> {
        if self.yes {
            return Ok(());
        }
        eprint!("{question} [y/N] ");
        let mut answer = String::new();
        ensure!(
            std::io::stdin().read_line(&mut answer)? > 0,
            "no answer came, so nothing was changed; --yes skips the question"
        );
        ensure!(
            ["y", "yes", "o", "oui"].contains(&answer.trim().to_lowercase().as_str()),
            "declined, so nothing was changed"
        );
        Ok(())
    }

    /// Runs `agreed` just before the writes. With `--yes`, a file that changed meanwhile is read and previewed anew.
    pub fn write(
        &self,
        laptop: &Laptop,
        plan: impl Fn() -> Result<Vec<Change>>,
        agreed: impl Fn() -> Result<()>,
    ) -> Result<Vec<Change>> {
        self.write_with(laptop, &[], plan, agreed)
    }

    /// `further` are lines on what else the user agrees to.
    pub fn write_with(
        &self,
        laptop: &Laptop,
        further: &[String],
        plan: impl Fn() -> Result<Vec<Change>>,
        agreed: impl Fn() -> Result<()>,
    ) -> Result<Vec<Change>> {
        let mut attempt = 1;
        loop {
            match plan().and_then(|changes| self.write_once(laptop, &changes, further, &agreed).map(|()| changes)) {
                Err(error) if self.yes && error.is::<Stale>() && attempt < ATTEMPTS => attempt += 1,
                outcome => return outcome,
            }
            eprintln!("The file changed meanwhile, so here is the change to what it now holds.");
        }
    }

    fn write_once(
        &self,
        laptop: &Laptop,
        changes: &[Change],
        further: &[String],
        agreed: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        let changes: Vec<_> = changes.iter().filter(|change| !change.diff().is_empty()).collect();
        for change in &changes {
            line(change.path().display().to_string())?;
            for shown in change.diff() {
                line(format!("{} {}", shown.kind.sign(), shown.text))?;
            }
        }
        further.iter().try_for_each(line)?;
        if changes.is_empty() && further.is_empty() {
            eprintln!("There is nothing to change.");
        } else {
            self.ask("Apply this change?")?;
        }
        agreed()?;
        for change in changes {
            match change.apply(&laptop.backups())? {
                Some(backup) => eprintln!("Wrote {}; its backup is {}", change.path().display(), backup.display()),
                None => eprintln!("Created {}", change.path().display()),
            }
        }
        Ok(())
    }
}
