//! Last stage: the passages, and what to say of them.

use anyhow::Result;
use foundation::clock;
use index::View;

use crate::candidate::{Candidate, Confidence, Ranking};
use crate::tuning::present::DOUBTFUL_RESULTS;
use crate::{Answer, Hit, Notice, Request};

pub fn nothing(view: &View, notice: Notice) -> Answer {
    let importing = view.index.is_importing().then_some(Notice::Importing);
    Answer { notices: [notice].into_iter().chain(importing).collect(), ..Answer::default() }
}

pub fn present(view: &View, request: &Request, ranking: Ranking) -> Result<Answer> {
    let Ranking { candidates, confidence, mut answer } = ranking;
    let limit = if confidence == Confidence::Doubtful { request.limit.min(DOUBTFUL_RESULTS) } else { request.limit };
    answer.hits = candidates.iter().take(limit).map(|candidate| hit(view, candidate)).collect::<Result<_>>()?;
    if answer.hits.is_empty() {
        answer.notices.push(Notice::NothingFound);
    } else if confidence != Confidence::Sure {
        answer.notices.push(Notice::WeakMatches);
    }
    if answer.hits.len() < request.limit && view.index.is_importing() {
        answer.notices.push(Notice::Importing);
    }
    Ok(answer)
}

fn hit(view: &View, candidate: &Candidate) -> Result<Hit> {
    let (document, stored) = (&candidate.document, view.chunk(candidate.chunk)?);
    Ok(Hit {
        path: document.path.clone(),
        title: document.title.to_string(),
        heading: stored.context.trail,
        lines: stored.lines,
        passage: stored.text,
        modified: clock::at(document.modified),
    })
}
