//! Which files are versions of one document? Only names tell: two contracts from one template are more alike than two
//! drafts of a proposal.

use foundation::paths::DocPath;
use serde::{Deserialize, Serialize};
use text::dates::first_date;
use text::name_key;

const DRAFT: [&str; 2] = ["draft", "brouillon"];
const FINAL: [&str; 8] = ["final", "finale", "def", "definitif", "definitive", "vf", "signed", "signe"];
const OLD: [&str; 7] = ["old", "ancien", "ancienne", "anciens", "archive", "archives", "versions"];
const NUMBERING: [&str; 3] = ["v", "version", "rev"];

/// Earlier versions sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Edition {
    Old,
    Draft,
    Numbered(u32, u32),
    Final(u32, u32),
}

/// What the versions of a document share, and which one this path is; `None` when its name does not say.
pub fn family_of(path: &DocPath) -> (i64, Option<Edition>) {
    let mut stem = path.stem().to_owned();
    let dated = name_key(&stem);
    if let Some(written) = first_date(&stem, None) {
        stem.replace_range(written.place, " ");
    }
    let key = name_key(&stem);
    let (mut words, mut name) = (key.split(' ').peekable(), Vec::new());
    let (mut edition, mut number) = (None, None);
    while let Some(word) = words.next() {
        let mut next_number = || words.next_if(|next| next.parse::<u8>().is_ok()).and_then(|next| next.parse().ok());
        let digits = NUMBERING
            .iter()
            .find_map(|mark| word.strip_prefix(mark).filter(|rest| rest.bytes().all(|byte| byte.is_ascii_digit())));
        if let Some(major) = digits.and_then(|digits| digits.parse().ok().or_else(&mut next_number)) {
            number = Some((major, next_number().unwrap_or(0)));
        } else if FINAL.contains(&word) {
            edition = Some(Edition::Final(0, 0));
        } else if DRAFT.contains(&word) {
            edition = Some(Edition::Draft);
        } else if OLD.contains(&word) && words.peek().is_none() {
            edition = Some(Edition::Old);
        } else if digits.is_none() {
            name.push(word);
        }
    }
    let edition = match (edition, number) {
        (Some(Edition::Final(..)), Some((major, minor))) => Some(Edition::Final(major, minor)),
        (_, Some((major, minor))) => Some(Edition::Numbered(major, minor)),
        (edition, None) => edition,
    };
    // Earlier versions are often put away in a folder just below.
    let mut folder = path.parent();
    if OLD.contains(&name_key(folder.file_name()).as_str()) && edition.is_some() {
        folder = folder.parent();
    }
    // A date tells versions apart only beside another mark: a week's meetings are no versions of each other.
    let name = if edition.is_some() { name.join(" ") } else { dated };
    (xxhash_rust::xxh3::xxh3_64(format!("{folder}/{name}").as_bytes()) as i64, edition)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(path: &str) -> (i64, Option<Edition>) {
        family_of(&path.parse().unwrap())
    }

    #[test]
    fn versions_share_a_family_and_sort_by_their_marks() {
        let names = [
            "a/Offre (old).md",
            "a/offre brouillon.md",
            "a/old/offre-v1.md",
            "a/2026-02-03 offre V1.2.docx",
            "a/offre version 10.md",
            "a/Offre_FINALE.pdf",
            "a/offre final v2.md",
        ];
        for pair in names.map(of).windows(2) {
            assert!(pair[0].0 == pair[1].0 && pair[0].1 < pair[1].1, "{pair:?}");
        }
        assert_eq!(of("a/offre.md"), (of(names[0]).0, None));
    }

    #[test]
    fn namesakes_and_series_are_no_versions() {
        let pairs = [
            ["a/contrat-v1.md", "b/contrat-v2.md"],
            ["contrat-acme-v1.md", "contrat-zeta-v2.md"],
            ["sprint 1.md", "sprint 2.md"],
            ["2026-01-05 point.md", "2026-01-12 point.md"],
        ];
        for [one, other] in pairs {
            assert_ne!(of(one).0, of(other).0, "{one}");
        }
    }
}
