//! A chunk's text, segment by segment, with what each holds of the question.

use anyhow::Result;
use index::{Probe, SmallVector, StoredChunk, View};
use text::markdown::segments::{Kind, Segment, segments};
use text::markdown::table::row_in_words;
use text::wording::Statement;
use text::words;

/// One of the query's words in a chunk's text.
#[derive(Clone, Copy, Debug)]
pub struct FoundWord {
    /// In words, in the query and in the chunk.
    pub typed_at: u32,
    pub offset: u16,
    /// Of what all the query's words are worth.
    pub share: f32,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub segment: Segment,
    /// By clause.
    pub found: Vec<FoundWord>,
    pub vector: Option<Box<SmallVector>>,
    /// With the question's subject.
    pub affinity: Option<f32>,
    /// Empty until the rerank stage needs it.
    pub statement: Statement,
    /// How likely it is to be the answer, against the chunk's other lines.
    pub score: f32,
}

impl Line {
    /// How much of the query's words it holds, from 0 to 1.
    pub fn share_of_words(&self) -> f32 {
        self.found.chunk_by(|a, b| a.typed_at == b.typed_at).map(|same| same[0].share).sum()
    }
}

#[derive(Clone, Debug)]
pub struct Reading {
    pub chunk: StoredChunk,
    pub lines: Vec<Line>,
    /// The line that the passage is built around.
    pub best: usize,
}

impl Reading {
    /// Its best line is the one with most of the query's words.
    pub fn of(chunk: StoredChunk, found: &[FoundWord]) -> Self {
        let line = |segment| Line {
            segment,
            found: Vec::new(),
            vector: None,
            affinity: None,
            statement: Statement::default(),
            score: 0.0,
        };
        let mut lines: Vec<Line> = segments(&chunk.text).into_iter().map(line).collect();
        let word_count = found.iter().map(|found| usize::from(found.offset) + 1).max().unwrap_or(0);
        let mut starts = Vec::with_capacity(word_count);
        starts.extend(words(&chunk.text).take(word_count).map(|word| word.start));
        for found in found {
            let Some(start) = starts.get(usize::from(found.offset)) else { continue };
            if let Some(line) = lines.iter_mut().find(|line| line.segment.place.contains(start)) {
                line.found.push(*found);
            }
        }
        let mut reading = Self { chunk, lines, best: 0 };
        reading.rate(Line::share_of_words);
        reading
    }

    /// Also with each line's affinity and statement.
    pub fn in_full(view: &View, id: u32, found: &[FoundWord], subject: Option<&Probe>, question: &str) -> Result<Self> {
        let mut reading = Self::of(view.chunk(id)?, found);
        for line in reading.lines.iter_mut().filter(|line| line.segment.has_vector()) {
            line.statement = Statement::read(&line.segment.gist(&reading.chunk.text), question);
        }
        if let Some((meaning, subject)) = view.meaning().zip(subject) {
            let vectors = meaning.segment_vectors(id);
            let embedded = reading.lines.iter_mut().filter(|line| line.segment.has_vector());
            for ((line, affinity), vector) in embedded.zip(subject.affinities(&vectors)).zip(vectors) {
                (line.affinity, line.vector) = (Some(affinity), Some(Box::new(vector)));
            }
        }
        Ok(reading)
    }

    /// Scores each line, and makes the first of the highest the best.
    pub fn rate(&mut self, score: impl Fn(&Line) -> f32) {
        self.lines.iter_mut().for_each(|line| line.score = score(line));
        let highest = (0..self.lines.len()).rev().max_by(|a, b| self.lines[*a].score.total_cmp(&self.lines[*b].score));
        self.best = highest.unwrap_or(0);
    }

    /// `None` for an empty chunk.
    pub fn best_line(&self) -> Option<&Line> {
        self.lines.get(self.best)
    }

    pub fn text_of(&self, line: &Line) -> &str {
        &self.chunk.text[line.segment.place.clone()]
    }

    /// The head of the table that this line is a row of.
    pub fn table_head(&self, row: usize) -> &str {
        match self.lines[..row].iter().rfind(|line| line.segment.kind != Kind::Row) {
            Some(above) if above.segment.kind == Kind::TableHead => self.text_of(above),
            Some(_) => "",
            None => &self.chunk.context.table_head,
        }
    }

    /// As a model reads it.
    pub fn gist_of(&self, number: usize) -> String {
        let line = &self.lines[number];
        match line.segment.kind {
            Kind::Row => row_in_words(self.table_head(number), self.text_of(line)),
            _ => line.segment.gist(&self.chunk.text),
        }
    }
}
