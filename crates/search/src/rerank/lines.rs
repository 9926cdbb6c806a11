//! Which line of a chunk answers? One that gives the kind of value that was asked for beats one that only mentions the
//! subject.

use anyhow::Result;
use index::{Probe, View};
use text::wording::Value;

use crate::candidate::{Bond, Candidate, Ranking};
use crate::reading::{Line, Reading};
use crate::tuning::lines::*;
use crate::tuning::question::SEGMENT;
use crate::understand::Question;

pub fn find_answering_lines(view: &View, question: &Question, ranking: &mut Ranking) -> Result<()> {
    for candidate in ranking.candidates.iter_mut().take(MOST_READ) {
        candidate.score += read(view, question, ranking.subject.as_ref(), candidate)?;
    }
    Ok(())
}

/// Gives a candidate its reading, unless it has one. Returns what its best line adds to its fused score.
pub fn read(view: &View, question: &Question, subject: Option<&Probe>, candidate: &mut Candidate) -> Result<f32> {
    if candidate.reading.is_some() {
        return Ok(0.0);
    }
    let mut reading = Reading::in_full(view, candidate.chunk, &candidate.found, subject, &question.query.plain)?;
    let highest = reading.lines.iter().filter_map(|line| line.affinity).reduce(f32::max);
    let most_words = reading.lines.iter().map(Line::share_of_words).fold(0.0, f32::max);
    let words_weight = if highest.is_some() { WORDS } else { WORDS_ALONE };
    let passing_names: Vec<u32> = (question.scopes().zip(&candidate.bonds))
        .filter_map(|((name, _), bond)| (*bond == Bond::Passing).then_some(name.position))
        .collect();
    reading.rate(|line| {
        let meaning =
            highest.map_or(0.0, |highest| line.affinity.map_or(WITHOUT_VECTOR, |own| SEGMENT * (own - highest)));
        let names = passing_names.iter().filter(|position| line.found.iter().any(|found| found.typed_at == **position));
        meaning
            + words_weight * (line.share_of_words() - most_words)
            + ASKED_VALUE * f32::from(question.asking.value.is_some_and(|value| line.statement.gives(value)))
            + ANY_NUMBER * f32::from(subject.is_some() && line.statement.gives(Value::Number))
            + NAME_IN_LINE * names.count() as f32 / candidate.bonds.len().max(1) as f32
    });
    let gain = reading.best_line().map_or(0.0, |line| line.score);
    candidate.reading = Some(Box::new(reading));
    Ok(gain)
}
