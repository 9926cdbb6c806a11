//! Words too common to tell one passage from another. They are indexed, and dropped from queries.

use std::sync::LazyLock;

use foldhash::HashSet;

/// Each is a stop word in its own language, and no word in the other.
const ENGLISH: &str = "\
    the of and to in is are was were be been being am it its that this these those for with by from at into than \
    then so if not no do does did has have had will would can could should i you your we our my he she his her they \
    them their there what which who whom when where why how about such also any each some us";
const FRENCH: &str = "\
    le la les l un une des du de d et ou où à au aux en dans par pour sur avec est sont être etre était etait \
    étaient suis ont avoir avait que qu qui quoi quel quelle quels quelles quand combien pourquoi ce cet cette ces \
    cela ça il ils elle elles je j tu nous vous se sa ses ma mon mes votre vos notre nos leur leurs lui ne pas si \
    mais donc dont comme peut puis";

static ENGLISH_SET: LazyLock<HashSet<&str>> = LazyLock::new(|| ENGLISH.split(' ').collect());
static FRENCH_SET: LazyLock<HashSet<&str>> = LazyLock::new(|| FRENCH.split(' ').collect());

pub fn is_stop_word(term: &str) -> bool {
    ENGLISH_SET.contains(term) || FRENCH_SET.contains(term)
}

/// Which of a query's `terms` are stop words. `or`, `car` or `son` are stop words only among words of the right language.
pub(super) fn mark(terms: &[&str]) -> Vec<bool> {
    let english = terms.iter().filter(|term| ENGLISH_SET.contains(*term)).count();
    let french = terms.iter().filter(|term| FRENCH_SET.contains(*term)).count();
    let is_one = |term: &&str| match *term {
        "a" | "on" | "me" | "s" | "t" => true,
        "or" | "but" | "an" | "as" => english >= french,
        "car" | "son" | "ton" | "ai" | "été" | "comment" | "c" | "m" | "n" | "y" => french > english,
        _ => is_stop_word(term),
    };
    terms.iter().map(is_one).collect()
}
