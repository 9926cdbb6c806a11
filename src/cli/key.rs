use anyhow::Result;
use foundation::access::Access;
use foundation::config::Settings;
use foundation::paths::DocPath;
use index::documents::missing_folders;
use library::Library;
use library::accounts::{Key, NewKey, OWNER_LABEL};
use serde::{Deserialize, Serialize};

use super::output;
use crate::daemon::control::{Operation, perform};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a new key; it is shown only this once
    Create(NewKey),
    /// List the keys that are not revoked, with what each can reach today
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
    /// The key, and warnings.
    type Reply = (String, Vec<String>);

    fn run(self, library: &Library) -> Result<Self::Reply> {
        let secret = library.accounts.create_key(&Access::operator(), &self.0)?;
        Ok((secret.reveal(), limit_warnings(library, &self.0.named_folders())))
    }
}

/// A line for each folder of a limit that does not exist.
pub fn limit_warnings(library: &Library, limit: &[DocPath]) -> Vec<String> {
    let missing = missing_folders(library.index.corpus(), &Access::operator(), limit);
    missing.iter().map(|folder| format!("warning: {folder}")).collect()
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
    /// Whose key it is, when several people use that name: an email, or "owner"
    #[arg(long, value_name = "EMAIL")]
    user: Option<String>,
}

impl Operation for RevokeKey {
    const NAME: &str = "key revoke";
    type Reply = ();

    fn run(self, library: &Library) -> Result<()> {
        library.accounts.revoke_key_by_name(&Access::operator(), &self.name, self.user.as_deref())
    }
}

pub fn table(keys: Vec<Key>) -> Result<()> {
    let row = |key: Key| {
        let shared: String = key.read_folders.iter().map(|folder| format!(", {folder} (read only)")).collect();
        let (folders, user) = (output::folders(&key.folders) + &shared, key.user.unwrap_or_else(|| OWNER_LABEL.into()));
        [key.name, key.scope.name().into(), folders, user, output::time(key.expires), output::time(key.last_used)]
    };
    output::table(["NAME", "SCOPE", "FOLDERS", "USER", "EXPIRES", "LAST USED"], keys.into_iter().map(row))
}

pub fn run(settings: &Settings, command: Command) -> Result<()> {
    match command {
        Command::Create(key) => {
            let (secret, warnings) = perform(settings, CreateKey(key))?;
            output::messages(&warnings);
            output::line(secret)
        }
        Command::List { json: true } => output::json(&perform(settings, ListKeys)?),
        Command::List { json: false } => table(perform(settings, ListKeys)?),
        Command::Revoke(key) => {
            perform(settings, key)?;
            eprintln!("Revoked.");
            Ok(())
        }
    }
}
