//! The corpus's images. They are not indexed, but the reader shows those that the scan found and no others.

use std::collections::{BTreeMap, BTreeSet};

use foundation::paths::DocPath;
use text::fold;

use super::View;
use crate::corpus::Scopes;

#[derive(Default)]
pub struct Images {
    paths: BTreeMap<DocPath, ()>,
    /// With the folded file name first.
    by_name: BTreeSet<(String, DocPath)>,
}

impl Images {
    pub fn update(&mut self, scopes: &Scopes, is_gone: impl Fn(&DocPath) -> bool, found: Vec<DocPath>) {
        for (path, ()) in scopes.remove_from(&mut self.paths, is_gone) {
            self.by_name.remove(&(fold(path.file_name()), path));
        }
        for path in found {
            if self.paths.insert(path.clone(), ()).is_none() {
                self.by_name.insert((fold(path.file_name()), path));
            }
        }
    }
}

impl View<'_> {
    pub fn has_image(&self, path: &DocPath) -> bool {
        self.access.sees(path) && self.index.shared.images.lock().paths.contains_key(path)
    }

    /// The images with this file name, in any case.
    pub fn images_named(&self, name: &str) -> Vec<DocPath> {
        let (name, images) = (fold(name), self.index.shared.images.lock());
        let from_name = images.by_name.range((name.clone(), DocPath::default())..);
        let namesakes = from_name.take_while(|(own, _)| *own == name).map(|(_, path)| path);
        namesakes.filter(|path| self.access.sees(path)).cloned().collect()
    }
}
