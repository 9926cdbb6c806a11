//! Vectors for a corpus that would take hours to embed. They cost a search what real ones do, and mean nothing.

use std::path::Path;

use rusqlite::Connection;

use super::harness::{Home, files_below};

const SAMPLED_FILES: usize = 60;
/// Of `documents.chunks`: each ends with the hash of its text.
const RECORD_BYTES: usize = 12;

/// Gives each chunk of a stopped daemon's index the vectors of one from a sample of `source`, a little disturbed. It
/// leaves a corpus that is no larger than the sample to the daemon.
pub fn make_up(home: &Home, source: &Path) {
    let mut files = files_below(source);
    if files.len() <= SAMPLED_FILES {
        return;
    }
    files.sort();
    let (sample, mut random) = (Home::new(), fastrand::Rng::with_seed(1));
    for (number, file) in random.choose_multiple(files, SAMPLED_FILES).iter().enumerate() {
        sample.write(&format!("{number}/{}", file.file_name().unwrap().display()), std::fs::read(file).unwrap());
    }
    sample.serve_with_models().stop();
    let file = home.data.join("vectors.db");
    Connection::open(sample.data.join("vectors.db")).unwrap().execute("VACUUM INTO ?", [file.to_str()]).unwrap();

    let mut vectors = Connection::open(file).unwrap();
    let transaction = vectors.transaction().unwrap();
    let mut select = transaction.prepare("SELECT windows, segments FROM vectors").unwrap();
    let real: Vec<(Vec<u8>, Vec<u8>)> = select.query_map([], |row| row.try_into()).unwrap().flatten().collect();
    let mut insert = transaction.prepare("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)").unwrap();
    let hashes = text_hashes(home);
    println!("vectors are made up for {} different chunks", hashes.len());
    for hash in hashes {
        let (windows, segments) = random.choice(&real).unwrap();
        let disturbed = |code: &u8| code.cast_signed().saturating_add(random.i8(-8..=8)).cast_unsigned();
        insert.execute((hash, windows.iter().map(disturbed).collect::<Vec<_>>(), segments)).unwrap();
    }
    drop((select, insert));
    transaction.commit().unwrap();
}

/// In the order of `vectors.db`, which makes writing it quick.
fn text_hashes(home: &Home) -> Vec<i64> {
    let index = index::connect(&home.data.join("knowledge.db")).unwrap();
    let mut select = index.prepare("SELECT chunks FROM documents").unwrap();
    let records: Vec<u8> = select.query_map([], |row| row.get::<_, Vec<u8>>(0)).unwrap().flatten().flatten().collect();
    let hash = |record: &[u8]| i64::from_le_bytes(*record.last_chunk().unwrap());
    let mut hashes: Vec<i64> = records.chunks(RECORD_BYTES).map(hash).collect();
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}
