//! Turns words on standard input, one a line, into `lexicon.fst` on standard output. `scripts/build-lexicon` runs it.

use std::collections::BTreeSet;

fn main() -> anyhow::Result<()> {
    let words = std::io::read_to_string(std::io::stdin())?;
    let plain =
        words.lines().map(alexandria_text::fold).filter(|word| word.bytes().all(|byte| byte.is_ascii_lowercase()));
    let mut lexicon = fst::SetBuilder::new(std::io::stdout().lock())?;
    lexicon.extend_iter(plain.collect::<BTreeSet<_>>())?;
    Ok(lexicon.finish()?)
}
