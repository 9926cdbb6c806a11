//! Which passages answer, for this caller? `docs/search.md` explains the ranking.
//!
//! A search goes through six stages, each a function from one type to the next. `tuning` has their constants.

mod alongside;
mod answer;
mod best;
mod candidate;
mod diversify;
mod fuse;
mod present;
mod reading;
mod request;
mod rerank;
mod retrieve;
mod tuning;
mod understand;
mod words;

use anyhow::Result;
use foundation::access::Access;
use index::Index;

pub use self::answer::{Answer, Hit, Notice};
pub use self::request::{LONGEST_QUERY, MOST_RESULTS, Mode, Request};
use self::understand::Intent;

pub fn search(index: &Index, access: &Access, request: &Request) -> Result<Answer> {
    request.check()?;
    let mut view = index.view(access)?;
    view.set_budget((!request.exhaustive).then_some(tuning::BUDGET));
    let ranking = match understand::understand(&view, request)? {
        Intent::Nothing(notice) => return Ok(present::nothing(&view, notice)),
        Intent::List(entries) => retrieve::listing(entries),
        Intent::Find(question) => {
            let retrieved = retrieve::retrieve(&view, &question)?;
            let ranking = fuse::fuse(&question.query, request.mode, retrieved);
            let ranking = rerank::rerank(&question.query, request.mode, ranking);
            diversify::diversify(ranking)
        }
    };
    view.set_budget(None);
    present::present(&view, request, ranking)
}
