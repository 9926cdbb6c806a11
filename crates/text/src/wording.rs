//! What the wording of a question or a statement shows, in French and English: which kind of value is asked for or
//! given, and whether something is said to have changed.
//!
//! The patterns run on folded text. They hold grammar and everyday words, never those of one person's notes.

use std::sync::LazyLock;

use regex::{Regex, RegexSet};

use crate::{fold, is_stop_word, words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Duration,
    TimeOfDay,
    Weekday,
    Percentage,
    Money,
    Date,
    Number,
    /// Of a person, a place or a company.
    Name,
}

const COUNT: &str = r"\d[\d.,]*|une?|deux|trois|quatre|cinq|six|sept|huit|neuf|dix|douze|quinze|vingt|trente|quarante|cinquante|soixante|cent|one|two|three|four|five|seven|eight|nine|ten|eleven|twelve|twenty|thirty|forty|fifty|sixty";
const MONTH: &str = "janvier|fevrier|mars|avril|mai|juin|juillet|aout|septembre|octobre|novembre|decembre|january|february|march|april|may|june|july|august|september|october|november|december|jan|feb|apr|jun|jul|aug|sept?|oct|nov|dec";

/// How a statement gives each kind. `<` and `>` are the edges of a word.
const GIVEN: [(Value, &str); 7] = [
    (
        Value::Duration,
        "<(COUNT)[ -](secondes?|seconds?|min|minutes?|h|heures?|hours?|jours?|days?|semaines?|weeks?|mois|months?|ans?|years?)>",
    ),
    (Value::TimeOfDay, r"<\d\d?(h|h\d\d|:\d\d| ?[ap]m)>"),
    (
        Value::Weekday,
        "<(lundi|mardi|mercredi|jeudi|vendredi|samedi|dimanche|(mon|tues|wednes|thurs|fri|satur|sun)day)s?>",
    ),
    (Value::Percentage, r"\d ?%|pour ?cent>|per ?cent>"),
    (Value::Money, r"\d ?[km]?[€$£]|[€$£] ?\d|\d ?k? ?(euros?|eur|usd|gbp|chf|dollars?|pounds?)>"),
    (Value::Date, r"<\d\d?(er|st|nd|rd|th)? (MONTH)>|<(MONTH) \d|<\d\d?/\d\d>|\d{4}-\d\d-\d\d"),
    (Value::Number, r"<\d"),
];

/// How a question asks for each. The first that fits counts.
const ASKED: [(Value, &str); 8] = [
    (
        Value::Duration,
        "combien de (temps|jours|semaines|mois|heures)|how (long|often|many (days|weeks|months|hours))|<(delai|duree|preavis|frequence|duration|period)>",
    ),
    (Value::TimeOfDay, "quelle heure|what time"),
    (Value::Weekday, "quel (jour|soir)>|(what|which) (day|evening|night) (is|was|do|does|did|of)>"),
    (Value::Percentage, "<(pourcentage|percentage|what share)>"),
    (Value::Number, "combien d[e']|how many|<(nombre|numero|number|code|iban)>"),
    (
        Value::Money,
        "how much|<(combien|prix|tarifs?|tjm|couts?|montant|budget|honoraires|loyer|salaire|price|rate|cost|fees?|amount|rent|salary)>",
    ),
    (Value::Date, "<(quand|when) ([^ij]|is>)|quand\\W*$|<(date|deadline|echeance)>"),
    (Value::Name, r"^(\w+ )?(qui|ou|who|where)>"),
];

const CHANGE: &str = r"(?x)<(
    desormais|dorenavant|maintenant|finalement|a\ (partir|compter)\ d|au\ lieu|n(e\ |')\w+\ plus|nouve[al]|accord
    |passe\w*\ (a|au|de|chez|sur|en)>|porte\w*\ a>|devient|remplac|repren|chang|decal|reporte|repouss|ramen|augment
    |baiss|redui|prolong|bascul|migr|demenag|resili|revis|renego
    |now>|no\ longer|instead|starting|effective|as\ of|new>|agreed|mov(e|ing)|switch|rais|cuts?>|lower|increas|reduc
    |replac|t(ak\w+|ook)\ over|extend|postpon|pushed|drop|(up|down)\ to|goes\ (up|down)|updated)";
const PRESENT: &str =
    "<(actuel|maintenant|aujourd|en vigueur|desormais|derni|current|now>|today|these days|nowadays|latest|still>)";
const PAST: &str = r"<(did|was|were|used to|etai(s|t|ent)|avai(s|t|ent)|j'ai|a-t-on)>";
const FUTURE: &str = "<(sera|seront|aura|auront|will (be|we|i|it|the))>";
const BEGINNING: &str = r"(?x)<(
    au\ (debut|depart)|a\ l'origine|initial(es?|ement|ly)?|ancien(ne)?s?|premiere\ (version|proposition|offre)
    |at\ (first|the\ (start|beginning))|original(es?|ly)?|old|previous(ly)?|first\ (version|proposal|offer))>";
const VERSION: &str = r"<(v\d|(draft|brouillon)>)";
const INTERROGATIVE: &str = r"\?|^(\w+ )?(qui|que|qu|quoi|quel|quelle|quels|quelles|quand|combien|comment|pourquoi)>|^(ou|est-ce|what|which|who|when|where|why|how)>";
const POSSESSIVES: [&str; 7] = ["my", "our", "mon", "ma", "mes", "notre", "nos"];
/// Of what follows a possessive, as in "my writing style".
const LONGEST_THING: usize = 2;
const HABITS: [&str; 2] = ["usual", "habitu"];
const DECISION: &str = r"(?x)<(
    decid|decision|choisi|reten(u|ons)|convenu|opte|on\ (part|garde|prend|reste|utilise|passe|fera|va\ utiliser)|partons|gardons
    |toujours|jamais|desormais|dorenavant|prefer|retiens|c'est\ note
    |chose|settled|agreed|(go|going|stick)\ with|we('ll|\ will|\ use|\ keep)|let's\ (use|keep|switch)|always|never|from\ now\ on
    |remember|noted)";

fn expanded(pattern: &str) -> String {
    // The edge of an ASCII word is much the quicker to find, and folded words are ASCII.
    let pattern = pattern.replace(['<', '>'], r"(?-u:\b)").replace(r"\w", "(?-u:\\w)").replace(r"\W", "[^a-z0-9]");
    pattern.replace(r"\d", "[0-9]").replace("COUNT", &COUNT.replace(r"\d", "[0-9]")).replace("MONTH", MONTH)
}

fn compiled(pattern: &str) -> Regex {
    Regex::new(&expanded(pattern)).expect("the patterns are constants")
}

fn compiled_set(patterns: &[(Value, &str)]) -> RegexSet {
    RegexSet::new(patterns.iter().map(|(_, pattern)| expanded(pattern))).expect("the patterns are constants")
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Statement {
    pub values: Vec<Value>,
    pub tells_of_change: bool,
}

impl Statement {
    /// A name counts as a value unless `question` holds it.
    pub fn read(text: &str, question: &str) -> Self {
        static PATTERNS: LazyLock<(RegexSet, Regex)> = LazyLock::new(|| (compiled_set(&GIVEN), compiled(CHANGE)));
        let (folded, (given, change)) = (fold(text), &*PATTERNS);
        let mut values: Vec<Value> = given.matches(&folded).into_iter().map(|number| GIVEN[number].0).collect();
        let is_inside_sentence = |start: usize| {
            text[..start]
                .strip_suffix(' ')
                .is_some_and(|before| before.ends_with(|c: char| c.is_lowercase() || ",:".contains(c)))
        };
        let mut names =
            words(text).filter(|word| word.text.starts_with(char::is_uppercase) && is_inside_sentence(word.start));
        if names.any(|name| !question.contains(name.text)) {
            values.push(Value::Name);
        }
        Self { values, tells_of_change: change.is_match(&folded) }
    }

    pub fn gives(&self, value: Value) -> bool {
        self.values.contains(&value)
    }

    /// Whether both give an amount, or both a time, and so on. Any two lines may hold a number or a name.
    pub fn is_of_same_kind(&self, other: &Self) -> bool {
        self.values.iter().any(|value| !matches!(value, Value::Number | Value::Name) && other.gives(*value))
    }
}

/// Which moment a question is about, when it names no date.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tense {
    #[default]
    Unmarked,
    /// It says "now" or "current".
    Present,
    Past,
    Future,
    /// It asks how things stood at first.
    Beginning,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Asking {
    pub is_interrogative: bool,
    pub value: Option<Value>,
    pub tense: Tense,
    /// Such as `v1` or "the draft".
    pub names_a_version: bool,
}

impl Asking {
    pub fn read(question: &str) -> Self {
        static ASKED_SET: LazyLock<RegexSet> = LazyLock::new(|| compiled_set(&ASKED));
        static OTHERS: LazyLock<[Regex; 6]> =
            LazyLock::new(|| [INTERROGATIVE, VERSION, BEGINNING, PRESENT, PAST, FUTURE].map(compiled));
        let (folded, [interrogative, version, beginning, present, past, future]) = (fold(question), &*OTHERS);
        let tenses =
            [(beginning, Tense::Beginning), (present, Tense::Present), (past, Tense::Past), (future, Tense::Future)];
        Self {
            is_interrogative: interrogative.is_match(&folded),
            names_a_version: version.is_match(&folded),
            value: ASKED_SET.matches(&folded).into_iter().next().map(|number| ASKED[number].0),
            tense: tenses
                .into_iter()
                .find(|(pattern, _)| pattern.is_match(&folded))
                .map_or(Tense::Unmarked, |(_, tense)| tense),
        }
    }
}

/// Whether a prompt is about its writer's own work or habits.
pub fn speaks_of_own_things(prompt: &str) -> bool {
    let is_a_sign =
        |term: String| POSSESSIVES.contains(&term.as_str()) || HABITS.iter().any(|start| term.starts_with(start));
    words(prompt).any(|word| is_a_sign(word.term()))
}

/// The words that follow a "my" or an "our".
pub fn own_things(prompt: &str) -> Vec<&str> {
    let all: Vec<_> = words(prompt).collect();
    let after_each = all.split(|word| POSSESSIVES.contains(&word.term().as_str())).skip(1);
    let things =
        after_each.flat_map(|after| after.iter().take(LONGEST_THING).take_while(|word| !is_stop_word(&word.term())));
    things.map(|word| word.text).collect()
}

/// Whether it speaks of something that was settled, or of a lasting preference.
pub fn tells_of_a_decision(text: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| compiled(DECISION));
    PATTERN.is_match(&fold(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_gives_the_kind_of_value_that_its_question_asks_for() {
        let cases = [
            ("Combien coûte la toiture ?", "Devis : 12 400 € TTC", Value::Money),
            ("how long is the warranty", "covered for two years", Value::Duration),
            ("À quelle heure ouvre le guichet ?", "dès 8h30", Value::TimeOfDay),
            ("When is the harvest?", "we pick on 3 September", Value::Date),
            ("Qui répare la chaudière ?", "voir avec Morvan", Value::Name),
        ];
        for (question, statement, value) in cases {
            assert_eq!(Asking::read(question).value, Some(value), "{question}");
            assert!(Statement::read(statement, question).gives(value), "{statement}");
            assert!(!Statement::read("Nous en avons reparlé.", question).gives(value));
        }
    }

    #[test]
    fn changes_and_tenses_are_told_from_their_wording() {
        assert!(Statement::read("On passe à 1 200 €/jour", "").tells_of_change);
        assert!(!Statement::read("Tarif journalier : 950 €", "").tells_of_change);
        let tenses = ["le loyer", "le loyer actuel", "what was the rent", "le loyer au départ"]
            .map(|text| Asking::read(text).tense);
        assert_eq!(tenses, [Tense::Unmarked, Tense::Present, Tense::Past, Tense::Beginning]);
        for question in ["la prime d'ancienneté", "comment initialiser la base", "le quota de l'API v2"] {
            assert_eq!(Asking::read(question).tense, Tense::Unmarked, "{question}");
        }
    }
}
