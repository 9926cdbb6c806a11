use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::output;
use crate::accounts::{Access, OWNER, User};
use crate::config::Settings;
use crate::daemon::control::{Operation, perform};
use crate::library::Library;
use crate::paths::DocPath;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a person
    Add(AddUser),
    /// List the people
    List,
    /// Remove a person, with their keys and todos
    Remove(RemoveUser),
}

#[derive(Serialize, Deserialize, clap::Args)]
pub struct AddUser {
    email: String,
    /// Let them manage keys and people, and see everyone's activity
    #[arg(long)]
    admin: bool,
    /// Limit them to this folder of the corpus (may be repeated)
    #[arg(long = "folder", value_name = "PATH")]
    folders: Vec<DocPath>,
}

impl Operation for AddUser {
    const NAME: &str = "user add";
    type Reply = User;

    fn run(self, library: &Library) -> Result<User> {
        library.accounts.add_user(&Access::operator(), &self.email, self.admin, &self.folders)
    }
}

#[derive(Serialize, Deserialize)]
pub struct ListUsers;

impl Operation for ListUsers {
    const NAME: &str = "user list";
    type Reply = Vec<User>;

    fn run(self, library: &Library) -> Result<Vec<User>> {
        library.accounts.users(&Access::operator())
    }
}

#[derive(Serialize, Deserialize, clap::Args)]
pub struct RemoveUser {
    email: String,
}

impl Operation for RemoveUser {
    const NAME: &str = "user remove";
    type Reply = ();

    fn run(self, library: &Library) -> Result<()> {
        library.accounts.remove_user(&Access::operator(), &self.email)
    }
}

pub fn run(settings: &Settings, command: Command) -> Result<()> {
    match command {
        Command::Add(user) => perform(settings, user).map(|_| eprintln!("Added.")),
        Command::List => {
            let row = |user: User| {
                let role = [(user.id == OWNER, "owner"), (user.admin, "admin")]
                    .into_iter()
                    .find(|(is, _)| *is)
                    .map_or("member", |(_, role)| role);
                [user.email.unwrap_or_else(|| "(not invited yet)".into()), role.into(), output::folders(&user.folders)]
            };
            output::table(["EMAIL", "ROLE", "FOLDERS"], perform(settings, ListUsers)?.into_iter().map(row))
        }
        Command::Remove(user) => perform(settings, user).map(|()| eprintln!("Removed.")),
    }
}
