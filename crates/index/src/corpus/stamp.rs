//! How a file is known to be unchanged, and known again after a rename.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::time::UNIX_EPOCH;

/// How often a file system's clock moves on. One whose times are whole hundredths of a second is taken to be coarse.
const FINE_TICK_MS: i64 = 5;
const COARSE_TICK_MS: i64 = 2000;
const HUNDREDTH_NS: i64 = 10_000_000;

/// What a file's metadata says of its content: equal stamps mean that it need not be read again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp(pub i64);

impl Stamp {
    /// Equals no file's stamp, so that the next scan reads the file.
    pub const UNSURE: Self = Self(0);

    /// The change time catches an edit that puts size and modification time back.
    pub fn of(file: &Metadata) -> Self {
        let facts =
            [file.size() as i64, file.ino() as i64, file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
        // An odd number is never `UNSURE`.
        Self(xxhash_rust::xxh3::xxh3_64(facts.map(i64::to_le_bytes).as_flattened()) as i64 | 1)
    }

    /// The stamp to keep for a file about to be read. One changed within its clock's tick may change again unseen.
    pub fn settled(file: &Metadata) -> Self {
        let tick_ms = if file.ctime_nsec() % HUNDREDTH_NS == 0 { COARSE_TICK_MS } else { FINE_TICK_MS };
        // The system stamps files, so this is its clock and not ours.
        let age_ms = jiff::Timestamp::now().as_millisecond() - (file.ctime() * 1000 + file.ctime_nsec() / 1_000_000);
        if age_ms.abs() < tick_ms { Self::UNSURE } else { Self::of(file) }
    }
}

/// What stays the same when a file is renamed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FileId(pub i64);

impl FileId {
    /// Inode numbers are reused, so a time goes with it: the file's birth, or its last change where none is kept.
    pub fn of(file: &Metadata) -> Self {
        let time = file.created().or(file.modified()).ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let nanoseconds = time.unwrap_or_default().as_nanos();
        Self(xxhash_rust::xxh3::xxh3_64_with_seed(&nanoseconds.to_le_bytes(), file.ino()) as i64)
    }
}
