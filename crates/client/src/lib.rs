//! On the laptop: how is a client paired, and its MCP configuration edited? What does Claude Code's hook do?

pub mod address;
pub mod approvals;
pub mod bridge;
mod ca_bundle;
pub mod check;
pub mod choices;
pub mod claude_code;
pub mod config;
pub mod conversations;
pub mod disconnect;
pub mod entry;
mod folder_settings;
pub mod hook;
mod https;
pub mod inventory;
mod laptop;
pub mod link;
mod mask;
mod pairing;
mod plugin;
mod policy;
mod probe;
mod program;
pub mod projects;
mod reply;
mod server;
pub mod setup;
mod tag;
pub mod ui;
mod value_text;
mod variables;
mod verdict;

pub use self::laptop::Laptop;
pub use self::pairing::Pairing;
pub use self::projects::project_root;
pub use self::server::Server;
