//! Turns bytes into text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use foundation::bits::positions;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::lines::lines;

/// The text that `bytes` hold: UTF-16 after its byte-order mark, Windows-1252, or UTF-8 with stray bytes of that.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (encoding, mark_length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let bytes = &bytes[mark_length..];
    let (text, has_stray_bytes) = encoding.decode_without_bom_handling(bytes);
    if !has_stray_bytes || encoding != UTF_8 {
        return text;
    }
    if mark_length == 0 && is_mostly_stray(bytes) {
        return WINDOWS_1252.decode_without_bom_handling(bytes).0;
    }
    let mut text = String::with_capacity(bytes.len());
    for run in bytes.utf8_chunks() {
        text.push_str(run.valid());
        text.push_str(&WINDOWS_1252.decode_without_bom_handling(run.invalid()).0);
    }
    text.into()
}

/// Some Windows-1252, such as `é…»`, is valid UTF-8 by chance. Far more of it is not.
fn is_mostly_stray(bytes: &[u8]) -> bool {
    let (mut stray_runs, mut multibyte_characters) = (0, 0);
    for run in bytes.utf8_chunks() {
        stray_runs += usize::from(!run.invalid().is_empty());
        multibyte_characters += run.valid().chars().filter(|c| !c.is_ascii()).count();
    }
    stray_runs > multibyte_characters
}

/// A crash may leave a few NULs in a real note, and DOS an end mark; binary data is full of control characters.
pub fn is_binary(utf8: &[u8]) -> bool {
    const SAMPLE_BYTES: usize = 8192;
    const BYTES_PER_TOLERATED_CONTROL: usize = 50;
    const ALWAYS_TOLERATED: usize = 2;
    let sample = &utf8[..utf8.len().min(SAMPLE_BYTES)];
    // Tabs, line and page ends and the escape of terminal colours are text.
    let controls = positions(sample, |byte| matches!(byte, 0..=8 | 14..=26 | 28..=31)).count();
    controls > (sample.len() / BYTES_PER_TOLERATED_CONTROL).max(ALWAYS_TOLERATED)
}

/// `text` without the differences that nobody sees: line ends, non-breaking spaces and decomposed accents.
pub fn clean(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    for (odd, plain) in [("\r\n", "\n"), ("\r", "\n"), ("\u{a0}", " "), ("\u{202f}", " ")] {
        if memchr::memmem::find(text.as_bytes(), odd.as_bytes()).is_some() {
            text = text.replace(odd, plain).into();
        }
    }
    // Nothing below U+0300, whose first byte is 0xCC, composes with anything.
    let composable = |line: &str| line.bytes().fold(0, u8::max) >= 0xCC && !is_nfc(line);
    if !text.is_ascii() && lines(&text).any(composable) { text.nfc().collect::<String>().into() } else { text }
}

/// `text` with `\n` at the end of each line.
pub fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stray_byte_affects_only_itself() {
        let pasted = ["résumé".as_bytes(), b"\x92s caf\xe9 ", "東京".as_bytes()].concat();
        assert_eq!(decode(&pasted), "résumé’s café 東京");
        assert_eq!(decode(&[b"\xef\xbb\xbf", &pasted[..]].concat()), "résumé’s café 東京");
        assert_eq!(decode(&["頻繁".as_bytes(), b"\x92"].concat()), "頻繁’");
        // A character that was cut short at the end of the file.
        assert!(decode(&"café 😀".as_bytes()[..9]).starts_with("café "));
    }

    #[test]
    fn french_typography_survives_in_windows_1252() {
        let text = "SOCIÉTÉ\u{a0}: «\u{a0}déjà\u{a0}», «\u{a0}l’été\u{a0}», 12\u{a0}€";
        assert_eq!(decode(&WINDOWS_1252.encode(text).0), text);
        let text = "Il a déjà dit «\u{a0}terminé…» et CAFÉ… livré\u{a0}– oui";
        assert_eq!(decode(&WINDOWS_1252.encode(text).0), text);
    }
}
