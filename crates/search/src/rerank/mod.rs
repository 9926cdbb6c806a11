//! Fourth stage: reads the best candidates, and asks which one answers, and which holds today.
//!
//! Each step takes the candidates best first, and changes their scores.

mod doubt;
mod judge;
mod lines;
mod outsiders;
mod quotes;
mod updates;
mod versions;

use anyhow::Result;
use index::documents::Documents;

pub use self::lines::read;
use crate::Notice;
use crate::candidate::{Ranking, Style};
use crate::understand::Question;

pub fn rerank(documents: &Documents, question: &Question, mut ranking: Ranking) -> Result<Ranking> {
    let view = &documents.view;
    quotes::drop_repeated(view, &mut ranking)?;
    ranking.sort();
    if ranking.style == Style::Question {
        lines::find_answering_lines(view, question, &mut ranking)?;
        ranking.sort();
        judge::judge(view, question, &mut ranking);
        ranking.sort();
    }
    let doubt = doubt::doubt(question, &ranking);
    ranking.answer.notices.extend(doubt.map(Notice::Weak));
    updates::bring_forward(view, question, &mut ranking)?;
    ranking.sort();
    versions::yield_to_successors(documents, question, &mut ranking)?;
    ranking.sort();
    outsiders::keep_behind(&mut ranking.candidates);
    ranking.sort();
    Ok(ranking)
}
