//! `vectors.db` and its copy in memory. Vectors are keyed by their text's hash, so they outlive moves and rebuilds.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use models::{DIMENSIONS, SmallProbe, SmallVector, Vector};
use rusqlite::{Connection, OptionalExtension};

use super::{Catalog, ChunkSet, ChunkTable, database};

/// How many times slower vectors are read here and there than in a row.
const SCATTERED_COST: usize = 8;

/// The vectors of one text.
pub struct Embedded {
    /// One for each window of a long chunk.
    pub windows: Vec<Vector>,
    /// One for each segment that has a vector; none when there is only one.
    pub segments: Vec<SmallVector>,
}

/// Where they lie in memory.
#[derive(Clone, Default)]
struct Span {
    hash: i64,
    windows: Range<u32>,
    segments: Range<u32>,
}

fn indices(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

/// Appends `more`, and tells where.
fn append<T>(all: &mut Vec<T>, more: Vec<T>) -> Range<u32> {
    let start = all.len() as u32;
    all.extend(more);
    start..all.len() as u32
}

fn highest(cosines: &[f32]) -> f32 {
    cosines.iter().copied().fold(f32::NAN, f32::max)
}

#[derive(Default)]
pub struct Vectors {
    windows: Vec<Vector>,
    segments: Vec<SmallVector>,
    by_hash: HashMap<i64, Span>,
    /// By chunk id. It may lag behind the catalog, so each use checks the hash.
    by_chunk: Vec<Span>,
    /// The chunks as they were when all last had their vectors, so that only what changed since is looked at.
    complete: ChunkTable,
}

impl Vectors {
    pub fn load(connection: &Connection) -> Result<Self> {
        let mut vectors = Self::default();
        let mut statement = connection.prepare("SELECT hash, windows, segments FROM vectors")?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let blob = |column| Ok::<_, rusqlite::Error>(row.get_ref(column)?.as_blob()?);
            let segments = blob(2)?.as_chunks().0.iter().map(SmallVector::from_bytes).collect();
            if let Some(windows) = blob(1)?.chunks(DIMENSIONS).map(Vector::from_bytes).collect() {
                vectors.add(row.get(0)?, Embedded { windows, segments });
            }
        }
        vectors.windows.shrink_to_fit();
        vectors.segments.shrink_to_fit();
        Ok(vectors)
    }

    pub fn add(&mut self, hash: i64, embedded: Embedded) {
        let (windows, segments) =
            (append(&mut self.windows, embedded.windows), append(&mut self.segments, embedded.segments));
        self.by_hash.insert(hash, Span { hash, windows, segments });
    }

    pub fn text_count(&self) -> usize {
        self.by_hash.len()
    }

    /// Points a chunk at its text's vectors. False when there are none yet.
    pub fn link(&mut self, chunk: u32, hash: i64) -> bool {
        if hash != 0 && self.span(chunk, hash).is_none() {
            let Some(span) = self.by_hash.get(&hash) else { return false };
            self.by_chunk.resize(self.by_chunk.len().max(chunk as usize + 1), Span::default());
            self.by_chunk[chunk as usize] = span.clone();
        }
        true
    }

    fn span(&self, chunk: u32, hash: i64) -> Option<&Span> {
        self.by_chunk.get(chunk as usize).filter(|span| span.hash == hash && hash != 0)
    }

    /// The chunks that are not pointed at their vectors, each with its text's hash.
    pub fn unlinked<'a>(&'a self, chunks: &'a ChunkTable) -> impl Iterator<Item = (u32, i64)> + 'a {
        chunks
            .text_hashes_since(&self.complete)
            .filter(|(chunk, hash)| *hash != 0 && self.span(*chunk, *hash).is_none())
    }

    /// Points every chunk at its vectors, and returns those that have none yet.
    pub fn link_all(&mut self, chunks: &ChunkTable) -> Vec<(u32, i64)> {
        let mut missing: Vec<_> = self.unlinked(chunks).collect();
        missing.retain(|(chunk, hash)| !self.link(*chunk, *hash));
        if missing.is_empty() {
            self.complete = chunks.clone();
        }
        missing
    }

    /// By chunk id, the cosine of its best window with `probe`; NaN where it has no vector, or is not `within`.
    pub fn by_window(&self, catalog: &Catalog, probe: &Vector, within: &ChunkSet) -> Vec<f32> {
        let compare = |part: Range<usize>, cosines: &mut _| models::similarities(probe, &self.windows[part], cosines);
        self.best_by_chunk(catalog, within, self.windows.len(), |span| &span.windows, compare)
    }

    /// The same for its best segment.
    pub fn by_segment(&self, catalog: &Catalog, probe: &SmallProbe, within: &ChunkSet) -> Vec<f32> {
        let compare = |part: Range<usize>, cosines: &mut _| probe.similarities(&self.segments[part], cosines);
        self.best_by_chunk(catalog, within, self.segments.len(), |span| &span.segments, compare)
    }

    /// `compare` gives the cosines of some of `count` vectors, and `own` says which are a text's.
    fn best_by_chunk(
        &self,
        catalog: &Catalog,
        within: &ChunkSet,
        count: usize,
        own: impl Fn(&Span) -> &Range<u32>,
        compare: impl Fn(Range<usize>, &mut Vec<f32>),
    ) -> Vec<f32> {
        let chunks = &catalog.chunks;
        let part = |chunk, hash| self.span(chunk, hash).map_or(0..0, |span| indices(own(span)));
        let (mut by_chunk, mut cosines) = (vec![f32::NAN; chunks.id_limit()], Vec::new());
        if let Some(few) = within.few(catalog.chunk_count / SCATTERED_COST) {
            for chunk in few {
                compare(part(chunk, chunks.text_hash(chunk)), &mut cosines);
                by_chunk[chunk as usize] = highest(&cosines);
            }
            return by_chunk;
        }
        compare(0..count, &mut cosines);
        chunks.text_hashes().filter(|(chunk, _)| within.contains(*chunk)).for_each(|(chunk, hash)| {
            by_chunk[chunk as usize] = highest(&cosines[part(chunk, hash)]);
        });
        by_chunk
    }

    /// Of a chunk's segments, or of its one window when it has no others.
    pub fn of_segments(&self, catalog: &Catalog, chunk: u32) -> Vec<SmallVector> {
        match self.span(chunk, catalog.chunks.text_hash(chunk)) {
            Some(span) if span.segments.is_empty() => {
                self.windows[indices(&span.windows)].iter().take(1).map(SmallVector::new).collect()
            }
            Some(span) => self.segments[indices(&span.segments)].to_vec(),
            None => Vec::new(),
        }
    }
}

/// Opens the file, afresh when it is damaged or holds another model's vectors.
pub fn open(file: &Path) -> Result<(Connection, Vectors)> {
    let attempt = || -> Result<Option<(Connection, Vectors)>> {
        let connection = database::connect_to_write(file)?;
        connection.execute_batch(
            "CREATE TABLE IF NOT EXISTS model (id TEXT NOT NULL) STRICT;
             CREATE TABLE IF NOT EXISTS vectors (hash INTEGER PRIMARY KEY, windows BLOB NOT NULL, segments BLOB NOT NULL) STRICT",
        )?;
        match connection.query_row("SELECT id FROM model", [], |row| row.get::<_, String>(0)).optional()? {
            None => drop(connection.execute("INSERT INTO model VALUES (?)", [models::MODEL_ID])?),
            Some(model) if model != models::MODEL_ID => return Ok(None),
            Some(_) => {}
        }
        let vectors = Vectors::load(&connection)?;
        Ok(Some((connection, vectors)))
    };
    match attempt() {
        Ok(Some(opened)) => return Ok(opened),
        Err(error) if !database::is_damage(&error) => return Err(error),
        _ => database::remove(file)?,
    }
    attempt()?.ok_or_else(|| anyhow::anyhow!("cannot create {}", file.display()))
}

pub fn store(connection: &Connection, hash: i64, embedded: &Embedded) -> Result<()> {
    let windows: Vec<u8> = embedded.windows.iter().flat_map(Vector::to_bytes).collect();
    let segments: Vec<u8> = embedded.segments.iter().flat_map(SmallVector::to_bytes).collect();
    connection.prepare_cached("REPLACE INTO vectors VALUES (?, ?, ?)")?.execute((hash, windows, segments))?;
    Ok(())
}

/// Deletes the vectors that no chunk uses, and returns the rest.
pub fn prune(connection: &mut Connection, catalog: &Catalog) -> Result<Vectors> {
    let used: HashSet<i64> = catalog.chunks.text_hashes().map(|(_, hash)| hash).collect();
    let transaction = connection.transaction()?;
    let stored = transaction
        .prepare("SELECT hash FROM vectors")?
        .query_map([], |row| row.get(0))?
        .collect::<Result<Vec<i64>, _>>()?;
    for hash in stored.into_iter().filter(|hash| !used.contains(hash)) {
        transaction.prepare_cached("DELETE FROM vectors WHERE hash = ?")?.execute([hash])?;
    }
    transaction.commit()?;
    let mut vectors = Vectors::load(connection)?;
    vectors.link_all(&catalog.chunks);
    Ok(vectors)
}
