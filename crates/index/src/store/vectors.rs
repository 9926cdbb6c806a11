//! `vectors.db` and its copy in memory. Vectors are keyed by their text's hash, so they outlive moves and rebuilds.

use std::path::Path;

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use models::Vector;
use rusqlite::{Connection, OptionalExtension};

use super::{Catalog, ChunkSet, ChunkTable, database};

/// How many times slower vectors are read here and there than in a row.
const SCATTERED_COST: usize = 8;

/// Where the vectors of one text lie: one for each window of a long chunk.
#[derive(Clone, Copy, Default)]
struct Span {
    hash: i64,
    start: u32,
    count: u32,
}

#[derive(Default)]
pub struct Vectors {
    all: Vec<Vector>,
    by_hash: HashMap<i64, Span>,
    /// By chunk id. It may lag behind the catalog, so each use checks the hash.
    by_chunk: Vec<Span>,
    /// The chunks as they were when all last had their vectors, so that only what changed since is looked at.
    complete: ChunkTable,
}

impl Vectors {
    pub fn load(connection: &Connection) -> Result<Self> {
        let mut vectors = Self::default();
        let mut statement = connection.prepare("SELECT hash, windows, data FROM vectors")?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let data = row.get_ref(2)?.as_blob().map_err(rusqlite::Error::from)?;
            let size = (data.len() / row.get::<_, usize>(1)?.max(1)).max(1);
            if let Some(windows) = data.chunks(size).map(Vector::from_bytes).collect::<Option<Vec<_>>>() {
                vectors.add(row.get(0)?, windows);
            }
        }
        vectors.all.shrink_to_fit();
        Ok(vectors)
    }

    pub fn add(&mut self, hash: i64, windows: Vec<Vector>) {
        self.by_hash.insert(hash, Span { hash, start: self.all.len() as u32, count: windows.len() as u32 });
        self.all.extend(windows);
    }

    pub fn text_count(&self) -> usize {
        self.by_hash.len()
    }

    /// Points a chunk at its text's vectors. False when there are none yet.
    pub fn link(&mut self, chunk: u32, hash: i64) -> bool {
        if hash != 0 && self.span(chunk, hash).is_none() {
            let Some(span) = self.by_hash.get(&hash) else { return false };
            self.by_chunk.resize(self.by_chunk.len().max(chunk as usize + 1), Span::default());
            self.by_chunk[chunk as usize] = *span;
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

    /// By chunk id, the cosine of its best window with `query`; NaN where it has no vector, or is not `within`.
    pub fn similarities(&self, catalog: &Catalog, query: &Vector, within: &ChunkSet) -> Vec<f32> {
        let chunks = &catalog.chunks;
        let windows = |chunk, hash| {
            self.span(chunk, hash).map_or(0..0, |span| span.start as usize..(span.start + span.count) as usize)
        };
        let mut by_chunk = vec![f32::NAN; chunks.id_limit()];
        if let Some(few) = within.few(catalog.chunk_count / SCATTERED_COST) {
            for chunk in few {
                let cosines =
                    self.all[windows(chunk, chunks.text_hash(chunk))].iter().map(|window| query.similarity(window));
                by_chunk[chunk as usize] = cosines.fold(f32::NAN, f32::max);
            }
            return by_chunk;
        }
        let mut cosines = Vec::new();
        models::similarities(query, &self.all, &mut cosines);
        chunks.text_hashes().filter(|(chunk, _)| within.contains(*chunk)).for_each(|(chunk, hash)| {
            by_chunk[chunk as usize] = cosines[windows(chunk, hash)].iter().copied().fold(f32::NAN, f32::max);
        });
        by_chunk
    }
}

/// Opens the file, afresh when it is damaged or holds another model's vectors.
pub fn open(file: &Path) -> Result<(Connection, Vectors)> {
    let attempt = || -> Result<Option<(Connection, Vectors)>> {
        let connection = database::connect_to_write(file)?;
        connection.execute_batch(
            "CREATE TABLE IF NOT EXISTS model (id TEXT NOT NULL) STRICT;
             CREATE TABLE IF NOT EXISTS vectors (hash INTEGER PRIMARY KEY, windows INTEGER NOT NULL, data BLOB NOT NULL) STRICT",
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

pub fn store(connection: &Connection, hash: i64, windows: &[Vector]) -> Result<()> {
    let data: Vec<u8> = windows.iter().flat_map(Vector::to_bytes).collect();
    connection.prepare_cached("REPLACE INTO vectors VALUES (?, ?, ?)")?.execute((hash, windows.len(), data))?;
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
