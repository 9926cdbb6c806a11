//! Leads from what was typed to the terms that the index holds for it.

use anyhow::Result;

use super::bits::Bits;
use super::chunk_set::ChunkSet;
use crate::index::{Match, Row, Snapshot};
use crate::text::query::Pattern;
use crate::text::{Languages, PART, SAME_PLACE, fold, is_little, words};

/// FTS5 follows each word of a phrase through the whole index, and cannot be interrupted meanwhile. Of a longer phrase,
/// it is asked for so many words, and the rest is looked for in the text of each match.
const LONGEST_LOOKUP: usize = 5;

/// How near a form is to the typed word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Nearness {
    /// Within a longer name, as `retry` in `retryPolicy`.
    Part,
    Stem,
    OtherAccents,
    Exact,
}

/// A term, a prefix or a phrase of the index.
#[derive(Clone, Debug)]
pub struct Form {
    pub terms: String,
    pub prefix: bool,
    pub nearness: Nearness,
    /// It counts in documents of these languages only.
    pub languages: Languages,
    /// About how many chunks hold it; 0 for a prefix or a phrase.
    pub chunks: u32,
    /// The folded words of the whole phrase, when `terms` are only some of them.
    pub whole: Option<Vec<String>>,
}

impl Form {
    fn new(terms: String, nearness: Nearness) -> Self {
        let nearness = if terms.starts_with(PART) && !terms.contains(' ') { Nearness::Part } else { nearness };
        Self { terms, prefix: false, nearness, languages: Languages::ALL, chunks: 0, whole: None }
    }

    /// In FTS5's syntax. Terms hold no quotation mark.
    fn phrase(&self) -> String {
        ["\"", &self.terms, if self.prefix { "\"*" } else { "\"" }].concat()
    }
}

/// The vocabulary, as one caller may know it.
pub struct Forms<'a> {
    pub snapshot: &'a Snapshot<'a>,
    /// The chunks of the caller's folders, whatever the filters.
    pub visible: &'a ChunkSet,
}

impl Forms<'_> {
    pub fn of(&self, pattern: &Pattern) -> Result<Vec<Form>> {
        match pattern {
            Pattern::Word(term) => self.of_word(term),
            Pattern::Prefix(term) => self.of_prefix(term),
            Pattern::Phrase(terms) => self.of_phrase(terms, false),
            Pattern::Literal { terms, .. } => self.of_phrase(terms, true),
        }
    }

    /// Visits each chunk `within` that holds one of `forms`, once for each form that counts in it.
    pub fn for_each_match(&self, forms: &[Form], within: &ChunkSet, mut visit: impl FnMut(&Form, Match)) -> Result<()> {
        if forms.is_empty() {
            return Ok(());
        }
        let (chunks, expression) = (&self.snapshot.catalog.chunks, forms.iter().map(Form::phrase).collect::<Vec<_>>());
        self.snapshot.for_each_match(&expression.join(" OR "), move |found| {
            if let Some(form) = forms.get(found.phrase)
                && within.contains(found.chunk)
                && chunks.is_in(found.chunk, form.languages)
                && form.whole.as_ref().is_none_or(|phrase| self.holds_phrase(found.chunk, phrase))
            {
                visit(form, found);
            }
        })
    }

    /// False too when the search's budget is spent, which its next read reports.
    fn holds_phrase(&self, chunk: u32, phrase: &[String]) -> bool {
        let (Ok(stored), Some(entry)) = (self.snapshot.chunk(chunk), self.snapshot.catalog.chunks.document_of(chunk))
        else {
            return false;
        };
        let name = if entry.id == chunk { [&*entry.title, entry.path.stem()] } else { ["", ""] };
        [stored.text.as_str(), &stored.heading].into_iter().chain(name).any(|text| {
            let own: Vec<String> = words(text).map(|word| fold(&word.term())).collect();
            own.windows(phrase.len()).any(|run| run == phrase)
        })
    }

    /// Each once, those of the first form first.
    pub fn chunks_holding(&self, forms: &[Form], within: &ChunkSet) -> Result<Vec<u32>> {
        let (mut chunks, mut seen) = (Vec::new(), Bits::empty(self.snapshot.catalog.chunks.id_limit()));
        self.for_each_match(forms, within, |_, found| {
            chunks.extend((!seen.contains(found.chunk)).then_some(found.chunk));
            seen.insert(found.chunk);
        })?;
        Ok(chunks)
    }

    /// In how many of the caller's chunks a form counts.
    pub fn visible_count(&self, form: &Form) -> Result<u32> {
        if self.visible.is_all() && form.languages.is_all() {
            return Ok(form.chunks);
        }
        let mut count = 0;
        self.for_each_match(std::slice::from_ref(form), self.visible, |_, _| count += 1)?;
        Ok(count)
    }

    /// Whether the caller has one of these somewhere, though maybe not within the filters.
    pub fn knows_any<'f>(&self, forms: impl IntoIterator<Item = &'f Form>) -> Result<bool> {
        forms.into_iter().try_fold(false, |known, form| Ok(known || self.visible_count(form)? > 0))
    }

    pub fn form(row: &Row, nearness: Nearness) -> Form {
        Form { chunks: row.chunks, ..Form::new(row.term.to_string(), nearness) }
    }

    /// The word with any accents, among the vocabulary's rows for its folded form.
    fn spellings(term: &str, rows: &[Row]) -> Vec<Form> {
        let nearness = |row: &Row| if row.term == term { Nearness::Exact } else { Nearness::OtherAccents };
        let mut forms: Vec<_> =
            rows.iter().filter(|row| row.language == 0).map(|row| Self::form(row, nearness(row))).collect();
        // A document with too many different words has not given them all to the vocabulary.
        if forms.iter().all(|form| form.terms != term) {
            forms.push(Form::new(term.into(), Nearness::Exact));
        }
        forms
    }

    fn of_word(&self, term: &str) -> Result<Vec<Form>> {
        let folded = fold(term);
        let own_rows = self.snapshot.words_at(&folded)?;
        let mut forms = Self::spellings(term, &own_rows);
        if (4..=12).contains(&term.len()) && term.bytes().all(|byte| byte.is_ascii_digit()) {
            // `48000` is written `48 000` or `48,000`.
            let groups: Vec<String> =
                term.as_bytes().rchunks(3).rev().map(|group| String::from_utf8_lossy(group).into()).collect();
            forms.extend(self.of_phrase(&groups, false)?);
        }
        if !term.chars().all(char::is_alphabetic) {
            return Ok(forms);
        }
        // Stemmers need the accents that were not typed.
        let mut seeds = vec![term];
        for form in forms.iter().filter(|form| form.nearness == Nearness::OtherAccents && term.is_ascii()) {
            seeds.extend((self.visible_count(form)? > 0).then_some(form.terms.as_str()));
        }
        let languages = self.snapshot.catalog.languages.iter();
        let mut stems: Vec<_> =
            languages.flat_map(|language| seeds.iter().map(move |seed| (language.stem(seed), language))).collect();
        stems.sort();
        stems.dedup();
        for same_stem in stems.chunk_by(|a, b| a.0 == b.0) {
            let stem = &same_stem[0].0;
            let rows = if *stem == folded { &own_rows } else { &self.snapshot.words_at(stem)? };
            // In French, `note` has the stem `not`.
            for row in rows.iter().filter(|row| !is_little(&row.term)) {
                let mut number = forms.iter().position(|form| form.terms == row.term);
                if number.is_some_and(|number| forms[number].languages.is_all()) {
                    continue;
                }
                for &(_, language) in same_stem {
                    let own_stem = || language.stem(row.term.trim_start_matches(PART)) == *stem;
                    if row.language == language.number() || (row.language == 0 && own_stem()) {
                        let number = *number.get_or_insert_with(|| {
                            forms.push(Form { languages: Languages::default(), ..Self::form(row, Nearness::Stem) });
                            forms.len() - 1
                        });
                        forms[number].languages.add(language);
                    }
                }
            }
        }
        forms.sort_by(|a, b| a.terms.cmp(&b.terms));
        Ok(forms)
    }

    /// FTS5 does the expanding; the vocabulary only says which accents the prefix may have.
    fn of_prefix(&self, term: &str) -> Result<Vec<Form>> {
        let folded = fold(term);
        let mut starts = vec![term.to_owned()];
        self.snapshot.words_from(&folded, |row| {
            if row.language != 0 || starts.iter().any(|start| row.term.starts_with(start.as_str())) {
                return;
            }
            let mut ends = row.term.char_indices().map(|(at, c)| &row.term[..at + c.len_utf8()]);
            starts.extend(
                ends.find(|start| fold(start.trim_start_matches(PART)).starts_with(&folded)).map(str::to_owned),
            );
        })?;
        Ok(starts.into_iter().map(|start| Form { prefix: true, ..Form::new(start, Nearness::Exact) }).collect())
    }

    fn of_phrase(&self, terms: &[String], with_parts: bool) -> Result<Vec<Form>> {
        // Longer words are rarer. Counts would tell better, but also tell of what the caller may not see.
        let length = |start: &usize| terms[*start..].iter().take(LONGEST_LOOKUP).map(String::len).sum::<usize>();
        let start = (0..=terms.len().saturating_sub(LONGEST_LOOKUP)).max_by_key(length).unwrap_or(0);
        let mut places = Vec::new();
        for term in terms[start..].iter().take(LONGEST_LOOKUP) {
            let mut spellings = Self::spellings(term, &self.snapshot.words_at(&fold(term))?);
            spellings.retain(|form| with_parts || form.nearness != Nearness::Part);
            if terms.len() == 1 {
                return Ok(spellings);
            }
            places.push(spellings.into_iter().map(|form| form.terms).collect::<Vec<_>>().join(&SAME_PLACE.to_string()));
        }
        let whole = (terms.len() > LONGEST_LOOKUP).then(|| terms.iter().map(|term| fold(term)).collect());
        Ok(vec![Form { whole, ..Form::new(places.join(" "), Nearness::Exact) }])
    }
}
