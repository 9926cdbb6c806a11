//! Leads from what was typed to the terms that the index holds for it.

use anyhow::Result;

use crate::accounts::Access;
use crate::index::{Known, Snapshot};
use crate::text::query::Pattern;
use crate::text::{Languages, PART, SAME_PLACE, fold, is_little};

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
}

impl Form {
    fn new(terms: String, nearness: Nearness) -> Self {
        let nearness = if terms.starts_with(PART) && !terms.contains(' ') { Nearness::Part } else { nearness };
        Self { terms, prefix: false, nearness, languages: Languages::ALL, chunks: 0 }
    }

    /// In FTS5's syntax. Terms hold no quotation mark.
    pub fn phrase(&self) -> String {
        ["\"", &self.terms, if self.prefix { "\"*" } else { "\"" }].concat()
    }
}

/// The vocabulary, as one caller may know it.
pub struct Forms<'a> {
    pub snapshot: &'a Snapshot<'a>,
    pub access: &'a Access,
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

    /// In how many of the caller's chunks a form counts.
    pub fn visible_count(&self, form: &Form) -> Result<u32> {
        if self.access.folders().is_none() && form.languages.is_all() {
            return Ok(form.chunks);
        }
        let mut count = 0;
        self.snapshot.for_each_match(&form.phrase(), &mut |found| {
            let catalog = &self.snapshot.catalog;
            let visible = catalog.document_of(found.chunk).is_some_and(|entry| self.access.sees(&entry.path));
            count += u32::from(visible && catalog.is_in(found.chunk, form.languages));
        })?;
        Ok(count)
    }

    /// Whether the caller has one of these somewhere, though maybe not within the filters.
    pub fn knows_any<'f>(&self, forms: impl IntoIterator<Item = &'f Form>) -> Result<bool> {
        forms.into_iter().try_fold(false, |known, form| Ok(known || self.visible_count(form)? > 0))
    }

    pub fn form(known: Known, nearness: Nearness) -> Form {
        Form { chunks: known.chunks, ..Form::new(known.term.to_owned(), nearness) }
    }

    /// The word with any accents.
    fn spellings(&self, term: &str) -> Result<Vec<Form>> {
        let mut forms = Vec::new();
        self.snapshot.words_at(&fold(term), &mut |known| {
            let nearness = if known.term == term { Nearness::Exact } else { Nearness::OtherAccents };
            forms.extend((known.language == 0).then(|| Self::form(known, nearness)));
        })?;
        Ok(forms)
    }

    fn of_word(&self, term: &str) -> Result<Vec<Form>> {
        let mut forms = self.spellings(term)?;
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
            self.snapshot.words_at(&same_stem[0].0, &mut |known| {
                // In French, `note` has the stem `not`.
                for (stem, language) in same_stem.iter().filter(|_| !is_little(known.term)) {
                    let own_stem = || language.stem(known.term.trim_start_matches(PART)) == *stem;
                    if known.language == language.number() || (known.language == 0 && own_stem()) {
                        let number = forms.iter().position(|form| form.terms == known.term).unwrap_or_else(|| {
                            forms.push(Form { languages: Languages::default(), ..Self::form(known, Nearness::Stem) });
                            forms.len() - 1
                        });
                        forms[number].languages.add(*language);
                    }
                }
            })?;
        }
        Ok(forms)
    }

    /// FTS5 does the expanding; the vocabulary only says which accents the prefix may have.
    fn of_prefix(&self, term: &str) -> Result<Vec<Form>> {
        let folded = fold(term);
        let mut starts: Vec<String> = Vec::new();
        self.snapshot.words_from(&folded, &mut |known| {
            if known.language != 0 || starts.iter().any(|start| known.term.starts_with(start.as_str())) {
                return;
            }
            let mut ends = known.term.char_indices().map(|(at, c)| &known.term[..at + c.len_utf8()]);
            starts.extend(
                ends.find(|start| fold(start.trim_start_matches(PART)).starts_with(&folded)).map(str::to_owned),
            );
        })?;
        Ok(starts.into_iter().map(|start| Form { prefix: true, ..Form::new(start, Nearness::Exact) }).collect())
    }

    fn of_phrase(&self, terms: &[String], with_parts: bool) -> Result<Vec<Form>> {
        let mut places = Vec::new();
        for term in terms {
            let mut spellings = self.spellings(term)?;
            spellings.retain(|form| with_parts || form.nearness != Nearness::Part);
            if spellings.is_empty() || terms.len() == 1 {
                return Ok(spellings);
            }
            places.push(spellings.into_iter().map(|form| form.terms).collect::<Vec<_>>().join(&SAME_PLACE.to_string()));
        }
        Ok(vec![Form::new(places.join(" "), Nearness::Exact)])
    }
}
