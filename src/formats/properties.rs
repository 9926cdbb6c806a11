//! Reads a note's properties: YAML or TOML front matter, or Logseq's `key:: value` lines.

use serde_json::Value;

const LONGEST_FRONT_MATTER: usize = 256 << 10;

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
            "---" => serde_saphyr::from_str::<Value>(inside).map_err(|error| error.to_string()),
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
    for line in text[front_matter_length(text)..].trim_start().lines() {
        let Some((key, value)) = line.trim_start_matches(['-', ' ', '\t']).split_once(":: ") else { break };
        if key.is_empty() || key.contains(' ') {
            break;
        }
        let listed = key != "title" && value.contains("[[");
        let values = if listed { value.split(',').collect() } else { vec![value] };
        properties.extend(values.into_iter().map(|value| (key.to_lowercase(), value.trim().to_owned())));
    }
    Ok(properties)
}

fn flatten(key: &str, value: &Value, out: &mut Properties) {
    match value {
        Value::Null => {}
        Value::String(text) => out.push((key.to_owned(), text.trim().to_owned())),
        Value::Array(items) => items.iter().for_each(|item| flatten(key, item, out)),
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
