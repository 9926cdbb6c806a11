//! Which passages answer, for this caller? `docs/search.md` explains the ranking.
//!
//! A search goes through six stages, each a function from one type to the next. `tuning` has their constants.

mod answer;
mod best;
mod candidate;
mod conversations;
mod diversify;
mod fuse;
mod present;
mod reading;
mod recall;
mod related;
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
use self::candidate::Ranking;
pub use self::recall::{Recalled, recall};
pub use self::related::related;
pub use self::request::{LONGEST_QUERY, MOST_BROWSED, MOST_RESULTS, Mode, Request, Sort};
use self::retrieve::Retrieved;
use self::understand::{Intent, Question};

pub fn search(index: &Index, access: &Access, request: &Request) -> Result<Answer> {
    request.check()?;
    let mut documents = Documents::open(index, access)?;
    documents.view.set_budget((!request.exhaustive).then_some(tuning::BUDGET));
    let ranking = match understand::understand(&documents.view, request)? {
        Intent::Nothing(notice) => return Ok(present::nothing(&documents.view, notice)),
        Intent::List(chunks) => retrieve::listing(&documents.view, chunks),
        Intent::Find(question, mut within) => {
            let of_conversations = conversations::retrieve_apart(&documents.view, &question, &mut within)?;
            let retrieved = retrieve::retrieve(&documents.view, &question, &within)?;
            // What follows reads a bounded number of chunks.
            documents.view.set_budget(None);
            let ranking = rank(&documents, &question, retrieved)?;
            let of_conversations = of_conversations.map(|found| rank(&documents, &question, found)).transpose()?;
            conversations::join(request, ranking, of_conversations)
        }
    };
    present::present(&documents.view, request, ranking)
}

fn rank(documents: &Documents, question: &Question, retrieved: Retrieved) -> Result<Ranking> {
    let ranking = fuse::fuse(question, retrieved);
    let ranking = rerank::rerank(documents, question, ranking)?;
    Ok(diversify::diversify(question, ranking))
}
