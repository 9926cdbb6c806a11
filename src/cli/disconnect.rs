use anyhow::Result;
use client::choices::Choices;
use client::conversations::{Standing, summaries};
use client::{Laptop, disconnect};
use foundation::shell::quote;

use super::mcp_preview::Consent;
use super::output;

pub fn run(consent: &Consent) -> Result<()> {
    let laptop = Laptop::of_environment()?;
    let (keys, keeps_bundle) = (disconnect::key_names(&laptop), disconnect::must_keep_bundle(&laptop));
    let mut removals: Vec<String> =
        disconnect::removals(&laptop).iter().map(|folder| format!("Remove {}", folder.display())).collect();
    // Files that are damaged must not stop their own removal.
    let conversations = Choices::load(&laptop).and_then(|choices| summaries(&laptop, &choices)).unwrap_or_default();
    let waiting = conversations.iter().filter(|summary| matches!(summary.standing, Standing::Waiting(..))).count();
    removals.extend((waiting > 0).then(|| format!("Drop the unsent messages of {waiting} conversations")));
    consent.write_with(&laptop, &removals, || disconnect::plan(&laptop), || Ok(()))?;
    disconnect::remove_files(&laptop)?;
    if disconnect::has_other_profiles(&laptop) {
        eprintln!("Another CLAUDE_CONFIG_DIR is still connected. The rest goes when you disconnect that one.");
    }
    if keeps_bundle {
        eprintln!("Kept ca-bundle.pem and its setting, since it holds other CAs than Alexandria's.");
    }
    if !keys.is_empty() {
        eprintln!("Disconnected. The server keeps your notes and conversations, and these end its keys:");
    }
    output::messages(&keys.iter().map(|name| format!("  alexandria key revoke {}", quote(name))).collect::<Vec<_>>());
    Ok(())
}
