//! Which names might have been meant?

use super::fold;

const MOST_NAMES: usize = 3;
const MOST_EDITS: usize = 2;

/// The candidates that differ from `wanted` by case, accents or a slip, or that end with it. Nearest first.
pub fn near_names<'a>(wanted: &str, candidates: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let wanted = fold(wanted);
    let mut near = Vec::new();
    for candidate in candidates {
        let folded = fold(candidate);
        let edits = strsim::damerau_levenshtein(&wanted, &folded);
        if edits <= MOST_EDITS || folded.ends_with(&format!("/{wanted}")) {
            near.push((edits, candidate));
        }
    }
    near.sort_unstable();
    near.into_iter().take(MOST_NAMES).map(|(_, candidate)| candidate).collect()
}
