fn main() -> anyhow::Result<()> {
    match std::env::args().skip(1).collect::<Vec<_>>().as_slice() {
        [command, extension] if command == "extract" => alexandria::formats::convert::serve_extraction(extension),
        _ => anyhow::bail!("usage: alexandria extract EXTENSION"),
    }
}
