//! Reads a note's properties: YAML or TOML front matter, or Logseq's `key:: value` lines.

use serde::de::{Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::dialects::is_heading;
use super::tasks::fence_after;

const LONGEST_FRONT_MATTER: usize = 256 << 10;
/// Each item of a list holds a copy of its key.
const LONGEST_KEY: usize = 200;
const MOST_YAML_NODES: usize = 20_000;
const MOST_SALVAGED: usize = 200;
pub const ALIASES: [&str; 2] = ["aliases", "alias"];

/// Keys in lower case; a list gives one pair for each item.
pub type Properties = Vec<(String, String)>;

/// The opening fence, what it encloses, and the length of the whole block when it is closed.
fn fenced(text: &str) -> Option<(&str, &str, Option<usize>)> {
    let mut lines = text.split_inclusive('\n');
    let first = lines.next()?;
    let fence = first.trim_start_matches('\u{feff}').trim_end();
    if !matches!(fence, "---" | "+++") {
        return None;
    }
    // A rule followed by prose is not front matter.
    let opening = text[first.len()..].lines().find(|line| !line.trim().is_empty() && !line.starts_with('#'))?;
    if !opening.contains([':', '=']) && !opening.starts_with(['[', '{']) && opening.trim_end() != fence {
        return None;
    }
    let mut end = first.len();
    for line in lines {
        if line.trim_end() == fence || (fence == "---" && line.trim_end() == "...") {
            return Some((fence, &text[first.len()..end], Some(end + line.len())));
        }
        end += line.len();
        if end > LONGEST_FRONT_MATTER {
            break;
        }
    }
    Some((fence, "", None))
}

/// How many bytes at the start of `text` are front matter, or a byte-order mark.
pub fn front_matter_length(text: &str) -> usize {
    let mark = text.len() - text.trim_start_matches('\u{feff}').len();
    fenced(text).and_then(|(_, _, length)| length).unwrap_or(mark)
}

/// The properties, or why the front matter cannot be read.
pub fn read(text: &str) -> Result<Properties, String> {
    let mut properties = Properties::new();
    if let Some((fence, inside, length)) = fenced(text) {
        length.ok_or(format!("the front matter is not closed; end it with a line holding {fence}"))?;
        let parsed = match fence {
            "---" => yaml(inside).map_err(|error| error.to_string()),
            _ => toml::from_str::<Value>(inside).map_err(|error| error.message().to_owned()),
        };
        match parsed {
            Ok(Value::Object(map)) => {
                map.iter().for_each(|(key, value)| flatten(&key.to_lowercase(), value, &mut properties))
            }
            Ok(Value::Null) => {}
            Ok(_) => return Err("the front matter is invalid: it is not a list of `key: value` lines".into()),
            Err(error) => {
                return Err(format!("the front matter is invalid: {}", error.lines().next().unwrap_or_default()));
            }
        }
    }
    read_fields(text, &mut properties);
    Ok(properties)
}

/// The properties that can be read of a note whose front matter is invalid, as a `title: Point: budget` makes it.
pub fn salvage(text: &str) -> Properties {
    let mut properties = Properties::new();
    let inside = fenced(text).filter(|(fence, ..)| *fence == "---").map_or("", |(_, inside, _)| inside);
    let lines: Vec<&str> = inside.split_inclusive('\n').collect();
    for entry in lines.chunk_by(|_, next| next.starts_with([' ', '\t', '-', '\n'])).take(MOST_SALVAGED) {
        if let Ok(Value::Object(map)) = yaml(&entry.concat().replace('\t', "  ")) {
            map.iter().for_each(|(key, value)| flatten(&key.to_lowercase(), value, &mut properties));
        } else if let Some((key, value)) = entry[0].split_once(": ") {
            push_as_typed(key, value, &mut properties);
        }
    }
    read_fields(text, &mut properties);
    properties
}

/// The `key:: value` lines of Logseq, at the top, and of Dataview, anywhere above the first section.
fn read_fields(text: &str, properties: &mut Properties) {
    let (front_matter, body) = text.split_at(front_matter_length(text));
    let lines = body[..body.floor_char_boundary(LONGEST_FRONT_MATTER)].trim_start().lines();
    // Only the page's own first block names it.
    let (mut is_at_top, mut is_first_block) = (true, !front_matter.contains('\n'));
    let (mut has_heading, mut fence) = (false, "");
    for (number, line) in lines.enumerate() {
        fence = fence_after(line, fence);
        let is_heading = fence.is_empty() && is_heading(line);
        if is_heading && (has_heading || line.starts_with("##")) {
            return;
        }
        has_heading |= is_heading;
        let field = line.trim_start_matches(['-', ' ', '\t']).split_once("::").filter(|(key, value)| {
            !key.is_empty() && !key.contains([' ', '`']) && (value.is_empty() || value.starts_with(' '))
        });
        is_at_top &= field.is_some();
        is_first_block &= is_at_top && (number == 0 || !line.trim_start().starts_with('-'));
        // Further down, an indented one is about its own block.
        let is_of_the_note = is_at_top || (fence.is_empty() && !line.starts_with([' ', '\t']));
        if let Some((key, value)) = field.filter(|_| is_of_the_note)
            && (is_first_block || !key.eq_ignore_ascii_case("title"))
        {
            push_as_typed(key.trim_matches('*'), value, properties);
        }
    }
}

fn push_as_typed(key: &str, value: &str, properties: &mut Properties) {
    let key = key.trim().to_lowercase();
    let is_list = key != "title" && value.contains("[[");
    flatten(&key, &if is_list { items(value).into() } else { Value::from(value) }, properties);
}

pub fn has_valid_properties(text: &str) -> bool {
    read(text).is_ok()
}

/// The items of `a, [[b, c]] [[d]]`.
pub fn items(list: &str) -> Vec<&str> {
    let (mut items, mut start, mut in_link) = (Vec::new(), 0, false);
    for (at, mark) in list.match_indices([',', '[', ']']) {
        if mark != "," {
            in_link = mark == "[";
        }
        let between_links = mark == "]" && list[at + 1..].trim_start().starts_with("[[");
        if between_links || (mark == "," && !in_link) {
            items.push(&list[start..at + usize::from(between_links)]);
            start = at + 1;
        }
    }
    items.push(&list[start..]);
    items
}

/// YAML takes `no` for false and `1.10` for 1.1, so such values are read a second time, as text.
fn yaml(text: &str) -> Result<Value, serde_saphyr::Error> {
    // A commit such as `12e45678` looks like an infinite number.
    let options = serde_saphyr::options! {
        non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
        // Aliases may repeat a value, but not make more of them than could have been written out.
        budget: serde_saphyr::budget! { max_nodes: MOST_YAML_NODES, max_total_scalar_bytes: LONGEST_FRONT_MATTER },
    };
    let mut value = serde_saphyr::from_str_with_options(text, options.clone())?;
    if is_typed(&value) {
        // Where this fails, the values of the first reading stay.
        let _ = serde_saphyr::with_deserializer_from_str_with_options(text, options, |reader| {
            AsWritten(&mut value).deserialize(reader)
        });
    }
    Ok(value)
}

fn is_typed(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(is_typed),
        Value::Object(map) => map.values().any(is_typed),
        _ => value.is_number() || value.is_boolean() || value == ".inf",
    }
}

/// Replaces the numbers and booleans of a value with their spelling.
struct AsWritten<'a>(&'a mut Value);

impl<'de> DeserializeSeed<'de> for AsWritten<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<(), D::Error> {
        match self.0 {
            Value::Array(_) => reader.deserialize_seq(self),
            Value::Object(_) => reader.deserialize_map(self),
            _ if is_typed(self.0) => String::deserialize(reader).map(|text| *self.0 = text.into()),
            _ => IgnoredAny::deserialize(reader).map(drop),
        }
    }
}

impl<'de> Visitor<'de> for AsWritten<'_> {
    type Value = ();

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a list or a map")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        for item in self.0.as_array_mut().into_iter().flatten() {
            items.next_element_seed(AsWritten(item))?;
        }
        items.next_element::<IgnoredAny>().map(drop)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(key) = entries.next_key::<String>()? {
            entries.next_value_seed(AsWritten(self.0.get_mut(&key).unwrap_or(&mut Value::Null)))?;
        }
        Ok(())
    }
}

fn flatten(key: &str, value: &Value, out: &mut Properties) {
    let key = &key[..key.floor_char_boundary(LONGEST_KEY)];
    match value {
        Value::Null => {}
        // Some apps save a list as one quoted text.
        Value::String(text) if text.trim_start().starts_with("[\"") => {
            match serde_json::from_str::<Vec<String>>(text) {
                Ok(list) => flatten(key, &list.into(), out),
                Err(_) => out.push((key.to_owned(), text.trim().to_owned())),
            }
        }
        Value::String(text) if ALIASES.contains(&key) => flatten(key, &items(text).into(), out),
        Value::String(text) => out.push((key.to_owned(), text.trim().to_owned())),
        Value::Array(items) => {
            for item in items {
                match item {
                    // An item is whole, commas included.
                    Value::String(text) => out.push((key.to_owned(), text.trim().to_owned())),
                    _ => flatten(key, item, out),
                }
            }
        }
        Value::Object(map) => {
            for (inner, value) in map {
                // The TOML reader wraps a date in a table with a private key.
                let path =
                    if inner.starts_with("$__") { key.to_owned() } else { format!("{key}.{}", inner.to_lowercase()) };
                flatten(&path, value, out);
            }
        }
        other => out.push((key.to_owned(), other.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn for_any_front_matter_the_body_is_kept() {
        let pieces = [
            "a: ",
            "b = ",
            "tags: ",
            "aliases: ",
            "title:: ",
            "\n",
            "  ",
            "- ",
            "[",
            "]",
            "{",
            "}",
            "\"",
            ", ",
            "1.10",
            "no",
            "&x ",
            "*x",
            "<<: ",
            "[[é]]",
            "|\n",
            "2027-01-02",
            "#",
        ];
        property::for_strings(&pieces, 1000, |inside| {
            for fence in ["---", "+++", ""] {
                let text = format!("{fence}\n{inside}\n{fence}\nbody");
                assert!(text[front_matter_length(&text)..].ends_with("body"));
                let _ = read(&text).unwrap_or_else(|_| salvage(&text));
            }
        });
    }

    fn pairs(properties: &Properties) -> Vec<String> {
        properties.iter().map(|(key, value)| format!("{key}={value}")).collect()
    }

    #[test]
    fn one_invalid_line_costs_no_other_property() {
        let text = "---\ntitle: Point: budget\ntags:\n  - a\nup: [[X]], [[Y]]\nlist: '[\"b\", \"c\"]'\n---\n";
        assert!(read(text).is_err());
        assert_eq!(
            pairs(&salvage(text)),
            ["title=Point: budget", "tags=a", "up=[[X]]", "up=[[Y]]", "list=b", "list=c"]
        );
    }

    #[test]
    fn fields_count_under_the_title_but_do_not_name_the_note() {
        let text = "# Book\n\nstatus:: read\ntitle:: Dune\n- a\n  id:: 1\n```\nx:: y\n```\n## More\nlate:: no\n";
        assert_eq!(pairs(&read(text).unwrap()), ["status=read"]);
        assert_eq!(pairs(&read("title:: Page\n").unwrap()), ["title=Page"]);
        assert_eq!(pairs(&read("---\na: b\n---\ntitle:: Dune\n").unwrap()), ["a=b"]);
    }

    #[test]
    fn a_long_key_with_many_items_does_not_swell() {
        let properties = read(&format!("{}:: [[a]]{}", "k".repeat(100_000), ",b".repeat(500_000))).unwrap();
        assert!(properties.len() <= LONGEST_FRONT_MATTER / 2);
        assert_eq!(properties[1], ("k".repeat(LONGEST_KEY), "b".into()));
    }
}
