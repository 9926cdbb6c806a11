//! The corpus's own words, which lead from a typed word to its accented, inflected and correctly spelt forms.

use compact_str::CompactString;
use foldhash::HashMap;
use rusqlite::Connection;

use super::terms::Usage;
use crate::text::{Languages, PART, fold};

/// How the number of chunks that hold each term changes in one commit.
#[derive(Default)]
pub struct Changes(HashMap<Languages, HashMap<CompactString, i32>>);

/// One row of the vocabulary. In a commit, `chunks` is by how much it changes.
#[derive(Clone, Debug)]
pub struct Row<Count = u32> {
    pub key: CompactString,
    /// A language's number when `key` is a stem, 0 when it is the folded term.
    pub language: u8,
    pub term: CompactString,
    pub chunks: Count,
}

impl<Count> Row<Count> {
    fn primary_key(&self) -> (&str, u8, &str) {
        (&self.key, self.language, &self.term)
    }
}

impl Changes {
    /// `sign` is 1 for a document that comes, and -1 for one that goes.
    pub fn count(&mut self, terms: &HashMap<&str, Usage>, languages: Languages, sign: i32) {
        let counts = self.0.entry(languages).or_default();
        for (&term, usage) in terms {
            let change = sign * usage.chunks as i32;
            match counts.get_mut(term) {
                Some(count) => *count += change,
                None => drop(counts.insert(term.into(), change)),
            }
        }
    }

    pub fn absorb(&mut self, other: Self) {
        for (languages, mut counts) in other.0 {
            let own = self.0.entry(languages).or_default();
            if own.len() < counts.len() {
                std::mem::swap(own, &mut counts);
            }
            counts.into_iter().for_each(|(term, change)| *own.entry(term).or_default() += change);
        }
    }

    /// In the table's order, which makes writing them an append on a first index.
    pub fn into_rows(self) -> Vec<Row<i32>> {
        let mut rows = Vec::new();
        for (languages, counts) in self.0 {
            for (term, chunks) in counts.into_iter().filter(|(_, change)| *change != 0) {
                let word = term.trim_start_matches(PART);
                let folded = fold(word);
                let row = |key: String, language| Row { key: key.into(), language, term: term.clone(), chunks };
                for language in languages.iter().filter(|_| word.chars().all(char::is_alphabetic)) {
                    let stem = language.stem(word);
                    rows.extend((stem != folded).then(|| row(stem, language.number())));
                }
                rows.push(row(folded, 0));
            }
        }
        rows.sort_unstable_by(|a, b| a.primary_key().cmp(&b.primary_key()));
        rows.dedup_by(|next, kept| {
            let same = next.primary_key() == kept.primary_key();
            kept.chunks += if same { next.chunks } else { 0 };
            same
        });
        rows
    }
}

pub fn write(connection: &Connection, changes: &[Row<i32>]) -> rusqlite::Result<()> {
    let mut add = connection.prepare_cached(
        "INSERT INTO words VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET chunks = chunks + excluded.chunks",
    )?;
    let mut drop_unused =
        connection.prepare_cached("DELETE FROM words WHERE key = ? AND language = ? AND term = ? AND chunks <= 0")?;
    for change in changes {
        let (key, language, term) = change.primary_key();
        add.execute((key, language, term, change.chunks))?;
        if change.chunks <= 0 {
            drop_unused.execute((key, language, term))?;
        }
    }
    Ok(())
}

/// Visits the rows whose key lies between `first` and `last`.
pub fn read(connection: &Connection, first: &str, last: &str, mut visit: impl FnMut(Row)) -> rusqlite::Result<()> {
    let mut statement =
        connection.prepare_cached("SELECT key, language, term, chunks FROM words WHERE key BETWEEN ? AND ?")?;
    let mut rows = statement.query([first, last])?;
    while let Some(row) = rows.next()? {
        let (key, term) = (row.get_ref(0)?.as_str()?.into(), row.get_ref(2)?.as_str()?.into());
        visit(Row { key, language: row.get(1)?, term, chunks: row.get(3)? });
    }
    Ok(())
}
