//! Which words in a row are also written as one? `Vue.js`, `S.A.S.`, a telephone number, a SIRET, an IBAN.

use super::words::{Word, push_term, stands_alone, words};

/// In characters: from a SIREN to the longest IBAN. Shorter runs of digits are dates, versions and amounts.
const IDENTIFIER_LENGTH: std::ops::RangeInclusive<usize> = 9..=34;
/// Longer compounds are paths and names in code, which nobody types as one word. Initials may be more.
const MOST_COMPOUND_WORDS: u32 = 3;
/// In bytes.
const LONGEST_COMPOUND: usize = 20;
const SPACES: [char; 4] = [' ', '\u{a0}', '\u{202f}', '\u{2009}'];
const HYPHENS: [char; 3] = ['-', '\u{2010}', '\u{2011}'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Letters with hyphens or dots between them.
    Compound,
    /// A long number, which may be one word.
    Identifier,
}

pub struct Group<'a> {
    pub kind: Kind,
    pub word_count: u32,
    /// Where its last word ends in the text.
    pub end: usize,
    /// Its words as one term.
    pub term: &'a str,
    /// Another number that it stands for: the SIREN of a SIRET or a VAT number, or `01…` for `+33 1…`.
    pub alias: Option<&'a str>,
}

impl<'a> Group<'a> {
    /// Those that are not the term of one of its words.
    pub fn new_terms(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        (self.word_count > 1).then_some(self.term).into_iter().chain(self.alias)
    }
}

/// Finds the groups of one text. Its buffers serve for all of them.
pub struct Groups<'a> {
    text: &'a str,
    /// No group starts inside another.
    read_to: usize,
    term: String,
    alias: String,
}

impl<'a> Groups<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, read_to: 0, term: String::new(), alias: String::new() }
    }

    /// The group that starts with `word`. It is asked of each of the text's words, in order.
    #[inline]
    pub fn starting_at(&mut self, word: &Word) -> Option<Group<'_>> {
        if word.start < self.read_to {
            return None;
        }
        match (word.text.as_bytes(), self.text.as_bytes().get(word.end())) {
            ([b'0'..=b'9', ..] | [_, _, b'0'..=b'9', b'0'..=b'9', ..], _) => self.identifier(word),
            // The hyphens of Unicode start with this byte.
            (_, Some(b'.' | b'-' | 0xe2)) => self.compound(word),
            _ => None,
        }
    }

    fn compound(&mut self, first: &Word) -> Option<Group<'_>> {
        let is_letter = |c: char| c.is_alphabetic() && !stands_alone(c);
        let (mut end, mut word_count, mut are_initials) = (first.end(), 1, first.text.len() == 1);
        while let Some(rest) = self.text[end..].strip_prefix(|c| c == '.' || HYPHENS.contains(&c))
            && rest.starts_with(is_letter)
            && let Some(next) = words(rest).next()
        {
            end = self.text.len() - rest.len() + next.end();
            word_count += 1;
            are_initials &= next.text.len() == 1;
        }
        self.read_to = end;
        if word_count == 1 || (word_count > MOST_COMPOUND_WORDS && !are_initials) {
            return None;
        }
        self.term.clear();
        words(&self.text[first.start..end]).for_each(|word| push_term(word.text, &mut self.term));
        let is_word = self.term.len() <= LONGEST_COMPOUND && self.term.chars().all(is_letter);
        is_word.then_some(Group { kind: Kind::Compound, word_count, end, term: &self.term, alias: None })
    }

    fn identifier(&mut self, first: &Word) -> Option<Group<'_>> {
        let has_country =
            matches!(first.text.as_bytes(), [a, b, ..] if a.is_ascii_alphabetic() && b.is_ascii_alphabetic());
        let (end, word_count) = match first.text {
            text if is_digits(text) => self.digit_groups(first),
            text if has_country && text.is_ascii() => self.account_groups(first),
            _ => return None,
        };
        self.read_to = end;
        let written = &self.text[first.start..end];
        if written.len() < *IDENTIFIER_LENGTH.start() || is_decimal_or_address(written, word_count) {
            return None;
        }
        self.term.clear();
        self.term.extend(written.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()));
        let is_mostly_digits = self.term.bytes().filter(u8::is_ascii_digit).count() >= *IDENTIFIER_LENGTH.start();
        if !is_mostly_digits || !IDENTIFIER_LENGTH.contains(&self.term.len()) {
            return None;
        }
        self.alias.clear();
        self.alias.extend(alias_of(&self.term).into_iter().flatten());
        let alias = Some(self.alias.as_str()).filter(|alias| !alias.is_empty());
        Some(Group { kind: Kind::Identifier, word_count, end, term: &self.term, alias })
    }

    /// Where groups of digits with one kind of separator end, and how many they are.
    fn digit_groups(&self, first: &Word) -> (usize, u32) {
        let (mut end, mut count, mut separator) = (first.end(), 1, None);
        // A country's or an area's code is set apart in its own way: `+33 (0)1.99…`, `(555) 010-0199`.
        let mut is_after_code = self.text[..first.start].ends_with(['+', '(']) || first.text.starts_with("00");
        loop {
            let after = &self.text[end..];
            let rest = if is_after_code {
                let gap = after.chars().take(2).take_while(|c| is_separator(*c) || "()".contains(*c));
                Some(&after[gap.map(char::len_utf8).sum()..])
            } else {
                after.strip_prefix(|c| {
                    let kind = if SPACES.contains(&c) { ' ' } else { c };
                    is_separator(c) && *separator.get_or_insert(kind) == kind
                })
            };
            let Some((group, after)) = rest.map(split_word).filter(|(group, _)| is_digits(group)) else { break };
            // In `75011 01.99.00.12.34`, the second group starts another number.
            let goes_on = after.strip_prefix(['.', '-', '/', ':']).is_some_and(|next| is_digits(split_word(next).0));
            if separator == Some(' ') && goes_on {
                break;
            }
            is_after_code &= group == "0";
            end = self.text.len() - after.len();
            count += 1;
        }
        (end, count)
    }

    /// The same for an IBAN or a VAT number. Only a bank's code has no digit, and a shorter group is the last.
    fn account_groups(&self, first: &Word) -> (usize, u32) {
        let (mut end, mut count, mut previous_length) = (first.end(), 1, 0);
        while first.text.len() == "FR76".len()
            && let Some((group, after)) = self.text[end..].strip_prefix(is_separator).map(split_word)
            && group.is_ascii()
            && (group.contains(|c: char| c.is_ascii_digit()) || (count == 1 && group.len() == "NWBK".len()))
        {
            end = self.text.len() - after.len();
            count += 1;
            if group.len() < std::mem::replace(&mut previous_length, group.len()) {
                break;
            }
        }
        (end, count)
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_separator(c: char) -> bool {
    c == '.' || SPACES.contains(&c) || HYPHENS.contains(&c)
}

/// The letters and digits that `text` starts with, and the rest.
fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len()))
}

/// The dots of `3.14159265` and `192.168.1.11` are part of their value.
fn is_decimal_or_address(written: &str, word_count: u32) -> bool {
    written.contains('.') && (word_count == 2 || (word_count == 4 && written.split('.').all(|group| group.len() <= 3)))
}

/// In two pieces.
fn alias_of(term: &str) -> Option<[&str; 2]> {
    let abroad = term.trim_start_matches("00").strip_prefix("33").map(|rest| rest.strip_prefix('0').unwrap_or(rest));
    match term.len() {
        _ if abroad.is_some_and(|national| national.len() == 9) => Some(["0", abroad?]),
        14 if is_digits(term) => Some(["", &term[..9]]),
        13 if term.starts_with("fr") && is_digits(&term[4..]) => Some(["", &term[4..]]),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn new_terms(text: &str) -> String {
        let (mut groups, mut terms) = (Groups::new(text), Vec::new());
        for word in words(text) {
            terms.extend(groups.starting_at(&word).iter().flat_map(Group::new_terms).map(String::from));
        }
        terms.join(" ")
    }

    #[test]
    fn groups_are_joined_and_their_neighbours_are_not() {
        for (text, terms) in [
            ("l'e-mail de la S.A.R.L. sur Vue.js. Fin", "email sarl vuejs"),
            ("75011 01.99.00.12.34, 2026-03-12 01 99 00 12 35", "0199001234 0199001235"),
            ("+33 (0)1 99 00 12 34", "330199001234 0199001234"),
            ("(555) 010-0199", "5550100199"),
            ("12345678900012 FR32 123 456 789", "123456789 fr32123456789 123456789"),
            ("GB29 NWBK 6016 1331 9268 19 250 euros", "gb29nwbk60161331926819"),
            ("BE68 5390 0754 7034 pour", "be68539007547034"),
            ("192.168.1.11, 3.14159265, v2.4.1, 2026-03-12 14:30, a-b-c-long", ""),
        ] {
            assert_eq!(new_terms(text), terms, "{text}");
        }
    }

    #[test]
    fn for_any_text_joined_terms_are_letters_and_digits() {
        let pieces =
            ["+", "33", "0", "123456", " ", "\u{202f}", ".", "-", "‑", "(", ")", "FR76", "é", "a", "東", "ﷺ", "#"];
        property::for_strings(&pieces, 10_000, |text| {
            assert!(new_terms(text).chars().all(|c| c == ' ' || c.is_alphanumeric()));
        });
    }
}
