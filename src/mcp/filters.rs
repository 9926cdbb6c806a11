//! Refuses filters of a form that is not supported, and words why one passes nothing.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use foundation::access::Access;
use index::documents::{Bound, Filter, NearMiss, parse_day};
use index::{Label, View};
use jiff::civil::Date;
use library::Library;
use serde_json::{Map, Value};

use super::arguments::given;

/// Of patterns and of lists.
const SIGNS: [char; 6] = ['*', '?', '{', ',', ';', '|'];
const OPERATORS: [&str; 4] = [" OR ", " AND ", " #", " +"];
/// In bytes, of what the caller typed.
const LONGEST_QUOTE: usize = 200;

pub fn day(typed: &Option<String>, bound: Bound) -> Result<Option<Date>> {
    given(typed).map(|typed| parse_day(typed, bound)).transpose()
}

/// The `properties` argument: `key=value` pairs, or an object. Of a key's values, one must match.
///
/// The schema offers only the pairs, since Gemini refuses an object whose keys are not declared.
pub fn properties(given: Option<Value>) -> Result<BTreeMap<String, Vec<String>>> {
    match given {
        None => Ok(BTreeMap::new()),
        Some(Value::Object(object)) => of_object(object),
        Some(Value::Array(pairs)) => of_pairs(&pairs),
        Some(pair) => of_pairs(&[pair]),
    }
}

fn of_pairs(pairs: &[Value]) -> Result<BTreeMap<String, Vec<String>>> {
    let is_key = |key: &str| !key.is_empty() && !key.ends_with(['<', '>', '!']);
    let mut properties = BTreeMap::<_, Vec<_>>::new();
    for pair in pairs.iter().filter(|pair| *pair != "") {
        let Some((key, value)) =
            pair.as_str().and_then(|pair| pair.split_once('=')).filter(|(key, _)| is_key(key.trim()))
        else {
            bail!(
                "{pair} in properties is not supported: give exact values, as [\"status=active\"]; for dates, use after and before"
            )
        };
        properties.entry(key.trim().into()).or_default().push(value.trim().into());
    }
    Ok(properties)
}

fn of_object(object: Map<String, Value>) -> Result<BTreeMap<String, Vec<String>>> {
    let plain = |value: &Value| match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    };
    let mut properties = BTreeMap::new();
    for (key, value) in object {
        let values = match &value {
            Value::Array(items) if !items.is_empty() => items.iter().map(plain).collect(),
            _ => plain(&value).map(|value| vec![value]),
        };
        let Some(values) = values else { bail!(unsupported_value(&key, &value)) };
        properties.insert(key, values);
    }
    Ok(properties)
}

fn unsupported_value(key: &str, value: &Value) -> String {
    format!(
        "the value {value} of the property {key:?} is not supported: give an exact text, number or boolean, or a list \
         of them for any one. Name a nested key as \"a.b\"; for dates, use after and before"
    )
}

/// Refuses a pattern, a list or a comparison, unless one of the caller's documents has just that name or value.
pub fn checked(library: &Library, access: &Access, filter: Filter) -> Result<Filter> {
    if filter.is_empty() {
        return Ok(filter);
    }
    let view = library.index.view(access)?;
    let folder = filter.folder.as_str();
    ensure!(
        !is_expression(folder) || !filter.in_folder(&view).is_empty(),
        "the folder {folder:?} is not supported: give one folder's path, with no pattern; its subfolders are included"
    );
    if let Some(tag) = &filter.tag {
        ensure!(
            is_tag(&view, tag)? || !(is_expression(tag) || are_tags(&view, tag)?),
            "the tag {tag:?} is not supported: give one tag, with no pattern; the tags nested in it are included"
        );
    }
    for (key, values) in &filter.properties {
        for value in values.iter().filter(|value| is_comparison(value)) {
            let is_held = !view.labelled(Label::Property(key, value))?.is_empty();
            ensure!(is_held, unsupported_value(key, &value.as_str().into()));
        }
    }
    Ok(filter)
}

fn is_expression(name: &str) -> bool {
    name.contains(SIGNS) || name.starts_with(['!', '-']) || OPERATORS.iter().any(|operator| name.contains(operator))
}

fn is_comparison(value: &str) -> bool {
    let is_range = value.split_once("..").is_some_and(|(from, _)| from.ends_with(|c: char| c.is_ascii_digit()));
    value.trim_start().starts_with(['<', '>', '=', '!', '≤', '≥']) || value.contains('*') || is_range
}

fn is_tag(view: &View, tag: &str) -> Result<bool> {
    Ok(!view.labelled(Label::Tag(tag))?.is_empty())
}

/// A tag may hold spaces, so words count as a list only when the first two are tags.
fn are_tags(view: &View, text: &str) -> Result<bool> {
    let mut words = text.split_whitespace();
    let (Some(first), Some(second)) = (words.next(), words.next()) else { return Ok(false) };
    Ok(is_tag(view, first)? && is_tag(view, second)?)
}

/// One sentence for a filter that passes no document, from its `near_misses`.
pub fn nothing_passes(misses: &[NearMiss]) -> String {
    let quoted = |typed: &str| format!("{:?}", &typed[..typed.floor_char_boundary(LONGEST_QUOTE)]);
    let (mut causes, mut has_suggestion) = (Vec::new(), false);
    for miss in misses {
        let (cause, label, near) = match miss {
            NearMiss::Folder { typed, near } => (format!("is in the folder {}", quoted(typed)), "near folders", near),
            NearMiss::Tag { typed, near } => (format!("has the tag {}", quoted(typed)), "near tags", near),
            NearMiss::Key { typed, near } => {
                (format!("matches the property {}", quoted(typed)), "near properties", near)
            }
            NearMiss::Value { key, typed, near } => {
                (format!("has {} set to {}", quoted(key), quoted(&typed.join(" or "))), "values in use", near)
            }
        };
        has_suggestion |= !near.is_empty();
        let near = near.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", ");
        causes.push(if near.is_empty() { cause } else { format!("{cause} ({label}: {near})") });
    }
    if causes.is_empty() {
        return "No document passes the filters together; leave one out, or widen the dates.".into();
    }
    let advice = if has_suggestion { "" } else { "; list_topics shows the folders and tags" };
    format!("No document passes the filters: none {}{advice}.", causes.join(", and none "))
}
