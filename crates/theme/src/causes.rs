//! The core words a cause once, in English, and stores some. Here they are recognised and put into French.

use std::cmp::Reverse;
use std::sync::LazyLock;

const HOLE: &str = "{}";
/// What joins causes, in English and in French.
const JOINS: [(&str, &str); 4] =
    [("; also, ", "\u{a0}; de plus, "), (": ", "\u{a0}: "), ("; ", "\u{a0}; "), (", ", ", ")];
/// Past these, what is left stays in English. A cause may quote a user's text of any length.
const MOST_STEPS: usize = 24;
const LONGEST_CAUSE: usize = 4000;

/// The text around the holes, in each language.
struct Wording {
    english: Vec<&'static str>,
    french: Vec<String>,
}

/// The most specific first.
static WORDINGS: LazyLock<Vec<Wording>> = LazyLock::new(|| {
    let lines: Vec<&str> =
        include_str!("causes.fr.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    let unbroken = |text: &str| {
        text.replace(" :", "\u{a0}:").replace(" ;", "\u{a0};").replace("« ", "«\u{a0}").replace(" »", "\u{a0}»")
    };
    let wording = |[english, french]: &[&'static str; 2]| Wording {
        english: english.split(HOLE).collect(),
        french: french.split(HOLE).map(unbroken).collect(),
    };
    let mut wordings: Vec<Wording> = lines.as_chunks().0.iter().map(wording).collect();
    wordings.sort_by_key(|wording| Reverse(wording.english.concat().len()));
    wordings
});

impl Wording {
    /// What stands in its holes, if `cause` has this wording.
    fn holes<'a>(&self, cause: &'a str) -> Option<Vec<&'a str>> {
        let [first, middle @ .., last] = &self.english[..] else { return (self.english == [cause]).then(Vec::new) };
        let (mut rest, mut holes) = (cause.strip_prefix(first)?.strip_suffix(last)?, Vec::new());
        for words in middle {
            let (hole, after) = rest.split_once(words)?;
            holes.push(hole);
            rest = after;
        }
        holes.push(rest);
        Some(holes)
    }
}

fn recognise(cause: &str) -> Option<(&'static Wording, Vec<&str>)> {
    WORDINGS.iter().find_map(|wording| Some((wording, wording.holes(cause)?)))
}

/// What is not known, such as the system's own words, stays as it is.
pub fn in_french(cause: &str) -> String {
    if cause.len() > LONGEST_CAUSE { cause.into() } else { translate(cause, &mut { MOST_STEPS }) }
}

fn translate(cause: &str, steps: &mut usize) -> String {
    let Some(left) = steps.checked_sub(1) else { return cause.into() };
    *steps = left;
    if let Some((wording, holes)) = recognise(cause) {
        let holes = holes.into_iter().map(|hole| translate(hole, steps)).chain([String::new()]);
        return wording.french.iter().zip(holes).flat_map(|(words, hole)| [words.clone(), hole]).collect();
    }
    let cuts = JOINS.iter().flat_map(|(join, french)| {
        cause.match_indices(join).map(move |(at, _)| (&cause[..at], *french, &cause[at + join.len()..]))
    });
    let is_between_causes = |(first, _, rest): &(&str, &str, &str)| recognise(first).or(recognise(rest)).is_some();
    match cuts.take(MOST_STEPS).find(is_between_causes) {
        Some((first, join, rest)) => translate(first, steps) + join + &translate(rest, steps),
        None => cause.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_wording_is_recognised_and_keeps_what_varies() {
        for wording in WORDINGS.iter() {
            assert_eq!(wording.english.len(), wording.french.len(), "{:?}", wording.english);
            assert_eq!(in_french(&wording.english.join("Ω")), wording.french.join("Ω"));
        }
    }

    #[test]
    fn causes_are_translated_inside_and_after_one_another() {
        let cause =
            "a.pdf: the file is corrupt or not what its name says (it ends too early); restore it or export it again";
        assert!(
            in_french(cause).starts_with(
                "a.pdf\u{a0}: le fichier est corrompu ou n’est pas ce que dit son nom (il finit trop tôt)"
            )
        );
        assert_eq!(
            in_french("its pages are blank; also, it holds no text"),
            "ses pages sont blanches\u{a0}; de plus, il ne contient pas de texte"
        );
        assert_eq!(in_french("Input/output error: unknown"), "Input/output error: unknown");
    }
}
