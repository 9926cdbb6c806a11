//! Splits text into words, and gives each its term.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

const SOFT_HYPHEN: char = '\u{ad}';
pub(super) const LONGEST_WORD: usize = 128;

#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    pub text: &'a str,
    pub start: usize,
    /// Only `a` to `z`: already its own term.
    pub(super) plain: bool,
}

/// Scripts written without spaces, and emoji: each character stands as a word.
pub(super) fn stands_alone(c: char) -> bool {
    matches!(c as u32,
        0x0E00..=0x0EFF | 0x1000..=0x109F | 0x1780..=0x17FF | 0x3040..=0x30FF | 0x3400..=0x9FFF | 0xAC00..=0xD7AF
        | 0xF900..=0xFAFF | 0xFF66..=0xFF9F | 0x20000..=0x323AF if c.is_alphanumeric())
        || matches!(c as u32, 0x2600..=0x27BF | 0x1F300..=0x1FAFF)
}

fn continues_word(c: char) -> bool {
    // U+02BC is an apostrophe that Unicode calls a letter.
    (c.is_alphanumeric() && !stands_alone(c) && c != '\u{2bc}') || is_combining_mark(c) || c == SOFT_HYPHEN
}

/// The words of `text`, in order.
pub fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = loop {
            match *bytes.get(at)? {
                byte if byte.is_ascii_alphanumeric() => break at,
                // A terminal's colour code, in a pasted log, ends with a letter that is no part of the next word.
                0x1b if bytes.get(at + 1) == Some(&b'[') => {
                    at += 2 + bytes[at + 2..].iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b';')).count();
                    at += usize::from(bytes.get(at).is_some_and(u8::is_ascii_alphabetic));
                }
                byte if byte.is_ascii() => at += 1,
                _ => {
                    let c = text[at..].chars().next()?;
                    if stands_alone(c) {
                        at += c.len_utf8();
                        return Some(Word {
                            text: &text[at - c.len_utf8()..at],
                            start: at - c.len_utf8(),
                            plain: false,
                        });
                    }
                    if c.is_alphanumeric() && continues_word(c) {
                        break at;
                    }
                    at += c.len_utf8();
                }
            }
        };
        let mut plain = true;
        while let Some(&byte) = bytes.get(at) {
            if byte.is_ascii_lowercase() {
                at += 1;
                continue;
            }
            at += match byte {
                b'0'..=b'9' | b'A'..=b'Z' => 1,
                0x80.. => match text[at..].chars().next() {
                    Some(c) if continues_word(c) => c.len_utf8(),
                    _ => break,
                },
                _ => break,
            };
            plain = false;
        }
        // The signs belong to the name in `C++` and `C#`.
        let suffix = match bytes[at..] {
            [b'+', b'+', ..] => 2,
            [b'#', ..] if at - start == 1 && !bytes.get(at + 1).is_some_and(u8::is_ascii_alphabetic) => 1,
            _ => 0,
        };
        at += suffix;
        Some(Word { text: &text[start..at], start, plain: plain && suffix == 0 })
    })
}

impl<'a> Word<'a> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn term(&self) -> String {
        let mut term = String::new();
        push_term(self.text, &mut term);
        term
    }

    /// The pieces of `retryPolicy`, `HTTPServer`, `v2` or `Notepad++`. None for an ordinary word, or for a hash.
    pub fn parts(&self) -> Vec<&'a str> {
        let text = self.text.trim_end_matches(['+', '#']);
        let ordinary = text.len() == self.text.len()
            && (text.bytes().all(|byte| byte.is_ascii_digit())
                || !text.starts_with(char::is_numeric) && text.chars().skip(1).all(char::is_lowercase));
        if ordinary || text.len() > LONGEST_WORD {
            return Vec::new();
        }
        let (mut parts, mut start, mut digit_edges) = (Vec::new(), 0, 0);
        let mut chars = text.char_indices().peekable();
        let mut before = chars.next().map_or(' ', |(_, c)| c);
        while let Some((at, c)) = chars.next() {
            let digit_edge = before.is_ascii_digit() != c.is_ascii_digit();
            // The `s` of `URLs` starts no word.
            let starts_word =
                chars.peek().is_some_and(|&(next_at, next)| next.is_lowercase() && &text[next_at..] != "s");
            digit_edges += usize::from(digit_edge);
            if digit_edge || (c.is_uppercase() && (before.is_lowercase() || (before.is_uppercase() && starts_word))) {
                parts.push(&text[start..at]);
                start = at;
            }
            before = c;
        }
        if digit_edges > 2 || (start == 0 && text.len() == self.text.len()) {
            return Vec::new();
        }
        parts.push(&text[start..]);
        parts
    }
}

pub(super) fn push_term(word: &str, out: &mut String) {
    let word = &word[..word.floor_char_boundary(LONGEST_WORD)];
    let start = out.len();
    if word.is_ascii() {
        out.push_str(word);
        out[start..].make_ascii_lowercase();
    } else if word.chars().all(|c| c.is_ascii() || matches!(c, 'À'..='ÿ')) {
        out.extend(word.chars().flat_map(char::to_lowercase));
    } else {
        // Compatibility forms may expand to spaces or signs, which would break the list of terms.
        let kept = |c: &char| (!c.is_ascii() && *c != SOFT_HYPHEN) || c.is_ascii_alphanumeric() || "+#".contains(*c);
        out.extend(word.nfkc().flat_map(char::to_lowercase).filter(kept));
    }
}

/// `text` in lower case, without accents or ligatures.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(text.len());
    let mut rest = text;
    loop {
        let (plain, other) = rest.split_at(encoding_rs::Encoding::ascii_valid_up_to(rest.as_bytes()));
        folded.push_str(plain);
        let Some(c) = other.chars().next() else { break };
        rest = &other[c.len_utf8()..];
        decompose_compatible(c, |base| {
            for lower in base.to_lowercase() {
                match lower {
                    '\u{300}'..='\u{36f}' | SOFT_HYPHEN => {}
                    'œ' => folded.push_str("oe"),
                    'æ' => folded.push_str("ae"),
                    'ß' => folded.push_str("ss"),
                    'ø' => folded.push('o'),
                    'ł' => folded.push('l'),
                    'ı' => folded.push('i'),
                    'ς' => folded.push('σ'),
                    '’' | '‘' | '\u{2bc}' => folded.push('\''),
                    '\u{2010}' => folded.push('-'),
                    _ => folded.push(lower),
                }
            }
        });
    }
    folded.make_ascii_lowercase();
    folded
}

/// What two spellings of one title or heading share: their folded words.
pub fn name_key(name: &str) -> String {
    let folded = fold(name);
    let key = words(&folded).map(|word| word.text).collect::<Vec<_>>().join(" ");
    if key.is_empty() { folded.trim().to_owned() } else { key }
}
