//! Which passages answer, for this caller? `docs/search.md` explains the ranking.
//!
//! A search goes through six stages, each a function from one type to the next. `tuning` has their constants.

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
mod threads;
mod tuning;
mod understand;
mod words;

use anyhow::Result;
use foundation::access::Access;
use index::Index;
use index::documents::Documents;

pub use self::answer::{Answer, Doubt, Hit, Notice};
pub use self::request::{LONGEST_QUERY, MOST_RESULTS, Mode, Request, Sort};
use self::understand::Intent;

pub fn search(index: &Index, access: &Access, request: &Request) -> Result<Answer> {
    request.check()?;
    let mut documents = Documents::open(index, access)?;
    documents.view.set_budget((!request.exhaustive).then_some(tuning::BUDGET));
    let ranking = match understand::understand(&documents.view, request)? {
        Intent::Nothing(notice) => return Ok(present::nothing(&documents.view, notice)),
        Intent::List(chunks) => retrieve::listing(&documents.view, chunks),
        Intent::Find(question, within) => {
            let retrieved = retrieve::retrieve(&documents.view, &question, &within)?;
            // What follows reads a bounded number of chunks.
            documents.view.set_budget(None);
            let ranking = fuse::fuse(&question, retrieved);
            let ranking = rerank::rerank(&documents, &question, ranking)?;
            diversify::diversify(&question, ranking)
        }
    };
    present::present(&documents.view, request, ranking)
}
