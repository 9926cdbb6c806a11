//! The child process by itself, for this crate's tests and for trying a file:
//! `cargo run -p alexandria-convert --example extract extract pdf < report.pdf`

fn main() -> anyhow::Result<()> {
    alexandria_convert::serve_extraction(&std::env::args().nth(2).unwrap_or_default())
}
