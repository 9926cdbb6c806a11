//! A model that is downloaded and loaded in the background, and again after it fails.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use foundation::health::SemanticState;
use models::{PinnedModel, Source};
use parking_lot::{Condvar, Mutex};

/// After a failure.
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(600);
const MB: u64 = 1_000_000;

pub struct ModelSlot<M> {
    /// What status and logs call it.
    name: &'static str,
    pinned: PinnedModel,
    /// `None` when it is switched off.
    source: Option<Source>,
    /// Or why there is none.
    model: Mutex<Result<Arc<M>, String>>,
    on_loss: Condvar,
    /// With the progress of a download, or the cause of a failure.
    state: Mutex<(SemanticState, Option<String>)>,
}

impl<M> ModelSlot<M> {
    pub fn new(name: &'static str, pinned: PinnedModel, source: Option<Source>) -> Self {
        let (model, state) =
            (Mutex::new(Err(format!("the {name} is not loaded"))), Mutex::new((SemanticState::Off, None)));
        Self { name, pinned, source, model, on_loss: Condvar::new(), state }
    }

    pub fn is_wanted(&self) -> bool {
        self.source.is_some()
    }

    pub fn state(&self) -> (SemanticState, Option<String>) {
        self.state.lock().clone()
    }

    pub fn set_state(&self, state: SemanticState) {
        *self.state.lock() = (state, None);
    }

    pub fn get(&self) -> Result<Arc<M>> {
        self.model.lock().clone().map_err(anyhow::Error::msg)
    }

    pub fn is_loaded(&self) -> bool {
        self.model.lock().is_ok()
    }

    /// A model reads its file as it works. When that fails, it is put aside, to be loaded again.
    pub fn with<T>(&self, work: impl FnOnce(&M) -> Result<T>) -> Result<T> {
        work(&*self.get()?).inspect_err(|error| {
            if error.chain().any(|cause| cause.is::<std::io::Error>()) {
                *self.model.lock() = Err(format!("{error:#}"));
                self.on_loss.notify_all();
            }
        })
    }

    /// The folder of its files, which are downloaded if need be.
    pub fn fetch(&self) -> Result<std::path::PathBuf> {
        let progress = |done: u64, total: u64| {
            let notice = format!("downloading the {}: {} of {} MB", self.name, done / MB, total / MB);
            *self.state.lock() = (SemanticState::Loading, Some(notice));
        };
        models::fetch(&self.pinned, self.source.as_ref().unwrap_or(&Source::Hub), &progress)
    }

    pub fn put(&self, model: M) {
        *self.model.lock() = Ok(Arc::new(model));
    }

    /// Returns only once the model is put aside, with the cause.
    pub fn wait_for_loss(&self) -> Result<()> {
        self.on_loss.wait_while(&mut self.model.lock(), |model| model.is_ok());
        self.get().map(drop)
    }

    /// Runs `work` until it ends well, with ever longer pauses.
    pub fn keep_trying(&self, work: impl Fn() -> Result<()>) {
        let mut pause = FIRST_PAUSE;
        loop {
            let begun = Instant::now();
            let Err(error) = work() else { return };
            if begun.elapsed() > LONGEST_PAUSE {
                pause = FIRST_PAUSE;
            }
            let cause = format!("{error:#}");
            tracing::warn!(
                cause,
                retry_in_s = pause.as_secs(),
                "the {} for search by meaning is unavailable",
                self.name
            );
            *self.state.lock() = (SemanticState::Unavailable, Some(cause));
            std::thread::sleep(pause);
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }
}
