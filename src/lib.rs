//! Alexandria: a watched folder, indexed and served over MCP. `docs/architecture.md` is the map.

pub mod accounts;
pub mod activity;
pub mod backup;
pub mod cli;
pub mod client;
pub mod config;
pub mod corpus;
pub mod daemon;
mod database_file;
pub mod doctor;
pub mod documents;
pub mod embed;
pub mod forget;
pub mod formats;
pub mod health;
pub mod http;
pub mod index;
mod lanes;
pub mod library;
pub mod mcp;
pub mod notes;
pub mod paths;
pub mod private_file;
#[cfg(test)]
mod property;
pub mod search;
pub mod secret;
pub mod service;
pub mod state;
pub mod tailscale;
pub mod text;
pub mod theme;
pub mod tls;
pub mod todos;
pub mod web;
