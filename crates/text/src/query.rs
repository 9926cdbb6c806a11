//! Reads what a person typed. Every string is a valid query.

use super::groups::{Groups, Kind};
use super::words::stands_alone;
use super::{Word, fold, stop_words, words};

/// Further clauses add time, not precision.
const MOST_CLAUSES: usize = 128;
/// A few words with stop words among them may be an expression, so they are also looked for as they stand.
const LONGEST_EXPRESSION: usize = 4;
const MOST_KEY_WORDS: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub enum Pattern {
    /// Any form of this word.
    Word(String),
    Prefix(String),
    /// These words in a row.
    Phrase(Vec<String>),
    /// These words in a row with their punctuation, as in `v2.4.1` or `--dry-run`. `text` is folded.
    Literal {
        terms: Vec<String>,
        text: String,
    },
    /// So many typed words as the one word that they are also written as: `email` for `e-mail`.
    Compound {
        term: String,
        word_count: u32,
    },
    /// A telephone, company or account number, however it is spaced, for so many typed words.
    Identifier {
        term: String,
        word_count: u32,
    },
}

/// Why a clause is in the query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// It stands for words that were typed.
    Main,
    /// One of so many parts of a name, as `retry` in `retryPolicy`.
    PartOf(usize),
    /// Typed groups written as one, as `48000` for `48 000`.
    Joined,
    /// All the typed words again, in a row.
    Expression,
    /// Typed words again, with their punctuation or as one identifier.
    Literal,
}

impl Role {
    pub fn weight(self) -> f32 {
        match self {
            Self::Main | Self::Literal => 1.0,
            Self::PartOf(parts) => 0.5 / parts as f32,
            Self::Joined => 0.9,
            Self::Expression => 1.5,
        }
    }

    /// Whether it asks again for the words of other clauses.
    pub fn restates(self) -> bool {
        matches!(self, Self::Expression | Self::Literal)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    pub pattern: Pattern,
    pub role: Role,
    /// The number of words typed before it.
    pub position: u32,
    pub required: bool,
    /// A word typed on its own and in letters, which may be a typing mistake.
    pub correctable: bool,
}

#[derive(Debug, Default)]
pub struct Query {
    pub clauses: Vec<Clause>,
    pub excluded: Vec<Pattern>,
    /// The query without its operators and exclusions.
    pub plain: String,
    /// How many things it asks for, stop words aside.
    pub breadth: usize,
    /// Stop words are the sign of a sentence.
    pub has_stop_words: bool,
}

/// A run of text between spaces, or between quotation marks.
struct Piece<'a> {
    text: &'a str,
    quoted: bool,
    negated: bool,
}

fn pieces(typed: &str) -> Vec<Piece<'_>> {
    const OPENING: [char; 4] = ['"', '«', '“', '„'];
    let mut pieces = Vec::new();
    let mut rest = typed.trim_start();
    while !rest.is_empty() {
        let dashed = rest.strip_prefix('-');
        let quotation =
            dashed.unwrap_or(rest).strip_prefix(OPENING).and_then(|inside| inside.split_once(['"', '»', '”', '“']));
        if let Some((text, after)) = quotation {
            pieces.push(Piece { text, quoted: true, negated: dashed.is_some() });
            rest = after.trim_start();
            continue;
        }
        let ends = |&(_, c): &(usize, char)| c.is_whitespace() || OPENING.contains(&c);
        let end = rest.char_indices().skip(1).find(ends).map_or(rest.len(), |(at, _)| at);
        let text = &rest[..end];
        // `-rf` and `--force` are command options, `-5` is a number.
        let word = text.strip_prefix('-').filter(|word| word.starts_with(char::is_alphabetic) && word.len() > 2);
        pieces.push(Piece { text: word.unwrap_or(text), quoted: false, negated: word.is_some() });
        rest = rest[end..].trim_start();
    }
    pieces
}

/// The piece as it must stand in a note, when it holds punctuation that is part of a name.
fn literal<'a>(piece: &'a str, found: &[Word], alone: bool) -> Option<&'a str> {
    let (first, last) = (found.first()?, found.last()?);
    let start = piece[..first.start].trim_end_matches(['.', '-', '_', '$', '@', '#', '/', '~']).len();
    let end = last.end() + usize::from(alone && piece[last.end()..].starts_with(['?', '!', '%']));
    let joined =
        found.windows(2).any(|pair| !matches!(&piece[pair[0].end()..pair[1].start], "" | "'" | "’" | "\u{2bc}"));
    // An elided article is no part of the name: `l'e-mail`.
    let elided =
        found.get(1).filter(|second| matches!(&piece[first.end()..second.start], "'" | "’") && first.text.len() <= 2);
    (joined || start < first.start || end > last.end())
        .then(|| &piece[elided.map_or(start, |second| second.start)..end])
}

fn terms_of(text: &str) -> Vec<String> {
    words(text).map(|word| word.term()).collect()
}

impl Query {
    pub fn parse(typed: &str) -> Self {
        let typed: String = unicode_normalization::UnicodeNormalization::nfc(typed).collect();
        let mut pieces = pieces(&typed);
        pieces.retain(|piece| words(piece.text).next().is_some());
        // With nothing to exclude it from, `-Werror` is what is looked for.
        let excluding = pieces.iter().any(|piece| !piece.negated);
        let (negated, wanted): (Vec<_>, Vec<_>) = pieces.into_iter().partition(|piece| piece.negated && excluding);

        let plain = wanted.iter().map(|piece| piece.text.trim_end_matches('*')).collect::<Vec<_>>().join(" ");
        let terms = terms_of(&plain);
        let mut is_stop = stop_words::mark(&terms.iter().map(String::as_str).collect::<Vec<_>>());
        let mut query = Self { has_stop_words: is_stop.contains(&true), ..Self::default() };
        let shouted = !plain.chars().any(char::is_lowercase);
        for (number, word) in words(&plain).enumerate() {
            // `IT`, `US`, the `A` of `plan A`: capitals make a name, unless they are an operator or all there is.
            let capitals = word.text.chars().all(char::is_uppercase) && (word.text.len() > 1 || number > 0);
            is_stop[number] &= shouted || !capitals || matches!(word.text, "I" | "AND" | "OR" | "NOT");
        }
        let has_only_stop_words = is_stop.iter().all(|is_stop| *is_stop);
        let has_operator = wanted.iter().any(|piece| piece.quoted || piece.text.ends_with('*'));
        if terms.len() > 1
            && !has_operator
            && (has_only_stop_words || (query.has_stop_words && terms.len() <= LONGEST_EXPRESSION))
        {
            query.add(Pattern::Phrase(terms.clone()), Role::Expression, 0);
        }
        if has_only_stop_words {
            is_stop.fill(false);
        }

        let groups = group_patterns(&plain);
        let mut position = 0;
        let mut telling_pieces = Vec::new();
        for piece in &wanted {
            let found: Vec<Word> = words(piece.text).collect();
            let telling = is_stop.iter().skip(position).take(found.len()).any(|is_stop| !is_stop);
            let goes_on_number = groups.iter().any(|(first, pattern)| match pattern {
                Pattern::Identifier { word_count, .. } => (first + 1..first + word_count).contains(&(position as u32)),
                _ => false,
            });
            query.breadth += if piece.quoted { found.len() } else { usize::from(telling && !goes_on_number) };
            telling_pieces.push((piece, position, telling));
            position += found.len();
        }
        for (piece, position, telling) in telling_pieces {
            query.add_piece(piece, position as u32, &is_stop[position.min(is_stop.len())..], telling, wanted.len());
        }
        query.add_whole_numbers(&terms);
        query.add_groups(groups);
        query.clauses.sort_by_key(|clause| !clause.required);
        query.clauses.truncate(MOST_CLAUSES);
        for pattern in negated.iter().map(exclusion) {
            if !query.excluded.contains(&pattern) {
                query.excluded.push(pattern);
            }
        }
        query.breadth = query.breadth.max(1);
        query.plain = plain;
        query
    }

    /// A few words, rather than a sentence.
    pub fn is_key_words(&self) -> bool {
        !self.has_stop_words && self.breadth <= MOST_KEY_WORDS
    }

    /// Whether it holds a telephone, company or account number.
    pub fn has_identifier(&self) -> bool {
        self.clauses.iter().any(|clause| matches!(clause.pattern, Pattern::Identifier { .. }))
    }

    fn add_piece(&mut self, piece: &Piece, position: u32, is_stop: &[bool], telling: bool, piece_count: usize) {
        let found: Vec<Word> = words(piece.text).collect();
        if piece.quoted {
            self.add(Pattern::Phrase(terms_of(piece.text)), Role::Main, position).required = true;
            return;
        }
        let prefixed = piece.text.ends_with('*');
        if let Some(text) = literal(piece.text, &found, piece_count == 1).filter(|_| !prefixed) {
            // In a sentence, nearness already rewards `well-known` and `peut-on`.
            let prose = text.chars().all(|c| c.is_alphabetic() || "-'’".contains(c)) && !text.starts_with('-');
            if !prose || piece_count == 1 || (telling && self.breadth <= MOST_KEY_WORDS) {
                self.add(Pattern::Literal { terms: terms_of(text), text: fold(text) }, Role::Literal, position);
            }
        }
        let unspaced = |number: usize| found.get(number).is_some_and(|word| word.text.starts_with(stands_alone));
        for (number, word) in found.iter().enumerate() {
            let (term, position) = (word.term(), position + number as u32);
            if prefixed && number + 1 == found.len() {
                self.add(Pattern::Prefix(term), Role::Main, position);
            } else if unspaced(number) && unspaced(number + 1) {
                self.add(Pattern::Phrase(vec![term, found[number + 1].term()]), Role::Main, position);
            } else if is_stop.get(number) == Some(&false) && !(number > 0 && unspaced(number) && unspaced(number - 1)) {
                let parts = word.parts();
                let spelled = parts.is_empty() && term.chars().all(char::is_alphabetic);
                self.add(Pattern::Word(term), Role::Main, position).correctable =
                    spelled && !piece.text.contains(['@', '_', '/']);
                for part in parts.iter().filter(|part| parts.len() > 1 && part.len() > 1) {
                    self.add(Pattern::Word(part.to_lowercase()), Role::PartOf(parts.len()), position);
                }
            }
        }
    }

    /// `48 000` may be written `48000`.
    fn add_whole_numbers(&mut self, terms: &[String]) {
        let is_group = |term: &str, shortest| {
            (shortest..=3).contains(&term.len()) && term.bytes().all(|byte| byte.is_ascii_digit())
        };
        let mut position = 0;
        for number in terms.chunk_by(|before, after| is_group(before, 1) && is_group(after, 3)) {
            if number.len() > 1 {
                self.add(Pattern::Word(number.concat()), Role::Joined, position);
            }
            position += number.len() as u32;
        }
    }

    fn add_groups(&mut self, groups: Vec<(u32, Pattern)>) {
        for (position, pattern) in groups {
            if let Pattern::Identifier { term, .. } = &pattern {
                self.add(Pattern::Word(term.clone()), Role::Joined, position);
                self.add(pattern, Role::Literal, position);
            } else {
                self.add(pattern, Role::Joined, position);
            }
        }
    }

    /// A pattern typed twice counts once.
    fn add(&mut self, pattern: Pattern, role: Role, position: u32) -> &mut Clause {
        let number = self.clauses.iter().position(|clause| clause.pattern == pattern).unwrap_or_else(|| {
            self.clauses.push(Clause { pattern, role, position, required: false, correctable: false });
            self.clauses.len() - 1
        });
        let clause = &mut self.clauses[number];
        if role.weight() > clause.role.weight() {
            clause.role = role;
        }
        clause
    }
}

/// Each with the position of its first word.
fn group_patterns(plain: &str) -> Vec<(u32, Pattern)> {
    let (mut groups, mut patterns) = (Groups::new(plain), Vec::new());
    for (position, word) in (0..).zip(words(plain)) {
        let Some(group) = groups.starting_at(&word) else { continue };
        for term in [group.term].into_iter().chain(group.alias) {
            let (term, word_count) = (term.to_owned(), group.word_count);
            match group.kind {
                // `U.S.` is not `us`.
                Kind::Compound if stop_words::is_stop_word(&term) => {}
                Kind::Compound => patterns.push((position, Pattern::Compound { term, word_count })),
                Kind::Identifier => patterns.push((position, Pattern::Identifier { term, word_count })),
            }
        }
    }
    patterns
}

fn exclusion(piece: &Piece) -> Pattern {
    let mut terms = terms_of(piece.text);
    match terms.len() {
        1 if piece.text.ends_with('*') => Pattern::Prefix(terms.remove(0)),
        1 if !piece.quoted => Pattern::Word(terms.remove(0)),
        _ => Pattern::Phrase(terms),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patterns(typed: &str) -> Vec<Pattern> {
        Query::parse(typed)
            .clauses
            .into_iter()
            .filter(|clause| clause.role == Role::Main)
            .map(|clause| clause.pattern)
            .collect()
    }

    fn word(term: &str) -> Pattern {
        Pattern::Word(term.into())
    }

    #[test]
    fn stop_words_depend_on_the_language_and_on_capitals() {
        assert_eq!(patterns("le prix de l'or"), [word("prix"), word("or")]);
        assert_eq!(patterns("tea or the car"), [word("tea"), word("car")]);
        assert_eq!(patterns("the IT budget"), [word("it"), word("budget")]);
    }

    #[test]
    fn only_a_dashed_word_beside_others_excludes() {
        assert_eq!(Query::parse("budget -draft").excluded, [word("draft")]);
        for typed in ["rm -rf", "git --force", "offset -5", "-Werror", "a - b"] {
            assert_eq!(Query::parse(typed).excluded, [], "{typed}");
        }
    }

    #[test]
    fn for_any_query_the_terms_are_safe_to_quote() {
        let pieces = [
            "\"", "«", "»", "-", "*", " ", "é", "e\u{301}", "東", "C++", "aB", "'", ".", "ﷺ", "\0", "|", "^", "⑴",
            "the", "🙂", "\x1b[", "#",
        ];
        property::for_strings(&pieces, 20_000, |typed| {
            let query = Query::parse(typed);
            for pattern in query.clauses.into_iter().map(|clause| clause.pattern).chain(query.excluded) {
                let terms = match pattern {
                    Pattern::Word(term) | Pattern::Prefix(term) => vec![term],
                    Pattern::Compound { term, .. } | Pattern::Identifier { term, .. } => vec![term],
                    Pattern::Phrase(terms) | Pattern::Literal { terms, .. } => terms,
                };
                assert!(!terms.is_empty());
                assert!(terms.iter().all(|term| !term.is_empty() && !term.contains(['"', ' ', '|', '^', '\0'])));
            }
        });
    }
}
