//! The corpus's own words, which lead from a typed word to its accented, inflected and correctly spelt forms.

use compact_str::CompactString;
use foldhash::HashMap;
use rusqlite::Connection;
use text::{Languages, PART, fold};

use super::terms::Usages;

/// From this many on, terms are stemmed on two threads.
const MANY_TERMS: usize = 2000;
/// One statement for many rows keeps its place in the table.
const ROWS_AT_ONCE: usize = 64;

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
    pub fn is_stem(&self) -> bool {
        self.language != 0
    }

    fn order(&self, other: &Self) -> std::cmp::Ordering {
        (&self.key, self.language, &self.term).cmp(&(&other.key, other.language, &other.term))
    }
}

impl Changes {
    /// `sign` is 1 for a document that comes, and -1 for one that goes.
    pub fn count(&mut self, usages: &Usages, languages: Languages, sign: i32) {
        let counts = self.0.entry(languages).or_default();
        for (term, chunks) in usages.chunk_counts() {
            let change = sign * chunks as i32;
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

    /// The rows that change, in the table's order, which makes writing them an append on a first index.
    fn into_rows(self) -> Vec<Row<i32>> {
        let counts = self.0.into_iter().flat_map(|(languages, counts)| {
            counts.into_iter().filter(|(_, change)| *change != 0).map(move |(term, change)| (term, languages, change))
        });
        let counts: Vec<_> = counts.collect();
        let mut rows = if counts.len() < MANY_TERMS {
            sorted_rows(&counts)
        } else {
            let (own, other) = counts.split_at(counts.len() / 2);
            std::thread::scope(|threads| {
                let other = threads.spawn(|| sorted_rows(other));
                let mut rows = sorted_rows(own);
                rows.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
                // The stable sort sees the two runs, and merges them.
                rows.sort_by(Row::order);
                rows
            })
        };
        rows.dedup_by(|next, kept| {
            let same = next.order(kept).is_eq();
            kept.chunks += if same { next.chunks } else { 0 };
            same
        });
        rows
    }
}

/// Each term has a row of its own, and one for each stem that differs from it.
fn sorted_rows(counts: &[(CompactString, Languages, i32)]) -> Vec<Row<i32>> {
    let mut rows = Vec::with_capacity(counts.len() * 2);
    for (term, languages, chunks) in counts {
        let word = term.trim_start_matches(PART);
        let folded = fold(word);
        let row = |key: String, language| Row { key: key.into(), language, term: term.clone(), chunks: *chunks };
        for language in languages.iter().filter(|_| word.chars().all(char::is_alphabetic)) {
            let stem = language.stem(word);
            rows.extend((stem != folded).then(|| row(stem, language.number())));
        }
        rows.push(row(folded, 0));
    }
    rows.sort_unstable_by(Row::order);
    rows
}

pub fn write(connection: &Connection, changes: Changes) -> rusqlite::Result<()> {
    let rows = changes.into_rows();
    let (batches, rest) = rows.as_chunks::<ROWS_AT_ONCE>();
    add(connection, batches)?;
    add(connection, rest.as_chunks::<1>().0)?;
    let mut drop_unused =
        connection.prepare_cached("DELETE FROM words WHERE key = ? AND language = ? AND term = ? AND chunks <= 0")?;
    for row in rows.iter().filter(|row| row.chunks <= 0) {
        drop_unused.execute((row.key.as_str(), row.language, row.term.as_str()))?;
    }
    Ok(())
}

fn add<const N: usize>(connection: &Connection, batches: &[[Row<i32>; N]]) -> rusqlite::Result<()> {
    let values = ["(?, ?, ?, ?)"; N].join(",");
    let sql = format!("INSERT INTO words VALUES {values} ON CONFLICT DO UPDATE SET chunks = chunks + excluded.chunks");
    let mut statement = connection.prepare_cached(&sql)?;
    for batch in batches {
        for (first, row) in (1..).step_by(4).zip(batch) {
            statement.raw_bind_parameter(first, row.key.as_str())?;
            statement.raw_bind_parameter(first + 1, row.language)?;
            statement.raw_bind_parameter(first + 2, row.term.as_str())?;
            statement.raw_bind_parameter(first + 3, row.chunks)?;
        }
        statement.raw_execute()?;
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
