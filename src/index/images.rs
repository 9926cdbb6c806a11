//! The corpus's images. They are not indexed, but the reader shows those that the scan found and no others.

use std::collections::{BTreeMap, BTreeSet};

use super::Index;
use crate::corpus::Scopes;
use crate::paths::DocPath;
use crate::text::fold;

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

impl Index {
    pub fn has_image(&self, path: &DocPath) -> bool {
        self.shared.images.lock().paths.contains_key(path)
    }

    /// The images with this file name, in any case and whoever asks.
    pub fn images_named(&self, name: &str) -> Vec<DocPath> {
        let (name, images) = (fold(name), self.shared.images.lock());
        let from_name = images.by_name.range((name.clone(), DocPath::default())..);
        from_name.take_while(|(own, _)| *own == name).map(|(_, path)| path.clone()).collect()
    }
}
