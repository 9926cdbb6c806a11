use std::io::ErrorKind;
use std::process::ExitCode;

/// Indexing frees on one thread what it allocates on another, which the system allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    alexandria::index::tune_allocation();
    let Err(error) = alexandria::cli::run() else { return ExitCode::SUCCESS };
    // As in `alexandria search … | head`.
    if error.downcast_ref::<std::io::Error>().is_none_or(|error| error.kind() != ErrorKind::BrokenPipe) {
        eprintln!("error: {error:#}");
    }
    ExitCode::FAILURE
}
