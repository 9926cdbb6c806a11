use std::borrow::Cow;

use encoding_rs::{UTF_8, WINDOWS_1252};

/// The text that `bytes` hold: what their byte-order mark says, else UTF-8, else Windows-1252.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let unmarked = if str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    unmarked.decode(bytes).0
}
