//! Takes files into the corpus. `Library::upload` is the whole of it, for any interface that has a body to read.

mod partial;
mod receiving;

use std::io::Read;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use foundation::access::{Access, Scope};
use foundation::conversations::is_conversation;
use foundation::paths::DocPath;
use foundation::refusal;
use foundation::upload::{Added, INBOX, Searchable, Upload, is_within_inbox};
use index::content_hash;

pub(crate) use self::receiving::have_same_bytes;
pub use self::receiving::{Received, Stored};
use crate::Library;
use crate::notes::writers::{self, Contribution};
use crate::notes::{check_length, fault_in_name, own_folder};

pub const UPLOADED: &str = "uploaded";
/// How long a file's conversion is waited for, to say whether it is searchable.
const PATIENCE: Duration = Duration::from_secs(5);
const POLL_PAUSE: Duration = Duration::from_millis(5);

fn inbox_of(folder: DocPath) -> DocPath {
    if is_within_inbox(&folder) { folder } else { folder.child(INBOX) }
}

/// Where a caller's files go when they name no folder.
pub fn inbox(access: &Access) -> Result<DocPath> {
    own_folder(access).map(inbox_of)
}

impl Library {
    /// `size` is what the sender announces, if anything. Nothing of `body` is read if the upload is refused beforehand.
    pub fn upload(&self, access: &Access, upload: &Upload, size: Option<u64>, body: impl Read) -> Result<Added> {
        let received = Received::new(self.index.corpus(), self.place_upload(access, upload)?, size, body)?;
        let note = received.note()?;
        // Otherwise it would pass for a note that the owner saved in the folder.
        let record_writer = |path: &DocPath| {
            let Some(bytes) = &note else { return Ok(()) };
            let contribution = self.notes().contribution(access, &[path], bytes, Contribution::Whole)?;
            self.state
                .write(|transaction| writers::record(transaction, access, path, content_hash(bytes), contribution))
        };
        self.report_upload(access, received.store(record_writer)?)
    }

    /// Where an upload goes, unless that name is taken. Fails if it may not go there.
    pub fn place_upload(&self, access: &Access, Upload { name, to }: &Upload) -> Result<DocPath> {
        access.require(Scope::Write)?;
        ensure!(!name.is_root(), refusal!(Invalid, "the file has no name"));
        let notes = self.notes();
        let mut folders: Vec<_> = access.own_parts_of(&DocPath::default()).into_iter().map(inbox_of).collect();
        let folder = match to {
            Some(folder) => folder.clone(),
            None => inbox(access).context("name a folder with --to")?,
        };
        let path = name.components().fold(folder, |path, name| path.child(name));
        folders.extend(notes.writable_folders(access));
        let check = |path: &DocPath| {
            let holds =
                |folder: &DocPath| path.parent().is_in_any(&[folder.clone(), self.index.corpus().spelling(folder)]);
            if !access.owns(path) || !folders.iter().any(holds) {
                let listed: Vec<String> = folders.iter().map(|folder| format!("{folder}/")).collect();
                bail!(refusal!(
                    Forbidden,
                    "{:?} is outside the folders that take files: {}",
                    path.as_str(),
                    listed.join(", ")
                ));
            }
            let cause =
                fault_in_name(path).or(is_conversation(path).then_some("its folder is for conversations alone"));
            cause.map_or(Ok(()), |cause| bail!(refusal!(Forbidden, "{:?} cannot be written: {cause}", path.as_str())))
        };
        check(&path)?;
        check_length(&path)?;
        let path = notes.as_on_disk(access, &path)?;
        check(&path)?;
        self.index.sync(vec![path.clone()])?;
        ensure!(
            !notes.is_unavailable(&path),
            refusal!(
                Unavailable,
                "the folder of {path} is unavailable, so nothing is written; try again once its volume is back"
            )
        );
        Ok(path)
    }

    /// Puts a stored file on the record, and says whether it is searchable.
    pub fn report_upload(&self, access: &Access, Stored { path, is_new }: Stored) -> Result<Added> {
        if is_new {
            self.activity.record(access, UPLOADED, path.as_str(), [&path]);
        }
        // The file is safe whatever becomes of the index.
        let (is_synced, begun) = (self.index.sync(vec![path.clone()]).is_ok(), Instant::now());
        let (searchable, reason) = loop {
            if let Some(known) = self.searchability(access, &path)? {
                break known;
            }
            if !is_synced || self.index.is_importing() || begun.elapsed() > PATIENCE {
                break (Searchable::Soon, Some("it is still being read".into()));
            }
            std::thread::sleep(POLL_PAUSE);
        };
        Ok(Added { path, is_new, searchable, reason })
    }

    /// `None` until the index has read the file.
    fn searchability(&self, access: &Access, path: &DocPath) -> Result<Option<(Searchable, Option<String>)>> {
        let view = self.index.view(access)?;
        let Some(entry) = view.at(path) else {
            return Ok(view.why_unread(path).map(|cause| (Searchable::No, Some(cause))));
        };
        let searchable = match (entry.standing.unread_scans, entry.word_count) {
            (1.., _) => Searchable::Soon,
            (0, 0) => Searchable::No,
            (0, _) => Searchable::Yes,
        };
        Ok(Some((searchable, view.problem_of(entry))))
    }
}
