//! The `#tags` in a note's text.

use unicode_normalization::char::is_combining_mark;

/// In bytes.
const LONGEST_TAG: usize = 200;
/// In words, of a tag that Bear closes with a second `#`.
const LONGEST_CLOSED_TAG: usize = 6;

/// The tag that starts at the `#` at `at`, unless that is part of a word or an address, a number or a colour.
pub fn inline_tag(text: &str, at: usize) -> Option<&str> {
    let before = text[..at].trim_end_matches(['*', '(']);
    if !(before.is_empty() || before.ends_with(char::is_whitespace)) {
        return None;
    }
    let rest = &text[at + 1..];
    let rest = &rest[..rest.floor_char_boundary(LONGEST_TAG + 1)];
    let word = rest[..rest.find(|c| !is_in_tag(c)).unwrap_or(rest.len())].trim_end_matches('/');
    let is_number = word.trim_matches(['-', '_']).chars().all(char::is_numeric);
    (!is_number && !is_colour(word) && word.len() <= LONGEST_TAG).then(|| closed_tag(rest).unwrap_or(word))
}

fn is_in_tag(c: char) -> bool {
    let is_emoji = matches!(c as u32, 0x2300..=0x23FF | 0x25A0..=0x27BF | 0x2B00..=0x2BFF | 0x1F000..=0x1FAFF);
    let is_joiner = matches!(c, '\u{200c}' | '\u{200d}');
    c.is_alphanumeric() || "_-/".contains(c) || is_combining_mark(c) || is_emoji || is_joiner
}

/// Bear's `#two words#`, from just after its first mark.
fn closed_tag(rest: &str) -> Option<&str> {
    let (tag, after) = rest.split_once('#')?;
    // As in `#todo learn C#`.
    let ends_with_a_name = tag.rsplit(' ').next()?.chars().count() < 2;
    let is_words =
        tag.chars().all(|c| is_in_tag(c) || " '’".contains(c)) && tag.split(' ').count() <= LONGEST_CLOSED_TAG;
    (is_words && !ends_with_a_name && !after.starts_with(is_in_tag)).then_some(tag)
}

/// `#fff`, `#ffccaa` and `#1a2b3c` are colours; `#cafe`, `#decade` and `#b2b` are words.
fn is_colour(tag: &str) -> bool {
    /// The vowels among hexadecimal digits, and the `2` that stands for "to".
    const SIGNS_OF_A_WORD: &[u8] = b"aeAE2";
    let bytes = tag.as_bytes();
    if !matches!(bytes.len(), 3 | 4 | 6 | 8) || !bytes.iter().all(u8::is_ascii_hexdigit) {
        return false;
    }
    let digits = bytes.iter().filter(|byte| byte.is_ascii_digit()).count();
    let is_too_numeric = digits > 1 || (digits == 1 && bytes.len() > 4);
    let is_doubled = bytes.chunks(2).all(|pair| pair.first() == pair.last());
    is_too_numeric || is_doubled || !bytes.iter().any(|byte| SIGNS_OF_A_WORD.contains(byte))
}
