//! Last stage: as few passages as answer, and what to say of them.

mod passage;
mod table;

use anyhow::Result;
use foundation::clock;
use foundation::conversations::is_conversation;
use index::View;
use text::markdown::chunks::SHORT_NOTE;
use text::markdown::table::as_delimited;

use self::passage::Passage;
use self::table::{Rows, Tables};
use crate::candidate::{Candidate, Ranking, Style, Tier};
use crate::reading::Reading;
use crate::tuning::present::*;
use crate::{Answer, Hit, Notice, Request, Sort};

pub fn nothing(view: &View, notice: Notice) -> Answer {
    let importing = view.is_importing().then_some(Notice::Importing);
    Answer { notices: [notice].into_iter().chain(importing).collect(), ..Answer::default() }
}

/// How much a reply gives.
struct Allowance {
    hits: usize,
    /// In bytes, for all the hits.
    room: usize,
    /// How far behind the best a candidate may be, and still have a whole passage, or be shown at all.
    whole_within: f32,
    shown_within: f32,
    /// Whether a conversation that follows the first hit is cut short, and takes no note's room.
    has_asides: bool,
}

impl Allowance {
    fn new(request: &Request, ranking: &Ranking) -> Self {
        let all = Self {
            hits: request.most_results(),
            room: usize::MAX,
            whole_within: f32::MAX,
            shown_within: f32::MAX,
            has_asides: false,
        };
        if request.limit.is_some() || request.sort == Sort::Newest || request.query.trim().is_empty() {
            all
        } else if ranking.answer.doubt().is_some() {
            Self { hits: WEAK_HITS, whole_within: 0.0, ..all }
        } else if ranking.style == Style::Question && ranking.subject.is_some() {
            Self { room: ANSWER_ROOM, whole_within: WHOLE_WITHIN, shown_within: SHOWN_WITHIN, has_asides: true, ..all }
        } else {
            Self { room: LOOKUP_ROOM, whole_within: WHOLE_WITHIN, ..all }
        }
    }
}

pub fn present(view: &View, request: &Request, ranking: Ranking) -> Result<Answer> {
    let mut allowance = Allowance::new(request, &ranking);
    let Ranking { candidates, mut answer, eligible, word_scores, .. } = ranking;
    let lead = candidates.iter().find(|candidate| candidate.tier == Tier::Ordinary).map_or(0.0, |leader| leader.score);
    let mut tables = Tables {
        view,
        highlighter: &answer.highlighter,
        word_scores: word_scores.as_ref().map_or(&[], |all| &all.scores),
        eligible: eligible.as_ref(),
        covered: Default::default(),
        chunks_read: 0,
    };
    for mut candidate in candidates {
        let behind = if candidate.tier == Tier::Ordinary { lead - candidate.score } else { 0.0 };
        if answer.hits.len() == allowance.hits || behind > allowance.shown_within {
            break;
        }
        let is_whole = answer.hits.is_empty() || (behind < allowance.whole_within && allowance.room >= WHOLE_ROOM);
        let is_an_aside = allowance.has_asides && !answer.hits.is_empty() && is_conversation(&candidate.document.path);
        let longest = if is_whole && !is_an_aside { SHORT_NOTE } else { SHORT_PASSAGE };
        let Some(passage) = passage(&mut tables, &mut candidate, longest)? else { continue };
        let hit = hit(view, candidate, passage)?;
        let size =
            hit.passage.len() + hit.path.as_str().len() + hit.title.len() + hit.heading.as_str().len() + HIT_FRAME;
        let Some(room) =
            allowance.room.checked_sub(if is_an_aside { 0 } else { size }).or(answer.hits.is_empty().then_some(0))
        else {
            break;
        };
        allowance.room = room;
        answer.hits.push(hit);
    }
    if answer.hits.is_empty() && answer.doubt().is_none() {
        answer.notices.push(Notice::NothingFound);
    }
    if answer.hits.len() < request.most_results() && view.is_importing() {
        answer.notices.push(Notice::Importing);
    }
    Ok(answer)
}

/// `None` for a row that an earlier hit has shown or counted.
fn passage(tables: &mut Tables, candidate: &mut Candidate, longest: usize) -> Result<Option<Passage>> {
    let reading = match candidate.reading.take() {
        Some(reading) => *reading,
        None => match tables.view.chunk(candidate.chunk)? {
            stored if Passage::is_all_of(&stored, longest) => return Ok(Some(Passage::whole(stored))),
            stored => Reading::of(stored, &candidate.found),
        },
    };
    Ok(match tables.rows(candidate, &reading, longest)? {
        Rows::NoTable => Some(Passage::around_best_line(&reading, tables.highlighter, longest)),
        Rows::AlreadyCovered => None,
        Rows::Matching(passage) => Some(passage),
    })
}

fn hit(view: &View, candidate: Candidate, mut passage: Passage) -> Result<Hit> {
    let superseded = candidate.says_it_is_superseded() || candidate.superseded_by.is_some();
    let Candidate { document, date, superseded_by, other_versions, .. } = candidate;
    if matches!(document.path.extension().as_str(), "csv" | "tsv")
        && let Some(separator) = view.metadata(&document)?.separator
    {
        passage.text = as_delimited(&passage.text, separator);
    }
    if passage.text.trim().is_empty() {
        passage.text = format!("[No text: {}]", view.problem_of(&document).as_deref().unwrap_or("the file is empty"));
    }
    let ocr = passage.heading.headings().any(|heading| heading.ends_with(index::format::OCR_MARK));
    Ok(Hit {
        path: document.path.clone(),
        title: document.title.to_string(),
        heading: passage.heading,
        lines: passage.lines,
        passage: passage.text,
        best_line: passage.best_line,
        modified: clock::at(document.modified),
        date,
        source: document.standing.outsider,
        ocr,
        superseded,
        superseded_by,
        other_versions,
        more_rows: passage.more_rows.try_into().ok(),
    })
}
