//! Leads from what was typed to the terms that the index holds for it.

use std::fmt;

use anyhow::Result;
use fixedbitset::FixedBitSet;
use text::query::Pattern;
use text::{JOINED, Language, Languages, PART, SAME_PLACE, fold, is_stop_word, other_french_numbers, words};

use super::vocabulary::Row;
use super::{ChunkSet, Match, View};

/// FTS5 follows each word of a phrase through the whole index, and cannot be interrupted meanwhile. Of a longer phrase,
/// it is asked for so many words, and the rest is looked for in the text of each match.
const LONGEST_LOOKUP: usize = 5;

/// How a form differs from the typed word, the farthest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variant {
    /// Within a longer name, as `retry` in `retryPolicy`.
    Part,
    Stem,
    /// Or with other punctuation, as `e-mail` for `email`.
    OtherAccents,
    Exact,
}

/// A term, a prefix or a phrase of the index. The vocabulary is everyone's, so its text and count stay in here.
#[derive(Clone)]
pub struct Form {
    pub(super) terms: String,
    pub(super) prefix: bool,
    pub variant: Variant,
    /// It counts in documents of these languages only.
    languages: Languages,
    /// About how many chunks hold it; 0 for a prefix or a phrase.
    chunks: u32,
    /// The folded words of the whole phrase, when `terms` are only some of them.
    pub(super) whole: Option<Vec<String>>,
}

impl fmt::Debug for Form {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Form").field("variant", &self.variant).finish_non_exhaustive()
    }
}

impl Form {
    fn new(terms: String, variant: Variant) -> Self {
        let is_part = terms.starts_with(PART) && !terms.starts_with(JOINED) && !terms.contains(' ');
        let variant = if is_part { Variant::Part } else { variant };
        Self { terms, prefix: false, variant, languages: Languages::ALL, chunks: 0, whole: None }
    }

    pub(super) fn of_row(row: &Row, variant: Variant) -> Self {
        Self { chunks: row.chunks, ..Self::new(row.term.to_string(), variant) }
    }

    fn is_joined(&self) -> bool {
        self.terms.starts_with(JOINED)
    }

    /// In FTS5's syntax. Terms hold no quotation mark.
    fn phrase(&self) -> String {
        ["\"", &self.terms, if self.prefix { "\"*" } else { "\"" }].concat()
    }
}

impl View<'_> {
    pub fn forms(&self, pattern: &Pattern) -> Result<Vec<Form>> {
        match pattern {
            Pattern::Word(term) | Pattern::Identifier { term, .. } => self.forms_of_word(term),
            // Where it is written in pieces, the typed words find it.
            Pattern::Compound { term, .. } => {
                Ok(self.forms_of_word(term)?.into_iter().filter(|form| !form.is_joined()).collect())
            }
            Pattern::Prefix(term) => self.forms_of_prefix(term),
            Pattern::Phrase(terms) => self.forms_of_phrase(terms, false),
            Pattern::Literal { terms, .. } => self.forms_of_phrase(terms, true),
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
        [&*text::markdown::as_read(&stored.text), stored.context.trail.as_str()].into_iter().chain(name).any(|text| {
            let own: Vec<String> = words(text).map(|word| fold(&word.term())).collect();
            own.windows(phrase.len()).any(|run| run == phrase)
        })
    }

    /// Each once, those of the first form first.
    pub fn chunks_holding(&self, forms: &[Form], within: &ChunkSet) -> Result<Vec<u32>> {
        let (mut chunks, mut seen) = (Vec::new(), FixedBitSet::with_capacity(self.id_limit()));
        self.for_each_match(forms, within, |_, found| {
            if !seen.put(found.chunk as usize) {
                chunks.push(found.chunk);
            }
        })?;
        Ok(chunks)
    }

    /// About how many chunks hold a word, to plan the work by. A limited caller is told 0.
    pub fn expected_matches(&self, form: &Form) -> u32 {
        if self.is_whole { form.chunks } else { 0 }
    }

    /// In how many of the caller's chunks a form counts.
    pub(super) fn visible_count(&self, form: &Form) -> Result<u32> {
        if self.chunks().is_all() && form.languages.is_all() {
            return Ok(form.chunks);
        }
        let mut count = 0;
        self.for_each_match(std::slice::from_ref(form), self.chunks(), |_, _| count += 1)?;
        Ok(count)
    }

    /// Whether the caller has one of these somewhere, though maybe not within the filters.
    pub fn knows_any<'f>(&self, forms: impl IntoIterator<Item = &'f Form>) -> Result<bool> {
        forms.into_iter().try_fold(false, |known, form| Ok(known || self.visible_count(form)? > 0))
    }

    /// The word with any accents, among the vocabulary's rows for its folded form.
    fn spellings(term: &str, rows: &[Row]) -> Vec<Form> {
        let variant = |row: &Row| if row.term == term { Variant::Exact } else { Variant::OtherAccents };
        let mut forms: Vec<_> =
            rows.iter().filter(|row| !row.is_stem()).map(|row| Form::of_row(row, variant(row))).collect();
        // A document with too many different words has not given them all to the vocabulary.
        if forms.iter().all(|form| form.terms != term) {
            forms.push(Form::new(term.into(), Variant::Exact));
        }
        forms
    }

    fn forms_of_word(&self, term: &str) -> Result<Vec<Form>> {
        let folded = fold(term);
        let own_rows = self.snapshot.words_at(&folded)?;
        let mut forms = Self::spellings(term, &own_rows);
        if (4..=12).contains(&term.len()) && term.bytes().all(|byte| byte.is_ascii_digit()) {
            // `48000` is written `48 000` or `48,000`. A telephone number's pairs may run on into another number.
            let width = if term.len() == 10 && term.starts_with('0') { 2 } else { 3 };
            let groups: Vec<String> =
                term.as_bytes().rchunks(width).rev().map(|group| String::from_utf8_lossy(group).into()).collect();
            forms.extend(self.forms_of_phrase(&groups, false)?);
        }
        if !term.chars().all(char::is_alphabetic) {
            return Ok(forms);
        }
        // Stemmers need the accents that were not typed.
        let mut seeds = vec![term];
        for form in
            forms.iter().filter(|form| form.variant == Variant::OtherAccents && !form.is_joined() && term.is_ascii())
        {
            seeds.extend((self.visible_count(form)? > 0).then_some(form.terms.as_str()));
        }
        let other_numbers: Vec<String> = seeds.iter().flat_map(|seed| other_french_numbers(seed)).collect();
        let languages = self.snapshot.catalog.languages.iter();
        let mut stems: Vec<_> =
            languages.flat_map(|language| seeds.iter().map(move |seed| (language.stem(seed), language))).collect();
        stems.sort();
        stems.dedup();
        for same_stem in stems.chunk_by(|a, b| a.0 == b.0) {
            let stem = &same_stem[0].0;
            let rows = if *stem == folded { &own_rows } else { &self.snapshot.words_at(stem)? };
            // In French, `note` has the stem `not`.
            for row in rows.iter().filter(|row| !is_stop_word(&row.term)) {
                let mut number = forms.iter().position(|form| form.terms == row.term);
                if number.is_some_and(|number| forms[number].languages.is_all()) {
                    continue;
                }
                for &(_, language) in same_stem {
                    let own_stem = || language.stem(row.term.trim_start_matches(PART)) == *stem;
                    if row.language == language.number() || (!row.is_stem() && own_stem()) {
                        let number = *number.get_or_insert_with(|| {
                            forms.push(Form { languages: Languages::default(), ..Form::of_row(row, Variant::Stem) });
                            forms.len() - 1
                        });
                        forms[number].languages.add(language);
                    }
                }
            }
        }
        for other in other_numbers.iter().filter(|other| !is_stop_word(other)) {
            self.add_french_form(other, &mut forms)?;
        }
        forms.sort_by(|a, b| a.terms.cmp(&b.terms));
        Ok(forms)
    }

    fn add_french_form(&self, term: &str, forms: &mut Vec<Form>) -> Result<()> {
        if let Some(form) = forms.iter_mut().find(|form| form.terms == term) {
            form.languages.add(Language::FRENCH);
        } else if let Some(row) =
            self.snapshot.words_at(&fold(term))?.iter().find(|row| !row.is_stem() && row.term == term)
        {
            let mut languages = Languages::default();
            languages.add(Language::FRENCH);
            forms.push(Form { languages, ..Form::of_row(row, Variant::Stem) });
        }
        Ok(())
    }

    /// FTS5 does the expanding; the vocabulary only says which accents the prefix may have.
    fn forms_of_prefix(&self, term: &str) -> Result<Vec<Form>> {
        let folded = fold(term);
        let mut starts = vec![term.to_owned()];
        self.snapshot.words_from(&folded, |row| {
            if row.is_stem()
                || row.term.starts_with(JOINED)
                || starts.iter().any(|start| row.term.starts_with(start.as_str()))
            {
                return;
            }
            let mut ends = row.term.char_indices().map(|(at, c)| &row.term[..at + c.len_utf8()]);
            starts.extend(
                ends.find(|start| fold(start.trim_start_matches(PART)).starts_with(&folded)).map(str::to_owned),
            );
        })?;
        Ok(starts.into_iter().map(|start| Form { prefix: true, ..Form::new(start, Variant::Exact) }).collect())
    }

    fn forms_of_phrase(&self, terms: &[String], with_parts: bool) -> Result<Vec<Form>> {
        // Longer words are rarer. Counts would tell better, but also tell of what the caller may not see.
        let length = |start: &usize| terms[*start..].iter().take(LONGEST_LOOKUP).map(String::len).sum::<usize>();
        let start = (0..=terms.len().saturating_sub(LONGEST_LOOKUP)).max_by_key(length).unwrap_or(0);
        let mut places = Vec::new();
        for term in terms[start..].iter().take(LONGEST_LOOKUP) {
            let mut spellings = Self::spellings(term, &self.snapshot.words_at(&fold(term))?);
            spellings.retain(|form| !form.is_joined() && (with_parts || form.variant != Variant::Part));
            if terms.len() == 1 {
                return Ok(spellings);
            }
            places.push(spellings.into_iter().map(|form| form.terms).collect::<Vec<_>>().join(&SAME_PLACE.to_string()));
        }
        let whole = (terms.len() > LONGEST_LOOKUP).then(|| terms.iter().map(|term| fold(term)).collect());
        Ok(vec![Form { whole, ..Form::new(places.join(" "), Variant::Exact) }])
    }
}
