//! What every other crate stands on: who is calling, which document a path is, the config, the clock, and why a
//! request was refused.

pub mod access;
pub mod bits;
pub mod clock;
pub mod config;
pub mod conversations;
pub mod health;
pub mod hook;
pub mod paths;
pub mod private_file;
pub mod refusal;
pub mod reply_limit;
pub mod secret;
pub mod shell;
pub mod sqlite;
pub mod upload;
