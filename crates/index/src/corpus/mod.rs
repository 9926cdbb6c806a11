//! Which files exist, and which changed? Events are hints; the scan is the truth.

mod ignore;
mod known;
mod listing;
mod scan;
mod scopes;
mod spelling;
mod stamp;
mod watch;

use std::fs::{File, Metadata};
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use foundation::config::Settings;
use foundation::paths::DocPath;
use rustix::fs::{Mode, OFlags};

pub use self::ignore::{IGNORE_FILE, Ignoring, SET_ASIDE_PREFIX, is_clutter};
pub use self::known::KnownRoots;
pub use self::listing::Scan;
pub use self::scan::Scanner;
pub use self::scopes::Scopes;
pub use self::stamp::{FileId, Stamp};
pub use self::watch::Hint;

const READ_ONLY: OFlags = OFlags::NOFOLLOW.union(OFlags::NONBLOCK).union(OFlags::CLOEXEC);

/// A folder on disk, and the path under which it appears: empty for the main corpus, a name for a mount.
#[derive(Clone, Debug)]
pub struct Root {
    pub name: DocPath,
    pub dir: PathBuf,
}

#[derive(Clone, Debug)]
pub struct Corpus {
    main: Root,
    mounts: Vec<Root>,
}

impl Corpus {
    pub fn new(settings: &Settings) -> Self {
        let mount = |(name, dir): (&String, &PathBuf)| Root { name: DocPath::default().child(name), dir: dir.clone() };
        Self {
            main: Root { name: DocPath::default(), dir: settings.corpus() },
            mounts: settings.config.mounts.iter().map(mount).collect(),
        }
    }

    pub fn roots(&self) -> impl Iterator<Item = &Root> {
        std::iter::once(&self.main).chain(&self.mounts)
    }

    pub fn root_of(&self, path: &DocPath) -> &Root {
        self.mounts.iter().find(|root| path.components().next() == Some(root.name.as_str())).unwrap_or(&self.main)
    }

    fn inside<'a>(&self, path: &'a DocPath) -> (&Path, impl Iterator<Item = &'a str> + use<'a>) {
        let root = self.root_of(path);
        (&root.dir, path.components().skip(usize::from(!root.name.is_root())))
    }

    pub fn on_disk(&self, path: &DocPath) -> PathBuf {
        let (dir, parts) = self.inside(path);
        let mut place = dir.to_owned();
        place.extend(parts);
        place
    }

    /// Opens a folder one step at a time, so that no symbolic link below the root is followed, even in a race.
    pub fn open_folder(&self, folder: &DocPath, create: bool) -> io::Result<OwnedFd> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let (dir, parts) = self.inside(folder);
        let mut opened = rustix::fs::open(dir, flags, Mode::empty())?;
        for part in parts {
            if create && rustix::fs::statat(&opened, part, rustix::fs::AtFlags::SYMLINK_NOFOLLOW).is_err() {
                rustix::fs::mkdirat(&opened, part, Mode::from_raw_mode(0o777))?;
                foundation::private_file::sync(&opened)?;
            }
            opened = rustix::fs::openat(&opened, part, flags | OFlags::NOFOLLOW, Mode::empty())?;
        }
        Ok(opened)
    }

    pub fn open(&self, path: &DocPath) -> io::Result<(File, Metadata)> {
        #[cfg(target_os = "linux")]
        if let Ok(file) = self.open_in_one_step(path) {
            return regular(file);
        }
        open_in(&self.open_folder(&path.parent(), false)?, path.file_name())
    }

    /// It follows no link either. An old kernel or a service's sandbox may refuse the call.
    #[cfg(target_os = "linux")]
    fn open_in_one_step(&self, path: &DocPath) -> io::Result<OwnedFd> {
        use rustix::fs::ResolveFlags;
        let (dir, parts) = self.inside(path);
        let root = rustix::fs::open(dir, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
        let within = ResolveFlags::NO_SYMLINKS | ResolveFlags::BENEATH;
        Ok(rustix::fs::openat2(root, parts.collect::<PathBuf>(), READ_ONLY, Mode::empty(), within)?)
    }
}

/// Whether opening failed because nothing is at that path.
pub fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Opens a regular file for reading; never follows a link or waits on a pipe.
pub fn open_in(folder: &OwnedFd, name: &str) -> io::Result<(File, Metadata)> {
    regular(rustix::fs::openat(folder, name, READ_ONLY, Mode::empty())?)
}

fn regular(opened: OwnedFd) -> io::Result<(File, Metadata)> {
    let file = File::from(opened);
    let metadata = file.metadata()?;
    if metadata.is_file() { Ok((file, metadata)) } else { Err(io::Error::other("it is not a regular file")) }
}

/// Reads an opened file whole, or refuses one of more than `limit` bytes.
pub fn read_within(file: &File, metadata: &Metadata, limit: u64) -> io::Result<Vec<u8>> {
    use std::io::Read;
    check_size(metadata.len(), limit)?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(limit + 1).read_to_end(&mut bytes)?;
    check_size(bytes.len() as u64, limit)?;
    Ok(bytes)
}

pub fn check_size(size: u64, limit: u64) -> io::Result<()> {
    let message = || format!("it is larger than the limit of {} MiB; split it", limit >> 20);
    if size > limit { Err(io::Error::new(io::ErrorKind::FileTooLarge, message())) } else { Ok(()) }
}

/// Why something cannot be read, with the cure where there is one.
pub fn explain(error: &io::Error) -> String {
    match rustix::io::Errno::from_io_error(error) {
        Some(rustix::io::Errno::PERM) if cfg!(target_os = "macos") => {
            "macOS privacy settings block it; grant Full Disk Access to alexandria, or move it to the startup \
             disk, outside Documents, Desktop, Downloads and iCloud Drive"
                .into()
        }
        Some(rustix::io::Errno::DEADLK) => listing::EVICTED.into(),
        Some(rustix::io::Errno::ACCESS) => "permission denied; let the daemon's user read it".into(),
        Some(_) => format!("it cannot be read: {error}"),
        None => error.to_string(),
    }
}
