use std::io::IsTerminal;

use anyhow::{Context, Result, ensure};
use foundation::access::{Access, OWNER};
use foundation::config::{DEFAULT_PORT, Settings};
use foundation::paths::DocPath;
use library::Library;
use library::accounts::{INVITATION_DAYS, NewUser, User};
use serde::{Deserialize, Serialize};

use super::output;
use crate::daemon::control::{Operation, perform};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a person
    Add(AddUser),
    /// Print a one-time link with which a person, new or not, chooses their password
    Invite(InviteUser),
    /// List the people
    List,
    /// Set a person's password, and end their sessions
    Passwd(SetPassword),
    /// Remove a person, with their keys and todos
    Remove(RemoveUser),
}

#[derive(Serialize, Deserialize, clap::Args)]
pub struct AddUser {
    email: String,
    /// Let them manage keys and people on the pages, and see everyone's activity
    #[arg(long)]
    admin: bool,
    /// Limit them to this folder of the corpus (may be repeated)
    #[arg(long = "folder", value_name = "PATH")]
    folders: Vec<DocPath>,
    /// Read their password from the first line of standard input
    #[arg(long)]
    password_stdin: bool,
    #[arg(skip)]
    password: Option<String>,
}

impl Operation for AddUser {
    const NAME: &str = "user add";
    /// Warnings.
    type Reply = Vec<String>;

    fn run(self, library: &Library) -> Result<Vec<String>> {
        let Self { email, admin, folders, password, .. } = self;
        let user = NewUser { email, admin, folders, password };
        library.accounts.add_user(&Access::operator(), &user)?;
        Ok(super::key::limit_warnings(library, &user.folders))
    }
}

#[derive(Serialize, Deserialize, clap::Args)]
pub struct InviteUser {
    email: String,
    /// This is the owner's email: the owner has the keys made at the command line, and administers the rest
    #[arg(long)]
    owner: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Invitation {
    added: bool,
    /// The same invitation at each of the daemon's addresses, best first.
    links: Vec<String>,
}

impl Operation for InviteUser {
    const NAME: &str = "user invite";
    type Reply = Invitation;

    fn run(self, library: &Library) -> Result<Invitation> {
        let (accounts, operator) = (&library.accounts, Access::operator());
        let added = !self.owner && !accounts.has_user(&self.email)?;
        if self.owner {
            accounts.name_owner(&operator, &self.email)?;
        } else if added {
            accounts.add_user(&operator, &NewUser { email: self.email.clone(), ..NewUser::default() })?;
        }
        let token = accounts.invite(&operator, &self.email)?.reveal();
        let tls = crate::tls::status_for_a_link(library);
        let mut origins: Vec<_> = tls.remote_url().map(str::to_owned).into_iter().chain(tls.local_url()).collect();
        if origins.is_empty() {
            let port = library.settings.config.listen.map_or(DEFAULT_PORT, |address| address.port());
            origins.push(format!("http://localhost:{port}"));
        }
        Ok(Invitation { added, links: origins.iter().map(|origin| format!("{origin}/invite/{token}")).collect() })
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
pub struct SetPassword {
    email: String,
    /// Read it from the first line of standard input, rather than ask for it
    #[arg(long)]
    password_stdin: bool,
    #[arg(skip)]
    password: String,
}

impl Operation for SetPassword {
    const NAME: &str = "user passwd";
    type Reply = ();

    fn run(self, library: &Library) -> Result<()> {
        library.accounts.set_password(&Access::operator(), &self.email, &self.password)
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

fn read_password(from_stdin: bool) -> Result<String> {
    if from_stdin || !std::io::stdin().is_terminal() {
        let line = std::io::stdin().lines().next().context("standard input is empty; pipe the password in")?;
        return Ok(line.context("cannot read the password")?.trim_start_matches('\u{feff}').to_owned());
    }
    let password = rpassword::prompt_password("New password: ")?;
    ensure!(password == rpassword::prompt_password("Once more: ")?, "the two passwords differ; nothing was changed");
    Ok(password)
}

fn invite(settings: &Settings, user: InviteUser) -> Result<()> {
    let Invitation { added, links } = perform(settings, user)?;
    if added {
        eprintln!(
            "Added as a member who reads every folder. (For the owner, add --owner; for a limit, use `user add`.)"
        );
    }
    eprintln!("Open this link to choose a password. It works once, for {INVITATION_DAYS} days.");
    if let Some((best, others)) = links.split_first() {
        output::line(best)?;
        for link in others {
            eprintln!("On this machine, with no certificate warning: {link}");
        }
    }
    Ok(())
}

pub fn run(settings: &Settings, command: Command) -> Result<()> {
    match command {
        Command::Add(user) => {
            let password = user.password_stdin.then(|| read_password(true)).transpose()?;
            let next = if password.is_some() { "" } else { " `alexandria user invite` prints their link to sign in." };
            output::messages(&perform(settings, AddUser { password, ..user })?);
            eprintln!("Added.{next}");
            Ok(())
        }
        Command::Invite(user) => invite(settings, user),
        Command::List => {
            let row = |user: User| {
                let role = match user {
                    User { id: OWNER, .. } => "owner",
                    User { admin: true, .. } => "admin",
                    _ => "member",
                };
                [user.email.unwrap_or_else(|| "(not invited yet)".into()), role.into(), output::folders(&user.folders)]
            };
            output::table(["EMAIL", "ROLE", "FOLDERS"], perform(settings, ListUsers)?.into_iter().map(row))
        }
        Command::Passwd(user) => {
            let password = read_password(user.password_stdin)?;
            perform(settings, SetPassword { password, ..user })?;
            eprintln!("Changed.");
            Ok(())
        }
        Command::Remove(user) => {
            perform(settings, user)?;
            eprintln!("Removed.");
            Ok(())
        }
    }
}
