//! What might a filter that passes nothing have meant?

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use text::{fold, near, near_names};

use super::topics::all_folders;
use super::{Filter, newest, tag_counts};
use crate::store::{Label, View};

/// Properties are not in the catalog, so only so many documents, and so many of their values, are looked at.
const MOST_DOCUMENTS_READ: usize = 2000;
const MOST_VALUES_READ: usize = 50_000;
const MOST_SUGGESTED: usize = 5;
/// In bytes. A longer value is prose, and nothing to filter by.
const LONGEST_SUGGESTED: usize = 100;

/// A part of a filter that no document of the caller's passes, with what they have in its place.
#[derive(Clone, Debug, PartialEq)]
pub enum NearMiss {
    Folder {
        typed: String,
        near: Vec<String>,
    },
    Tag {
        typed: String,
        near: Vec<String>,
    },
    /// No document was seen to have the property.
    Key {
        typed: String,
        near: Vec<String>,
    },
    /// `near` holds the commonest values when none is alike.
    Value {
        key: String,
        typed: Vec<String>,
        near: Vec<String>,
    },
}

/// How many times each value of each key was seen.
type Properties = BTreeMap<String, BTreeMap<String, usize>>;

impl Filter {
    /// Empty when each of its folder, tag and properties passes some document, though maybe not the same.
    pub fn near_misses(&self, view: &View) -> Result<Vec<NearMiss>> {
        let mut misses = Vec::new();
        if !self.folder.is_root() && self.in_folder(view).is_empty() {
            let near = near_names(self.folder.as_str(), all_folders(&view.documents()).into_iter());
            misses.push(NearMiss::Folder { typed: self.folder.as_str().into(), near: owned(near) });
        }
        if let Some(tag) = &self.tag
            && view.labelled(Label::Tag(tag))?.is_empty()
        {
            let tags = tag_counts(&view.documents()).into_iter().map(|(tag, _)| tag);
            let with_parents = tags.flat_map(|tag| tag.match_indices('/').map(|(at, _)| &tag[..at]).chain([tag]));
            let near = near_names(tag.trim().trim_start_matches('#'), with_parents);
            misses.push(NearMiss::Tag { typed: tag.clone(), near: owned(near) });
        }
        for (key, values) in &self.properties {
            let mut is_held = false;
            for value in values {
                is_held = is_held || !view.labelled(Label::Property(key, value))?.is_empty();
            }
            if !is_held {
                misses.push(property_miss(key, values, &properties_in_use(view)?));
                // One is enough to explain, and bounds the work.
                break;
            }
        }
        Ok(misses)
    }
}

fn properties_in_use(view: &View) -> Result<Properties> {
    let (mut properties, mut count) = (Properties::new(), 0);
    for entry in newest(view.documents(), MOST_DOCUMENTS_READ) {
        for (key, value) in view.metadata(entry)?.properties {
            let values = properties.entry(fold(&key)).or_default();
            if !value.is_empty() && value.len() <= LONGEST_SUGGESTED {
                *values.entry(value).or_default() += 1;
            }
            count += 1;
        }
        if count > MOST_VALUES_READ {
            break;
        }
    }
    Ok(properties)
}

fn property_miss(key: &str, typed: &[String], in_use: &Properties) -> NearMiss {
    let Some(values) = in_use.get(&fold(key.trim())) else {
        return NearMiss::Key { typed: key.into(), near: owned(near_names(key, in_use.keys().map(String::as_str))) };
    };
    let wanted: Vec<String> = typed.iter().take(MOST_SUGGESTED).map(|value| fold(value)).collect();
    let likeness = |value: &str| wanted.iter().map(|wanted| near::likeness(wanted, value)).fold(0.0, f64::max);
    let mut near = near::nearest(values.keys().map(|value| (likeness(value), value.as_str())));
    if near.is_empty() {
        near = values.keys().map(String::as_str).collect();
        near.sort_by_key(|value| Reverse(values[*value]));
        near.truncate(MOST_SUGGESTED);
    }
    NearMiss::Value { key: key.into(), typed: typed.to_vec(), near: owned(near) }
}

fn owned(names: Vec<&str>) -> Vec<String> {
    names.into_iter().map(String::from).collect()
}
