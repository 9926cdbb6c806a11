//! Turns bytes into text.

use std::borrow::Cow;

use encoding_rs::{UTF_8, WINDOWS_1252};
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// The text that `bytes` hold: what their byte-order mark says, else UTF-8, else Windows-1252.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let unmarked = if str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    unmarked.decode(bytes).0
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
