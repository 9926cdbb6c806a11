//! An event carries a name as someone typed it, which on a Mac may not be how the index has it.

use foldhash::{HashMap, HashSet};
use foundation::paths::DocPath;
use text::fold;

use super::Catalog;
use crate::corpus::Scopes;

/// Adds each indexed path that differs only by case or accents from a hint that names nothing indexed. One that is
/// really another file costs a look.
pub(super) fn add_indexed_spellings(hints: &mut Scopes, catalog: &Catalog) {
    let mut unknown = HashMap::<DocPath, HashSet<String>>::default();
    for hint in hints.outermost().filter(|hint| !hint.is_root() && catalog.exactly_within(hint).next().is_none()) {
        // The system gives the folders above it as they are on the disk.
        unknown.entry(hint.parent()).or_default().insert(fold(hint.file_name()));
    }
    for (folder, names) in unknown {
        hints.0.extend(catalog.children(&folder).into_iter().filter(|child| names.contains(&fold(child.file_name()))));
    }
}
