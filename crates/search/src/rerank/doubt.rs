//! Do the notes hold an answer at all?

use crate::Doubt;
use crate::candidate::{Ranking, Style, Tier};
use crate::tuning::doubt::*;
use crate::understand::Question;

pub fn doubt(question: &Question, ranking: &Ranking) -> Option<Doubt> {
    let unmentioned = || ranking.unmentioned.iter().map(|number| &question.names[*number]);
    let leader = ranking.candidates.first();
    let is_sure = leader.is_some_and(|leader| {
        let lacks_a_name = unmentioned().any(|name| name.is_capitalised && name.is_unusual);
        leader.tier > Tier::Literal || (!lacks_a_name && is_close(question, ranking))
    });
    let names: Vec<String> = unmentioned().map(|name| name.text.clone()).collect();
    match (is_sure, names.is_empty(), leader) {
        (true, ..) | (false, true, None) => None,
        (false, true, Some(_)) => Some(Doubt::NothingClose),
        (false, false, _) => Some(Doubt::Unmentioned(names)),
    }
}

fn is_close(question: &Question, ranking: &Ranking) -> bool {
    if question.wants_notes_of_its_time() || ranking.candidates[0].tier == Tier::Literal {
        return true;
    }
    if ranking.style == Style::Lookup || ranking.subject.is_none() {
        return ranking.evidence.coverage() >= LEAST_COVERAGE || ranking.highest_affinity() >= CLOSE;
    }
    true
}
