//! Which names might have been meant?

use super::fold;

const MOST_NAMES: usize = 5;
const LEAST_LIKENESS: f64 = 0.6;

/// From 0 to 1, for a `wanted` that is folded already. A name that holds it comes near however long it is.
pub fn likeness(wanted: &str, name: &str) -> f64 {
    let name = fold(name);
    let (shorter, longer) = (name.len().min(wanted.len()), name.len().max(wanted.len()));
    if wanted.len() >= 3 && name.contains(wanted) {
        0.7 + 0.3 * shorter as f64 / longer as f64
    } else if shorter * 3 >= longer * 2 {
        strsim::normalized_damerau_levenshtein(&name, wanted)
    } else {
        0.0
    }
}

/// The few that are alike enough, nearest first.
pub fn nearest<'a>(scored: impl Iterator<Item = (f64, &'a str)>) -> Vec<&'a str> {
    let mut near: Vec<_> = scored.filter(|(likeness, _)| *likeness >= LEAST_LIKENESS).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    near.dedup();
    near.into_iter().take(MOST_NAMES).map(|(_, name)| name).collect()
}

/// The paths, or tags, whose last part is like that of `wanted`.
pub fn near_names<'a>(wanted: &str, candidates: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let last_part = |path: &'_ str| path.rsplit('/').next().unwrap_or(path).to_owned();
    let wanted = fold(&last_part(wanted));
    nearest(candidates.map(|candidate| (likeness(&wanted, &last_part(candidate)), candidate)))
}
