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
const SUCCESSOR_KEYS: &str = "superseded by|replaced by|remplace par|remplacee par";
const PREDECESSOR_KEYS: &str = "supersedes|replaces|remplace";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Succession {
    pub is_superseded: bool,
    pub successor: Option<Link>,
    pub predecessor: Option<Link>,
}

fn starts_with_mark(line: &str) -> bool {
    let key = name_key(line);
    let words = key.split(' ').skip_while(|word| LEAD_INS.split(' ').any(|lead_in| lead_in == *word));
    let rest: String = words.flat_map(|word| [word, " "]).collect();
    MARKS.split('|').any(|mark| rest.strip_prefix(mark).is_some_and(|after| after.starts_with(' ')))
}

fn first_link(text: &str) -> Option<Link> {
    Outline::read(text).links.into_iter().next().map(|(link, _)| link)
}

impl Succession {
    /// `None` when it says nothing of the kind.
    pub fn read(properties: &[(String, String)], opening: &Opening) -> Option<Self> {
        let named = |keys: &str| {
            let is_listed = |key: &str| key.starts_with(['r', 's']) && keys.split('|').any(|own| own == name_key(key));
            let (_, value) = properties.iter().find(|(key, value)| is_listed(key) && !value.is_empty())?;
            first_link(value).or_else(|| Link::read(value, true))
        };
        let status = ["status", "statut", "état"].into_iter().filter_map(|key| opening.value(key));
        let statement: Vec<&str> = status.chain(opening.lines.iter().copied()).collect();
        let marked = statement.iter().position(|line| starts_with_mark(&line[..line.floor_char_boundary(80)]));
        // The link is on the marked line or just below.
        let linked = || statement[marked?..].iter().take(3).find_map(|line| first_link(line));
        let (successor, predecessor) = (named(SUCCESSOR_KEYS).or_else(linked), named(PREDECESSOR_KEYS));
        let is_superseded = marked.is_some() || successor.is_some();
        (is_superseded || predecessor.is_some()).then_some(Self { is_superseded, successor, predecessor })
    }
}
