//! Does a document say that another has replaced it?

use serde::{Deserialize, Serialize};
use text::markdown::{Link, Outline};
use text::name_key;

use super::opening::Opening;

/// As `name_key` gives them. They count at the start of a line or as a status: elsewhere they speak of something else.
const MARKS: &str = "superseded|replaced by|obsolete|outdated|out of date|no longer current|no longer valid|remplace par|\
                     remplacee par|perime|perimee|caduc|caduque|plus a jour|n est plus a jour";
/// What may stand before a mark.
const LEAD_INS: &str = "status statut etat warning attention caution important info note this page document version is was \
                        has been now ce cette est a ete";
/// And after one, besides its successor. In a title these would go on with its subject: `Obsolete in Python 3`.
const SEQUELS: &str = "since as on in see use do and please replaced depuis le en voir ne et remplace remplacee";
const NO_VALUES: [&str; 6] = ["", "false", "no", "none", "non", "null"];
const SUCCESSOR_KEYS: &str = "superseded by|replaced by|remplace par|remplacee par";
const PREDECESSOR_KEYS: &str = "supersedes|replaces|remplace";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Succession {
    pub is_superseded: bool,
    pub successor: Option<Link>,
    pub predecessor: Option<Link>,
}

/// Whether its first clause that says anything is a mark, unlike in `Outdated dependencies`.
fn starts_with_mark(line: &str) -> bool {
    let is_in = |list: &str, word: &str| list.split_ascii_whitespace().any(|own| own == word);
    let without_lead_ins = |clause: &str| -> String {
        name_key(clause)
            .split_whitespace()
            .skip_while(|word| is_in(LEAD_INS, word))
            .flat_map(|word| [word, " "])
            .collect()
    };
    let clauses = line.split(" - ").flat_map(|part| part.split(['.', ',', ':', ';', '!', '(', '[', ']', '—', '–']));
    let mut clauses = clauses.filter(|clause| clause.contains(char::is_alphanumeric)).map(without_lead_ins);
    let Some(clause) = clauses.find(|clause| !clause.is_empty()) else { return false };
    MARKS.split('|').any(|mark| {
        let Some(after) = clause.strip_prefix(mark).and_then(|after| after.strip_prefix(' ')) else { return false };
        let is_sequel = |word: &str| {
            let goes_on = is_in(SEQUELS, word) || word.starts_with(|c: char| c.is_ascii_digit());
            is_in("by par", word) || (goes_on && !line.starts_with('#'))
        };
        mark.ends_with(" by") || mark.ends_with(" par") || after.split_whitespace().next().is_none_or(is_sequel)
    })
}

fn first_link(text: &str) -> Option<Link> {
    Outline::read(text).links.into_iter().next().map(|(link, _)| link)
}

impl Succession {
    /// `None` when it says nothing of the kind.
    pub fn read(properties: &[(String, String)], opening: &Opening) -> Option<Self> {
        let named = |keys: &str| {
            let is_listed = |key: &str| key.starts_with(['r', 's']) && keys.split('|').any(|own| own == name_key(key));
            let (_, value) = properties
                .iter()
                .find(|(key, value)| is_listed(key) && !NO_VALUES.contains(&name_key(value).as_str()))?;
            first_link(value).or_else(|| Link::read(value, true))
        };
        let status = ["status", "statut", "état"].into_iter().filter_map(|key| opening.value(key));
        let statement: Vec<&str> = status.chain(opening.statements()).collect();
        let marked = statement.iter().position(|line| starts_with_mark(&line[..line.floor_char_boundary(80)]));
        // The link is on the marked line or just below.
        let linked = || statement[marked?..].iter().take(3).find_map(|line| first_link(line));
        let (successor, predecessor) = (named(SUCCESSOR_KEYS).or_else(linked), named(PREDECESSOR_KEYS));
        let is_superseded = marked.is_some() || successor.is_some();
        (is_superseded || predecessor.is_some()).then_some(Self { is_superseded, successor, predecessor })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_superseded(text: &str, properties: &[(&str, &str)]) -> bool {
        let properties = properties.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
        let opening = Opening::new(text, &properties);
        Succession::read(&properties, &opening).is_some_and(|succession| succession.is_superseded)
    }

    #[test]
    fn a_mark_counts_only_when_it_speaks_of_the_note() {
        for text in [
            "> [!warning] Obsolète",
            "> Obsolète - remplacé par [[b]]",
            "## Status\n\nSuperseded by [[b]]",
            "**Status:** superseded by ADR 7",
            "Cette page est périmée, voir [[b]]",
        ] {
            assert!(is_superseded(&format!("# Title\n\n{text}"), &[]), "{text}");
        }
        for text in [
            "# Outdated dependencies\n\nSee [[runbook]]",
            "# Obsolete in Python 3",
            "# Frigo\n\n- Périmé : yaourts, voir [[courses]]",
        ] {
            assert!(!is_superseded(text, &[]), "{text}");
        }
        assert!(is_superseded("", &[("superseded_by", "[[b]]")]));
        assert!(!is_superseded("", &[("superseded_by", "false")]));
    }
}
