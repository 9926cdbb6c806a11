//! What the pages share.

use std::sync::Arc;

use anyhow::Result;
use library::Library;

use super::forms::Replies;
use super::search::RecordedSearches;
use super::traffic::Traffic;
use crate::lanes::Lane;

pub struct Site {
    pub library: Arc<Library>,
    pub traffic: Arc<Traffic>,
    pub replies: Replies,
    pub searches: RecordedSearches,
}

impl Site {
    pub fn new(library: Arc<Library>, traffic: Arc<Traffic>) -> Self {
        Self { library, traffic, replies: Replies::default(), searches: RecordedSearches::default() }
    }

    pub async fn run<T: Send + 'static>(
        &self,
        lane: Lane,
        work: impl FnOnce(&Library) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let library = self.library.clone();
        lane.run(move || work(&library)).await?
    }
}
