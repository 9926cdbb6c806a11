//! One text as its difference from another: how much they share at the start and at the end, then what lies between.
//! An append or an edit changes one place, so that is all it takes.

use anyhow::{Context, Result, ensure};

/// Describes `text`, given `base`. With an empty base, it holds the whole text.
pub fn encode(text: &[u8], base: &[u8]) -> Vec<u8> {
    let start = text.iter().zip(base).take_while(|(own, other)| own == other).count();
    let end =
        text[start..].iter().rev().zip(base[start..].iter().rev()).take_while(|(own, other)| own == other).count();
    [&(start as u32).to_le_bytes(), &(end as u32).to_le_bytes(), &text[start..text.len() - end]].concat()
}

/// Turns the base into the text that `delta` describes.
pub fn apply(delta: &[u8], base: &mut Vec<u8>) -> Result<()> {
    const DAMAGED: &str = "a stored revision is damaged";
    let (start, rest) = delta.split_first_chunk().context(DAMAGED)?;
    let (end, between) = rest.split_first_chunk().context(DAMAGED)?;
    let (start, end) = (u32::from_le_bytes(*start) as usize, u32::from_le_bytes(*end) as usize);
    ensure!(start + end <= base.len(), DAMAGED);
    base.splice(start..base.len() - end, between.iter().copied());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn for_any_two_texts_one_is_rebuilt_from_the_other() {
        property::for_strings(&["a", "b", "ab", "|", "é"], 5000, |texts| {
            let (text, base) = texts.split_once('|').unwrap_or((texts, ""));
            let mut rebuilt = base.as_bytes().to_vec();
            apply(&encode(text.as_bytes(), base.as_bytes()), &mut rebuilt).unwrap();
            assert_eq!(rebuilt, text.as_bytes());
        });
    }
}
