//! The command line: one file for each subcommand. Data goes to stdout, messages to stderr.

mod activity;
mod add;
mod backup;
mod bridge;
mod connect;
mod conversations;
mod disconnect;
mod doctor;
mod forget;
mod hook;
mod key;
mod manual;
mod mcp;
mod mcp_preview;
mod output;
mod overrides;
mod pair;
mod reindex;
mod restore;
mod search;
mod serve;
mod service;
mod status;
mod user;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use foundation::config::Settings;

use self::overrides::Overrides;
use crate::daemon::control::{Dispatch, handler};

/// What the daemon does on a subcommand's behalf.
const OPERATIONS: Dispatch = &[
    handler::<activity::ListActivity>(),
    handler::<add::PlaceUpload>(),
    handler::<add::ReportUpload>(),
    handler::<backup::PrepareBackup>(),
    handler::<forget::Forget>(),
    handler::<key::CreateKey>(),
    handler::<key::ListKeys>(),
    handler::<key::RevokeKey>(),
    handler::<pair::Pair>(),
    handler::<reindex::Reindex>(),
    handler::<search::Search>(),
    handler::<status::GetStatus>(),
    handler::<user::AddUser>(),
    handler::<user::InviteUser>(),
    handler::<user::ListUsers>(),
    handler::<user::SetPassword>(),
    handler::<user::RemoveUser>(),
];

/// Private, searchable memory for Claude: a watched folder served over MCP
#[derive(Parser)]
#[command(name = "alexandria", version)]
struct Cli {
    /// The folder for the databases and the CA
    #[arg(long, global = true, env = "ALEXANDRIA_DATA_DIR", value_name = "DIR", help_heading = "Places")]
    data_dir: Option<PathBuf>,
    /// The config file
    #[arg(long, global = true, env = "ALEXANDRIA_CONFIG", value_name = "FILE", help_heading = "Places")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the daemon
    Serve(serve::Serve),
    /// Show the health of the index, the model and the certificate
    Status(status::Arguments),
    /// Search as an agent would
    Search(search::Arguments),
    /// Put files, folders or standard input in the corpus, from here or from a paired machine
    Add(add::Arguments),
    /// Print a one-time link with which another machine connects
    Pair(pair::Pair),
    /// Use a link from `pair`: get a key, and set up Claude Code or another client
    Connect(connect::Arguments),
    /// Remove all that `connect` wrote on this machine
    Disconnect(mcp_preview::Consent),
    /// List this machine's conversations with Claude Code, send earlier ones, or leave some out
    Conversations(conversations::Arguments),
    /// Answer one of Claude Code's hook events, read on standard input; it always exits 0
    Hook {
        #[arg(hide = true, trailing_var_arg = true, allow_hyphen_values = true)]
        ignored: Vec<OsString>,
    },
    /// Relay MCP between standard input and output and the paired server
    Bridge(bridge::Arguments),
    /// List, edit and check Claude Code's MCP servers on this machine
    #[command(subcommand)]
    Mcp(mcp::Command),
    /// Create, list and revoke API keys
    #[command(subcommand)]
    Key(key::Command),
    /// Manage the people who hold keys and sign in
    #[command(subcommand)]
    User(user::Command),
    /// Show which key searched, read or changed what
    Activity(activity::Arguments),
    /// Build the index again from the corpus as it now is
    Reindex,
    /// Erase what the data folder still holds of a removed folder
    Forget(forget::Forget),
    /// Run the daemon under systemd or launchd
    #[command(subcommand)]
    Service(service::Command),
    /// Check the installation, and say how to mend what is wrong
    Doctor(doctor::Arguments),
    /// Write the keys, the CA, the config, the agents' notes and the inbox to one archive
    Backup(backup::Arguments),
    /// Put a backup, or a snapshot of state.db, in place
    Restore(restore::Arguments),
    /// Write the man pages and shell completions to a folder, for packaging
    #[command(hide = true)]
    Manual { folder: PathBuf },
    /// Convert the file on standard input; the daemon runs this as a child process
    #[command(hide = true)]
    Extract { extension: String },
}

impl Command {
    /// `service` needs root itself, and acts for the invoking user in its own way.
    fn uses_data_folder(&self) -> bool {
        use Command::*;
        let is_the_laptops =
            matches!(self, Connect(_) | Disconnect(_) | Conversations(_) | Hook { .. } | Bridge(_) | Mcp(_));
        !is_the_laptops && !matches!(self, Service(_) | Manual { .. } | Extract { .. })
    }
}

pub fn run() -> Result<()> {
    match Cli::try_parse() {
        Ok(cli) => dispatch(cli).map_err(output::printable_error),
        Err(usage) if usage.use_stderr() && hook::is_asked_for() => hook::run(),
        Err(usage) => usage.exit(),
    }
}

fn dispatch(Cli { data_dir, config, command }: Cli) -> Result<()> {
    let settings = || Overrides::of_environment().apply(Settings::load(config.as_deref(), data_dir.as_deref())?);
    let named = crate::service::Named { config_file: config.as_deref(), data_dir: data_dir.as_deref() };
    if command.uses_data_folder() {
        named.leave_sudo()?;
    }
    let paired = || connect::paired_server(&settings()?, data_dir.is_some());
    match command {
        Command::Serve(arguments) => serve::run(settings, arguments, OPERATIONS),
        Command::Status(arguments) => status::run(&settings()?, paired()?, &arguments),
        Command::Search(arguments) => search::run(&settings()?, paired()?, arguments),
        Command::Add(arguments) => add::run(&settings()?, paired()?, arguments),
        Command::Pair(arguments) => pair::run(&settings()?, arguments),
        Command::Connect(arguments) => connect::run(&arguments, settings),
        Command::Disconnect(consent) => disconnect::run(&consent),
        Command::Conversations(arguments) => conversations::run(arguments),
        Command::Hook { .. } => hook::run(),
        Command::Bridge(arguments) => bridge::run(arguments),
        Command::Mcp(command) => mcp::run(command),
        Command::Key(command) => key::run(&settings()?, command),
        Command::User(command) => user::run(&settings()?, command),
        Command::Activity(arguments) => activity::run(&settings()?, arguments),
        Command::Reindex => reindex::run(&settings()?),
        Command::Forget(arguments) => forget::run(&settings()?, arguments),
        Command::Service(command) => service::run(named, command),
        Command::Doctor(arguments) => doctor::run(named, &arguments),
        Command::Backup(arguments) => backup::run(&settings()?, &arguments),
        Command::Restore(arguments) => restore::run(named, &arguments),
        Command::Manual { folder } => manual::run(Cli::command(), &folder),
        Command::Extract { extension } => convert::serve_extraction(&extension),
    }
}
