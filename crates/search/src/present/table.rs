//! A table's hit: the matching rows under their head, from the whole table.

use anyhow::Result;
use foldhash::HashSet;
use index::{ChunkSet, Highlighter, View};
use text::fold;
use text::markdown::segments::Kind;

use super::passage::{Passage, line_at};
use crate::candidate::Candidate;
use crate::reading::Reading;
use crate::tuning::present::{FEWEST_TABLE_CHUNKS, MOST_TABLE_CHUNKS};

/// Gathers the rows of one reply, each once.
pub struct Tables<'a> {
    pub view: &'a View<'a>,
    pub highlighter: &'a Highlighter,
    /// By chunk id; empty when no word was searched.
    pub word_scores: &'a [f32],
    pub eligible: Option<&'a ChunkSet>,
    /// The document and line of each row that was shown or counted.
    pub covered: HashSet<(u32, u32)>,
    pub chunks_read: usize,
}

pub enum Rows {
    /// The best line is no row, or its note is short enough to come whole.
    NoTable,
    AlreadyCovered,
    Matching(Passage),
}

impl Tables<'_> {
    pub fn rows(&mut self, candidate: &Candidate, reading: &Reading, longest: usize) -> Result<Rows> {
        let (document, chunk) = (&candidate.document, &reading.chunk);
        let Some(best) = reading.best_line().filter(|line| line.segment.kind == Kind::Row) else {
            return Ok(Rows::NoTable);
        };
        if document.chunk_count == 1 && chunk.text.len() <= longest && !chunk.text.starts_with('|') {
            return Ok(Rows::NoTable);
        }
        let best_line = line_at(chunk, best.segment.place.start);
        if !self.covered.insert((document.id, best_line)) {
            return Ok(Rows::AlreadyCovered);
        }
        let mut rows = vec![(best_line, reading.text_of(best).to_owned())];
        let head = reading.table_head(reading.best);
        let (mut length, mut more_rows) = (head.len() + rows[0].1.len(), 0);
        for (number, row) in self.like_the_best(candidate, reading, &rows[0].1)? {
            if !self.covered.insert((document.id, number)) {
                continue;
            }
            length += row.len() + 1;
            if length <= longest {
                rows.push((number, row));
            } else {
                more_rows += 1;
            }
        }
        rows.sort();
        let text = [head].into_iter().filter(|head| !head.is_empty()).chain(rows.iter().map(|(_, row)| row.as_str()));
        Ok(Rows::Matching(Passage {
            heading: chunk.context.trail_at(best.segment.place.start).clone(),
            lines: [rows[0].0, rows[rows.len() - 1].0],
            text: text.collect::<Vec<_>>().join("\n"),
            best_line,
            more_rows,
        }))
    }

    /// The rows under the same headings and head that hold all the query's words that `best_row` does, with their lines.
    fn like_the_best(
        &mut self,
        candidate: &Candidate,
        reading: &Reading,
        best_row: &str,
    ) -> Result<Vec<(u32, String)>> {
        let highlighter = self.highlighter;
        let matched = |row: &str| highlighter.matches(row).map(|place| fold(&row[place])).collect::<HashSet<String>>();
        let (wanted, mut rows) = (matched(best_row), Vec::new());
        if wanted.is_empty() {
            return Ok(rows);
        }
        let head = reading.table_head(reading.best);
        let trail = reading.chunk.context.trail_at(reading.lines[reading.best].segment.place.start);
        for id in self.chunks_to_read(candidate) {
            let other = Reading::of(self.view.chunk(id)?, &[]);
            let mut own_head = other.chunk.context.table_head.as_str();
            for line in &other.lines {
                let (text, start) = (other.text_of(line), line.segment.place.start);
                own_head = if line.segment.kind == Kind::TableHead { text } else { own_head };
                let is_of_the_table = own_head == head && other.chunk.context.trail_at(start) == trail;
                if line.segment.kind == Kind::Row && is_of_the_table && wanted.is_subset(&matched(text)) {
                    rows.push((line_at(&other.chunk, start), text.to_owned()));
                }
            }
        }
        Ok(rows)
    }

    /// In the document's order.
    fn chunks_to_read(&mut self, candidate: &Candidate) -> Vec<u32> {
        let score = |chunk: &u32| self.word_scores.get(*chunk as usize).copied().unwrap_or(0.0);
        let is_eligible = |chunk: &u32| self.eligible.is_some_and(|eligible| eligible.contains(*chunk));
        let mut chunks: Vec<u32> =
            candidate.document.chunks().filter(|chunk| score(chunk) > 0.0 && is_eligible(chunk)).collect();
        chunks.sort_by(|a, b| score(b).total_cmp(&score(a)));
        chunks.truncate(MOST_TABLE_CHUNKS.saturating_sub(self.chunks_read).max(FEWEST_TABLE_CHUNKS));
        self.chunks_read += chunks.len();
        chunks.sort_unstable();
        chunks
    }
}
