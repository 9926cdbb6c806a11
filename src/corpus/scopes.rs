use std::collections::{BTreeMap, BTreeSet};

use crate::paths::DocPath;

/// Files, and folders with all that they hold.
#[derive(Debug, Default)]
pub struct Scopes(pub BTreeSet<DocPath>);

impl Scopes {
    pub fn everything() -> Self {
        Self([DocPath::default()].into())
    }

    pub fn covers(&self, path: &DocPath) -> bool {
        let path = path.as_str();
        self.0.contains("")
            || self.0.contains(path)
            || path.match_indices('/').any(|(at, _)| self.0.contains(&path[..at]))
    }

    pub(super) fn lead_through(&self, folder: &DocPath) -> bool {
        self.0.range(folder.descendants()).next().is_some()
    }

    /// The keys of `map` that are in scope, each once.
    pub fn keys_in<'a, V>(&'a self, map: &'a BTreeMap<DocPath, V>) -> impl Iterator<Item = &'a DocPath> {
        let outermost = self.0.iter().filter(|scope| scope.is_root() || !self.covers(&scope.parent()));
        outermost
            .flat_map(|scope| map.get_key_value(scope).into_iter().chain(map.range(scope.descendants())))
            .map(|(path, _)| path)
    }
}
