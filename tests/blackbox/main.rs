//! Drives the real binary, over TLS, in a scratch home.

mod harness;

mod backup;
mod changes;
mod doctor;
mod documents;
mod door;
mod files;
mod first_run;
mod notes;
mod queries;
mod service;
#[cfg(target_os = "linux")]
mod tailnet;
mod todos;
mod web_pages;
mod web_sign_in;
