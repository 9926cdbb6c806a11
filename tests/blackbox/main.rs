//! Drives the real binary, over TLS, in a scratch home.

mod harness;

mod changes;
mod documents;
mod door;
mod files;
mod first_run;
mod notes;
mod queries;
mod todos;
mod web_pages;
mod web_sign_in;
