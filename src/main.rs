//! Alexandria: a watched folder, indexed and served over MCP. `docs/architecture.md` is the map.

mod cli;
mod daemon;
mod doctor;
mod http;
mod lanes;
mod mcp;
mod recall;
mod service;
mod tailscale;
mod tls;
mod web;

use std::io::ErrorKind;
use std::process::ExitCode;

/// Indexing frees on one thread what it allocates on another, which the system allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    index::tune_allocation();
    let Err(error) = cli::run() else { return ExitCode::SUCCESS };
    // As in `alexandria search … | head`.
    if error.downcast_ref::<std::io::Error>().is_none_or(|error| error.kind() != ErrorKind::BrokenPipe) {
        eprintln!("error: {error:#}");
    }
    ExitCode::FAILURE
}
