//! What a caller asks.

use anyhow::{Result, ensure};
use foundation::refusal;
use index::documents::Filter;
use serde::{Deserialize, Serialize};

pub const LONGEST_QUERY: usize = 2000;
pub const MOST_RESULTS: usize = 50;
pub const MOST_BROWSED: usize = 1000;
const USUAL_RESULTS: usize = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Auto,
    Keyword,
    Semantic,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Sort {
    #[default]
    Relevance,
    Newest,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Request {
    pub query: String,
    /// `None` asks for as few passages as answer.
    pub limit: Option<usize>,
    pub sort: Sort,
    pub mode: Mode,
    pub filter: Filter,
    /// The person is still typing, so the reranker is spared.
    pub is_tentative: bool,
    /// A person goes through the results: `limit` may reach `MOST_BROWSED`, and the answer has its `matching`.
    #[serde(skip)]
    pub is_browsed: bool,
    /// Scores every match in full and judges it on proximity, to measure what the shortcuts change.
    #[serde(skip)]
    pub exhaustive: bool,
}

impl Request {
    pub fn new(query: &str, filter: Filter) -> Self {
        Self { query: query.into(), filter, ..Self::default() }
    }

    pub(crate) fn most_results(&self) -> usize {
        self.limit.unwrap_or(USUAL_RESULTS)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let typed = self.query.trim();
        ensure!(
            typed.chars().nth(LONGEST_QUERY).is_none(),
            refusal!(Invalid, "the query is over {LONGEST_QUERY} characters; send its key words or one question")
        );
        let most = if self.is_browsed { MOST_BROWSED } else { MOST_RESULTS };
        ensure!((1..=most).contains(&self.most_results()), refusal!(Invalid, "limit must be from 1 to {most}"));
        ensure!(
            !typed.is_empty() || !self.filter.is_empty() || self.sort == Sort::Newest,
            refusal!(
                Invalid,
                "the query is empty; send words or a question, or a filter (folder, tag, modified_after) to list the newest notes"
            )
        );
        Ok(())
    }
}
