use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::output;
use crate::accounts::{Access, Key, NewKey};
use crate::config::Settings;
use crate::daemon::control::{Operation, perform};
use crate::library::Library;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a new key; it is shown only this once
    Create(NewKey),
    /// List the keys that are not revoked
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Refuse a key from its next request on
    Revoke(RevokeKey),
}

#[derive(Serialize, Deserialize)]
pub struct CreateKey(NewKey);

impl Operation for CreateKey {
    const NAME: &str = "key create";
    type Reply = String;

    fn run(self, library: &Library) -> Result<String> {
        Ok(library.accounts.create_key(&Access::operator(), &self.0)?.reveal())
    }
}

#[derive(Serialize, Deserialize)]
pub struct ListKeys;

impl Operation for ListKeys {
    const NAME: &str = "key list";
    type Reply = Vec<Key>;

    fn run(self, library: &Library) -> Result<Vec<Key>> {
        library.accounts.keys(&Access::operator())
    }
}

#[derive(Serialize, Deserialize, clap::Args)]
pub struct RevokeKey {
    /// As `key list` shows it
    name: String,
}

impl Operation for RevokeKey {
    const NAME: &str = "key revoke";
    type Reply = ();

    fn run(self, library: &Library) -> Result<()> {
        library.accounts.revoke_key(&Access::operator(), &self.name)
    }
}

pub fn table(keys: Vec<Key>) -> Result<()> {
    let row = |key: Key| {
        let (folders, user) = (output::folders(&key.folders), key.user.unwrap_or_else(|| "owner".into()));
        [key.name, key.scope.name().into(), folders, user, output::time(key.expires), output::time(key.last_used)]
    };
    output::table(["NAME", "SCOPE", "FOLDERS", "USER", "EXPIRES", "LAST USED"], keys.into_iter().map(row))
}

pub fn run(settings: &Settings, command: Command) -> Result<()> {
    match command {
        Command::Create(key) => output::line(perform(settings, CreateKey(key))?),
        Command::List { json: true } => output::json(&perform(settings, ListKeys)?),
        Command::List { json: false } => table(perform(settings, ListKeys)?),
        Command::Revoke(key) => perform(settings, key).map(|()| eprintln!("Revoked.")),
    }
}
