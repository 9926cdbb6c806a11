//! Turns bytes into text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// French in Windows-1252 whose bytes happen to be valid UTF-8: an accent before a no-break space.
const FALSE_UTF_8: [(char, &str); 3] = [('\u{983b}', "é\u{a0}»"), ('\u{83b}', "à\u{a0}»"), ('\u{260}', "É\u{a0}")];

/// The text that `bytes` hold: UTF-16 after its byte-order mark, or else UTF-8 in which stray bytes are Windows-1252.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (encoding, mark_length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let bytes = &bytes[mark_length..];
    let (text, has_stray_bytes) = encoding.decode_without_bom_handling(bytes);
    if !has_stray_bytes || encoding != UTF_8 {
        return text;
    }
    let mut text = String::with_capacity(bytes.len());
    for run in bytes.utf8_chunks() {
        text.push_str(run.valid());
        text.push_str(&WINDOWS_1252.decode_without_bom_handling(run.invalid()).0);
    }
    FALSE_UTF_8.iter().fold(text, |text, (misread, meant)| text.replace(*misread, meant)).into()
}

/// A crash may leave a few NULs in a real note, and DOS an end mark; binary data is full of control characters.
pub fn is_binary(utf8: &[u8]) -> bool {
    let sample = &utf8[..utf8.len().min(8192)];
    sample.iter().filter(|byte| matches!(byte, 0..=8 | 14..=26 | 28..=31)).count() > (sample.len() / 50).max(2)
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
    if !text.is_ascii() && text.split('\n').any(composable) { text.nfc().collect::<String>().into() } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stray_byte_affects_only_itself() {
        let pasted = ["résumé".as_bytes(), b"\x92s caf\xe9 ", "東京".as_bytes()].concat();
        assert_eq!(decode(&pasted), "résumé’s café 東京");
        assert_eq!(decode(&[b"\xef\xbb\xbf", &pasted[..]].concat()), "résumé’s café 東京");
    }

    #[test]
    fn french_typography_survives_in_windows_1252() {
        let text = "SOCIÉTÉ\u{a0}: «\u{a0}déjà\u{a0}», «\u{a0}l’été\u{a0}», 12\u{a0}€";
        assert_eq!(decode(&WINDOWS_1252.encode(text).0), text);
    }
}
