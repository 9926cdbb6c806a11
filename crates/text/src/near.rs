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
    } else if shorter * 3 >= longer * 2 && share_in_common(wanted, &name) >= LEAST_LIKENESS {
        strsim::normalized_damerau_levenshtein(&name, wanted)
    } else {
        0.0
    }
}

/// Of the longer one's characters, in any order. It is never below their likeness by edits, and far cheaper.
fn share_in_common(one: &str, other: &str) -> f64 {
    let mut unpaired = [0u32; 128];
    let slot = |c: char| c as usize % 128;
    one.chars().for_each(|c| unpaired[slot(c)] += 1);
    let mut pairs = 0;
    for c in other.chars() {
        if unpaired[slot(c)] > 0 {
            unpaired[slot(c)] -= 1;
            pairs += 1;
        }
    }
    f64::from(pairs) / one.chars().count().max(other.chars().count()).max(1) as f64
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn for_any_two_names_the_cheap_bound_is_not_below_their_likeness() {
        property::for_strings(&["a", "b", "c", "i", "é", "東", "/"], 5000, |names| {
            if let Some((one, other)) = names.split_once('/').filter(|(one, _)| !one.is_empty()) {
                assert!(share_in_common(one, other) + 1e-9 >= strsim::normalized_damerau_levenshtein(one, other));
            }
        });
    }
}
