use std::io::ErrorKind;
use std::process::ExitCode;

fn main() -> ExitCode {
    alexandria::index::tune_allocation();
    let Err(error) = alexandria::cli::run() else { return ExitCode::SUCCESS };
    // As in `alexandria search … | head`.
    if error.downcast_ref::<std::io::Error>().is_none_or(|error| error.kind() != ErrorKind::BrokenPipe) {
        eprintln!("error: {error:#}");
    }
    ExitCode::FAILURE
}
