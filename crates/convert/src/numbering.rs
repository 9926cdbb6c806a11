//! Word's automatic numbers. A contract cites its clauses by them, yet the file holds only the rules that make them.

use std::collections::HashMap;

use super::symbols::{SymbolFont, is_checkbox};
use super::xml::Element;

/// How deep lists and headings nest in Office.
pub const LEVELS: usize = 9;
/// Roman numerals end here, and letters would grow too long.
const LARGEST_SPELLED: usize = 3999;

#[derive(Clone, Default)]
struct Level {
    start: usize,
    format: String,
    /// Such as `Article %1.%2`.
    pattern: String,
    /// Whether every number in the pattern is written in digits.
    legal: bool,
    /// The bullet of a checklist.
    checkbox: Option<char>,
}

struct List {
    /// Lists with the same definition share their counters.
    definition: usize,
    levels: [Level; LEVELS],
    /// Levels that start again when the list first reaches them.
    restarts: [bool; LEVELS],
}

pub struct Numbering {
    lists: HashMap<usize, List>,
    counters: HashMap<usize, [Option<usize>; LEVELS]>,
}

impl Numbering {
    pub fn new(root: &Element) -> Self {
        let definitions: HashMap<usize, &Element> =
            root.children("abstractNum").filter_map(|rules| Some((rules.number("abstractNumId")?, rules))).collect();
        let style = |rules: &Element, link| Some(rules.at(&[link])?.attribute("val")?.into_owned());
        let by_style: HashMap<String, usize> =
            definitions.iter().filter_map(|(id, rules)| Some((style(rules, "styleLink")?, *id))).collect();
        let lists = root.children("num").filter_map(|list| {
            let own = list.at(&["abstractNumId"])?.number("val")?;
            let linked = style(definitions.get(&own)?, "numStyleLink").and_then(|name| by_style.get(&name).copied());
            let definition = linked.unwrap_or(own);
            Some((list.number("numId")?, List::new(definition, definitions.get(&definition)?, list)))
        });
        Self { lists: lists.collect(), counters: HashMap::new() }
    }

    /// Counts one paragraph of a list, and gives its label: empty for a bullet, `None` if nothing is printed.
    pub fn next_label(&mut self, list: usize, depth: usize) -> Option<String> {
        let list = self.lists.get_mut(&list)?;
        let level = list.levels.get(depth)?;
        let counters = self.counters.entry(list.definition).or_default();
        let previous = counters[depth].filter(|_| !list.restarts[depth]);
        list.restarts[depth] = false;
        counters[depth] = Some(previous.map_or(level.start, |count| count.saturating_add(1)));
        counters[depth + 1..].fill(None);
        if level.format == "bullet" {
            return Some(level.checkbox.into_iter().collect());
        }
        let mut label = level.pattern.clone();
        for (index, outer) in list.levels.iter().enumerate().take(depth + 1) {
            let value = *counters[index].get_or_insert(outer.start);
            let format = if level.legal { "decimal" } else { &outer.format };
            label = label.replace(&format!("%{}", index + 1), &spell(value, format));
        }
        Some(label).filter(|label| !label.trim().is_empty())
    }
}

impl List {
    fn new(definition: usize, rules: &Element, list: &Element) -> Self {
        let mut levels: [Level; LEVELS] = Default::default();
        let mut restarts = [false; LEVELS];
        let depth = |element: &Element| element.number("ilvl").filter(|depth| *depth < LEVELS);
        for rule in rules.children("lvl").chain(list.find_all("lvl")) {
            let value = |name| Some(rule.at(&[name])?.attribute("val")?.into_owned());
            if let Some(depth) = depth(rule) {
                levels[depth] = Level {
                    start: value("start").and_then(|start| start.parse().ok()).unwrap_or(1),
                    format: value("numFmt").unwrap_or_default(),
                    pattern: value("lvlText").unwrap_or_default(),
                    legal: rule.at(&["isLgl"]).is_some(),
                    checkbox: checkbox_of(rule),
                };
            }
        }
        for change in list.children("lvlOverride") {
            let start = change.at(&["startOverride"]).and_then(|start| start.number("val"));
            if let (Some(depth), Some(start)) = (depth(change), start) {
                levels[depth].start = start;
                restarts[depth] = true;
            }
        }
        Self { definition, levels, restarts }
    }
}

fn checkbox_of(rule: &Element) -> Option<char> {
    let bullet = rule.at(&["lvlText"])?.attribute("val")?.chars().next()?;
    let font = rule.at(&["rPr", "rFonts"]).and_then(|fonts| SymbolFont::named(&fonts.attribute("ascii")?));
    Some(font.and_then(|font| font.symbol(bullet)).unwrap_or(bullet)).filter(|bullet| is_checkbox(*bullet))
}

/// `value` in a number format, under its Word or OpenDocument name.
pub fn spell(value: usize, format: &str) -> String {
    match format {
        "none" => String::new(),
        "decimalZero" => format!("{value:02}"),
        _ if !(1..=LARGEST_SPELLED).contains(&value) => value.to_string(),
        "lowerLetter" | "a" => char::from(b'a' + ((value - 1) % 26) as u8).to_string().repeat(value.div_ceil(26)),
        "upperLetter" | "A" => spell(value, "a").to_uppercase(),
        "lowerRoman" | "i" => spell(value, "I").to_lowercase(),
        "upperRoman" | "I" => {
            let worths = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
            let mut rest = value;
            let numerals = "M CM D CD C XC L XL X IX V IV I".split(' ').zip(worths).map(|(numeral, worth)| {
                let times = rest / worth;
                rest %= worth;
                numeral.repeat(times)
            });
            numerals.collect()
        }
        _ => value.to_string(),
    }
}
