//! A copy of `knowledge.db` that holds no trace of deleted rows. It is written beside the sync thread, which then adds
//! what has changed meanwhile and puts it in the original's place.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use foundation::paths::DocPath;
use foundation::{private_file, sqlite};
use rusqlite::Connection;

use super::writer::Batch;
use super::{Catalog, database};

const DRAFT: &str = "-draft";
const CLEAN: &str = "-clean";

pub struct CleanCopy {
    file: PathBuf,
    catalog: Arc<Catalog>,
}

/// After a crash or a failure.
pub fn remove_leftovers(original: &Path) -> Result<()> {
    [DRAFT, CLEAN].into_iter().try_for_each(|suffix| database::remove(&database::side_file(original, suffix)))
}

fn copy_rows(source: &Connection, target: &Path) -> Result<()> {
    private_file::touch(target)?;
    source.execute("VACUUM INTO ?", [target.to_str().context("the path is not valid UTF-8")?])?;
    Ok(())
}

impl CleanCopy {
    /// `source` is a connection to `original`, which it only reads.
    pub fn write(source: &Connection, original: &Path) -> Result<Self> {
        let [draft_file, file] = [DRAFT, CLEAN].map(|suffix| database::side_file(original, suffix));
        source.pragma_update(None, "synchronous", "OFF")?;
        copy_rows(source, &draft_file)?;
        // Deleted terms stay in FTS5's segments until these are merged, and then in the pages that this frees.
        let draft = database::connect(&draft_file)?;
        draft.execute_batch(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
             INSERT INTO chunks_fts (chunks_fts) VALUES ('optimize');
             PRAGMA synchronous = FULL",
        )?;
        copy_rows(&draft, &file)?;
        let catalog = Arc::new(Catalog::load(&draft)?);
        Ok(Self { file, catalog })
    }

    /// Makes it hold what `source` and its catalog `latest` hold now. Gives its file, closed, and its catalog.
    pub fn catch_up(self, source: &Connection, latest: &Catalog) -> Result<(PathBuf, Arc<Catalog>)> {
        let (mut connection, everything) = (database::connect_to_write(&self.file)?, DocPath::default());
        let mut batch = Batch::begin(&mut connection, self.catalog.clone())?;
        for entry in self.catalog.exactly_within(&everything).filter(|entry| latest.get(&entry.path).is_none()) {
            batch.remove(&entry.path);
        }
        for entry in latest.exactly_within(&everything).filter(|entry| self.catalog.get(&entry.path) != Some(entry)) {
            batch.copy(entry, source)?;
        }
        // A reader of the original must never match the catalog of the copy.
        batch.succeed(latest);
        let catalog = batch.commit(drop)?.context("the copy of the index was not committed")?;
        sqlite::empty_log(&connection)?;
        connection.close().map_err(|(_, error)| error)?;
        Ok((self.file, catalog))
    }
}
