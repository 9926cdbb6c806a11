//! Reads a note's properties: YAML or TOML front matter, or Logseq's `key:: value` lines.

use serde::de::{Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

const LONGEST_FRONT_MATTER: usize = 256 << 10;
/// Each item of a list holds a copy of its key.
const LONGEST_KEY: usize = 200;
const MOST_YAML_NODES: usize = 20_000;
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
    let body = text[front_matter_length(text)..].trim_start();
    for line in body[..body.floor_char_boundary(LONGEST_FRONT_MATTER)].lines() {
        let Some((key, value)) = line.trim_start_matches(['-', ' ', '\t']).split_once("::") else { break };
        if key.is_empty() || key.contains(' ') || !(value.is_empty() || value.starts_with(' ')) {
            break;
        }
        let listed = key != "title" && value.contains("[[");
        let value = if listed { items(value).into() } else { Value::from(value) };
        flatten(&key.to_lowercase(), &value, &mut properties);
    }
    Ok(properties)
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
                let _ = read(&text);
            }
        });
    }

    #[test]
    fn a_long_key_with_many_items_does_not_swell() {
        let properties = read(&format!("{}:: [[a]]{}", "k".repeat(100_000), ",b".repeat(500_000))).unwrap();
        assert!(properties.len() <= LONGEST_FRONT_MATTER / 2);
        assert_eq!(properties[1], ("k".repeat(LONGEST_KEY), "b".into()));
    }
}
