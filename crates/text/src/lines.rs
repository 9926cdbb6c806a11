//! A text's lines, found with vector instructions, for what runs on all that is indexed.

/// Each with its `\n`, as `split_inclusive` gives them.
pub fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let length = memchr::memchr(b'\n', text.as_bytes()).map_or(text.len(), |at| at + 1);
        let line;
        (line, text) = text.split_at(length);
        Some(line).filter(|line| !line.is_empty())
    })
}
