//! The files that are there and are not read. Nothing is skipped in silence.

use std::collections::BTreeMap;

use foundation::access::Access;
use foundation::paths::DocPath;
use text::fold;

use super::{Shared, View};
use crate::corpus::Scopes;
use crate::format::{Format, extension_of};

/// The files of a kind that is not read.
#[derive(Default)]
pub struct Unread(BTreeMap<DocPath, ()>);

impl Unread {
    pub fn update(&mut self, scopes: &Scopes, is_gone: impl Fn(&DocPath) -> bool, found: Vec<DocPath>) {
        scopes.remove_from(&mut self.0, is_gone);
        self.0.extend(found.into_iter().map(|path| (path, ())));
    }

    pub fn counts(&self, access: &Access) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        for path in self.0.keys().filter(|path| access.sees(path)) {
            let extension = path.extension();
            *counts.entry(if extension.is_empty() { "(none)".into() } else { format!(".{extension}") }).or_default() +=
                1;
        }
        counts
    }
}

fn is_picture(path: &DocPath) -> bool {
    convert::Format::of(&extension_of(path)) == Some(convert::Format::Picture)
}

impl Shared {
    pub(super) fn is_read(&self, path: &DocPath) -> bool {
        match Format::of(path) {
            _ if is_picture(path) => self.ocr.reads_pictures_at(path),
            Some(Format::Image) | None => false,
            Some(_) => true,
        }
    }
}

fn cause(path: &DocPath) -> String {
    match path.extension().as_str() {
        _ if is_picture(path) => {
            "pictures are read by OCR only in inbox/ and in the `folders` under `[ocr]` in the config".into()
        }
        "heic" | "heif" | "avif" => "OCR cannot open this kind of picture; export it as JPEG".into(),
        "" => "a file with no extension is not a kind that is read".into(),
        extension => format!(".{extension} is not a kind of file that is read"),
    }
}

impl View<'_> {
    /// Why the file at `path` is not in the index, if the scan found one there.
    pub fn why_unread(&self, path: &DocPath) -> Option<String> {
        let shared = Some(&self.index.shared).filter(|_| self.access.sees(path))?;
        let is_of_another_kind = shared.unread.lock().0.contains_key(path);
        if is_of_another_kind { Some(cause(path)) } else { shared.report.lock().problems.get(path).cloned() }
    }

    /// The first file that is not read and whose path ends with `name`, in any case, with why.
    pub fn unread_named(&self, name: &str) -> Option<(DocPath, String)> {
        let (shared, wanted) =
            (&self.index.shared, format!("/{}", fold(name.trim_start_matches("./").trim_start_matches('/'))));
        let is_meant =
            |path: &&DocPath| self.access.sees(path) && format!("/{}", fold(path.as_str())).ends_with(&wanted);
        let troubled = shared.report.lock().problems.keys().find(is_meant).cloned();
        let path = troubled.or_else(|| shared.unread.lock().0.keys().find(is_meant).cloned())?;
        self.why_unread(&path).map(|cause| (path, cause))
    }
}
