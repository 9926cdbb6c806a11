//! Drives the real binary, over TLS, in a scratch home.

mod harness;

mod answering;
mod answers;
mod backup;
mod browsing;
mod callers;
mod cases;
mod changes;
mod clients;
mod connecting;
mod conversations;
mod crashes;
mod dialects;
mod doctor;
mod documents;
mod door;
mod files;
mod first_run;
mod forgetting;
mod history;
mod ignoring;
mod isolation;
mod keys;
mod limits;
mod mail;
mod mcp_config;
mod meaning;
mod notes;
mod pairing;
mod queries;
mod recall;
mod released;
mod restoring;
#[cfg(target_os = "linux")]
mod scans;
mod service;
mod sharing;
mod spellings;
#[cfg(target_os = "linux")]
mod tailnet;
mod tidiness;
mod todos;
mod uploads;
mod web_pages;
mod web_sign_in;
