//! The corpus's own words, which lead from a typed word to its accented, inflected and correctly spelt forms.

use compact_str::CompactString;
use foldhash::HashMap;
use rusqlite::Connection;

use super::terms::Usage;
use crate::text::{Languages, PART, fold};

/// How the number of chunks that hold each term changes in one commit.
#[derive(Default)]
pub struct Changes(HashMap<Languages, HashMap<CompactString, i32>>);

/// Key, language, term, change.
pub struct Row(CompactString, u8, CompactString, i32);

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
    pub fn into_rows(self) -> Vec<Row> {
        let mut rows = Vec::new();
        for (languages, counts) in self.0 {
            for (term, change) in counts.into_iter().filter(|(_, change)| *change != 0) {
                let word = term.trim_start_matches(PART);
                let folded = fold(word);
                for language in languages.iter().filter(|_| word.chars().all(char::is_alphabetic)) {
                    let stem = language.stem(word);
                    rows.extend((stem != folded).then(|| Row(stem.into(), language.number(), term.clone(), change)));
                }
                rows.push(Row(folded.into(), 0, term, change));
            }
        }
        rows.sort_unstable_by(|a, b| (&a.0, a.1, &a.2).cmp(&(&b.0, b.1, &b.2)));
        rows.dedup_by(|next, kept| {
            let same = (&next.0, next.1, &next.2) == (&kept.0, kept.1, &kept.2);
            kept.3 += if same { next.3 } else { 0 };
            same
        });
        rows
    }
}

pub fn write(connection: &Connection, rows: &[Row]) -> rusqlite::Result<()> {
    let mut add = connection.prepare_cached(
        "INSERT INTO words VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET chunks = chunks + excluded.chunks",
    )?;
    let mut drop_unused =
        connection.prepare_cached("DELETE FROM words WHERE key = ? AND language = ? AND term = ? AND chunks <= 0")?;
    for Row(key, language, term, change) in rows {
        add.execute((key.as_str(), language, term.as_str(), change))?;
        if *change <= 0 {
            drop_unused.execute((key.as_str(), language, term.as_str()))?;
        }
    }
    Ok(())
}

/// One row of the vocabulary.
#[derive(Clone, Copy, Debug)]
pub struct Known<'a> {
    pub key: &'a str,
    /// A language's number when `key` is a stem, 0 when it is the folded term.
    pub language: u8,
    pub term: &'a str,
    pub chunks: u32,
}

/// Visits the rows whose key lies between `first` and `last`.
pub fn read(connection: &Connection, first: &str, last: &str, visit: &mut dyn FnMut(Known)) -> rusqlite::Result<()> {
    let mut statement =
        connection.prepare_cached("SELECT key, language, term, chunks FROM words WHERE key BETWEEN ? AND ?")?;
    let mut rows = statement.query([first, last])?;
    while let Some(row) = rows.next()? {
        let (key, term) = (row.get_ref(0)?.as_str()?, row.get_ref(2)?.as_str()?);
        visit(Known { key, language: row.get(1)?, term, chunks: row.get(3)? });
    }
    Ok(())
}
