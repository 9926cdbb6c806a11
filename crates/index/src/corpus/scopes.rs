use std::collections::{BTreeMap, BTreeSet};

use foundation::paths::DocPath;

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

    /// Those that lie within no other.
    pub fn outermost(&self) -> impl Iterator<Item = &DocPath> {
        self.0.iter().filter(|scope| scope.is_root() || !self.covers(&scope.parent()))
    }

    /// Takes out of `map` the entries that are in scope and `gone`.
    pub fn remove_from<V>(&self, map: &mut BTreeMap<DocPath, V>, gone: impl Fn(&DocPath) -> bool) -> Vec<(DocPath, V)> {
        let mut removed = Vec::new();
        for scope in self.outermost() {
            removed.extend(map.extract_if(scope..=scope, |path, _| gone(path)));
            removed.extend(map.extract_if(scope.descendants(), |path, _| gone(path)));
        }
        removed
    }
}
