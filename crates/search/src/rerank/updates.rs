//! What holds now. A later statement seldom repeats the words of the question, or of the statement that it replaces. But
//! it is near that one in meaning and in the folders, gives the same kind of value, and often says that it is a change.

use anyhow::Result;
use foldhash::HashSet;
use foundation::paths::DocPath;
use index::{Probe, View};
use jiff::civil::Date;
use text::dates::Period;
use text::wording::{Tense, Value};
use text::{fold, is_stop_word, words};

use super::lines::read;
use crate::candidate::{Bond, Candidate, Ranking, Style};
use crate::reading::Line;
use crate::retrieve::{bonds, candidate, newest};
use crate::tuning::updates::*;
use crate::understand::Question;

/// A statement that a later one may have replaced.
struct Earlier {
    candidate: Candidate,
    line: Line,
    stems: HashSet<String>,
    probe: Option<Probe>,
}

/// Gives each likely update the score of the statement that it updates: more when it is sure, and less when it is not.
pub fn bring_forward(view: &View, question: &Question, ranking: &mut Ranking) -> Result<()> {
    let is_lookup = ranking.style == Style::Lookup;
    // Key words that name no kind of value, such as "rate" or "deadline", ask for notes rather than for a fact.
    if question.asking.tense == Tense::Beginning
        || question.wants_notes_of_its_time()
        || (is_lookup && question.asking.value.is_none())
    {
        return Ok(());
    }
    add_neighbours(view, question, ranking);
    let leader = ranking.candidates.first().map(|leader| leader.chunk);
    raise_updates(view, question, ranking, MOST_EARLIER)?;
    ranking.sort();
    // An update may have been updated in turn.
    if ranking.candidates.first().map(|leader| leader.chunk) != leader {
        raise_updates(view, question, ranking, 1)?;
    }
    ranking.candidates.retain(|candidate| candidate.score > UNRANKED);
    Ok(())
}

/// Those of the first `count` candidates.
fn raise_updates(view: &View, question: &Question, ranking: &mut Ranking, count: usize) -> Result<()> {
    let Ranking { candidates, subject, .. } = ranking;
    let mut raised = Vec::new();
    for rank in 0..candidates.len().min(count) {
        if candidates[rank].score == UNRANKED {
            break;
        }
        let is_an_article = is_an_article(view, &candidates[rank]);
        let is_later = |other: &Candidate| {
            let is_about_its_names = other.bonds.iter().any(|bond| *bond != Bond::None);
            other.date > candidates[rank].date
                && other.date <= Some(question.horizon())
                && (!is_an_article || is_about_its_names)
        };
        let (ranked, neighbours): (Vec<usize>, Vec<usize>) = (rank + 1..candidates.len())
            .filter(|other| is_later(&candidates[*other]))
            .partition(|other| candidates[*other].score > UNRANKED);
        let later: Vec<usize> = ranked.into_iter().take(MOST_LATER).chain(neighbours).collect();
        if later.is_empty() {
            continue;
        }
        read(view, question, subject.as_ref(), &mut candidates[rank])?;
        let Some(earlier) = Earlier::new(view, &candidates[rank]) else { continue };
        for number in later {
            read(view, question, subject.as_ref(), &mut candidates[number])?;
            let Some((line, odds)) = earlier.likeliest_update(question, &candidates[number]) else { continue };
            // What others wrote is shown beside the owner's note, and never ahead of it.
            let odds = if candidates[number].is_own() { odds } else { odds.min(BESIDE) };
            let lead = if odds > 0.0 { MOST_LEAD * (odds / LEAD_ODDS).tanh() } else { DOUBT_COST * odds };
            raised.push((number, line, earlier.candidate.score + lead, (odds > 0.0).then_some(earlier.candidate.tier)));
        }
    }
    for (number, line, score, tier) in raised {
        let update = &mut candidates[number];
        if score > update.score {
            update.score = score;
            update.tier = update.tier.max(tier.unwrap_or_default());
            update.reading.iter_mut().for_each(|reading| reading.best = line);
        }
    }
    Ok(())
}

/// An undated note among very many in one folder. Nothing tells that another of them is later, or that it has to do with
/// this one, so whichever had a date would pass for an update of all the rest.
fn is_an_article(view: &View, candidate: &Candidate) -> bool {
    let folder = candidate.document.path.parent();
    let is_crowded =
        || view.within(&folder).iter().filter(|entry| entry.path.parent() == folder).nth(MOST_IN_A_FOLDER).is_some();
    candidate.date.is_none() && is_crowded()
}

/// The score of a neighbour, which stays only if it turns out to be an update.
const UNRANKED: f32 = f32::MIN;

/// The latest notes beside the leader, which may share no word with the question.
fn add_neighbours(view: &View, question: &Question, ranking: &mut Ranking) {
    let (Some(leader), Some(eligible)) = (ranking.candidates.first(), &ranking.eligible) else { return };
    let first = leader.date.and_then(|date| date.tomorrow().ok()).unwrap_or(Date::MIN);
    let mut later = view.dated_in(Period { first, last: question.horizon() });
    later.retain(|chunk| {
        eligible.contains(*chunk)
            && view.document_of(*chunk).is_some_and(|entry| are_neighbours(&entry.path, &leader.document.path))
    });
    for chunk in newest(view, later, MOST_NEIGHBOURS) {
        if ranking.candidates.iter().all(|known| known.chunk != chunk)
            && let Some(neighbour) = candidate(view, chunk)
        {
            ranking.candidates.push(Candidate { bonds: bonds(question, &neighbour), score: UNRANKED, ..neighbour });
        }
    }
}

/// In one folder, or one below the other's. A folder at the top, such as `clients`, holds unrelated ones.
fn are_neighbours(one: &DocPath, other: &DocPath) -> bool {
    let [one, other] = [one, other].map(|path| path.as_str().rsplit_once('/').map_or("", |(folder, _)| folder));
    let holds = |outer: &str, inner: &str| {
        outer.contains('/') && inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'))
    };
    one == other || holds(one, other) || holds(other, one)
}

/// The starts of its telling words.
fn stems(text: &str) -> HashSet<String> {
    let telling = words(text).filter(|word| {
        word.text.len() >= STEM_LETTERS && word.text.starts_with(char::is_alphabetic) && !is_stop_word(&word.term())
    });
    telling.map(|word| fold(word.text).chars().take(STEM_LETTERS).collect()).collect()
}

impl Earlier {
    fn new(view: &View, candidate: &Candidate) -> Option<Self> {
        let reading = candidate.reading.as_ref()?;
        let line = reading.best_line()?.clone();
        let probe = view.meaning().zip(line.vector.as_ref()).and_then(|(meaning, vector)| meaning.probe_of(vector));
        Some(Self {
            stems: stems(reading.text_of(&line)),
            line,
            probe,
            candidate: Candidate { reading: None, ..candidate.clone() },
        })
    }

    /// Which line of `later`, and the log-odds that it replaces this statement.
    fn likeliest_update(&self, question: &Question, later: &Candidate) -> Option<(usize, f32)> {
        let (reading, earlier) = (later.reading.as_ref()?, &self.candidate);
        let is_neighbour = are_neighbours(&later.document.path, &earlier.document.path);
        let tense = match question.asking.tense {
            Tense::Present => SAYS_NOW,
            Tense::Past if question.period.is_none() => SAYS_THEN,
            _ => 0.0,
        };
        let scope = |candidate: &Candidate| {
            candidate.share_bound(Bond::Home) + PASSING_SHARE * candidate.share_bound(Bond::Passing)
        };
        let of_chunk = PRIOR
            + tense
            + NEIGHBOUR * f32::from(is_neighbour)
            + SCOPE * (scope(later) - scope(earlier))
            + RELEVANCE * (later.score - earlier.score).max(-FARTHEST_BEHIND);
        let of_line = |line: &Line| {
            let (statement, stated) = (&line.statement, &self.line.statement);
            let nearness = self
                .probe
                .as_ref()
                .zip(line.vector.as_deref())
                .map(|(probe, vector)| probe.affinities(std::slice::from_ref(vector))[0] - USUAL_AFFINITY);
            let shared = stems(reading.text_of(line)).intersection(&self.stems).count().min(MOST_SHARED_WORDS);
            let asked = question.asking.value.filter(|value| stated.gives(*value));
            let gives_asked = asked.is_some_and(|value| statement.gives(value));
            let is_plain_change =
                gives_asked && statement.tells_of_change && is_neighbour && asked != Some(Value::Name) && shared > 0;
            MEANING * nearness.unwrap_or(0.0)
                + SHARED_WORD * shared as f32
                + TELLS_OF_CHANGE * f32::from(statement.tells_of_change)
                + SAME_KIND * f32::from(statement.is_of_same_kind(stated))
                + if gives_asked {
                    ASKED_VALUE
                } else if asked.is_some() {
                    LACKS_VALUE
                } else {
                    0.0
                }
                + PLAIN_CHANGE * f32::from(is_plain_change)
        };
        let lines = reading.lines.iter().enumerate().filter(|(_, line)| line.segment.has_vector());
        let (line, odds) =
            lines.map(|(number, line)| (number, of_chunk + of_line(line))).max_by(|a, b| a.1.total_cmp(&b.1))?;
        (odds > LEAST_ODDS).then_some((line, odds))
    }
}
