//! Exact facts about a document, indexed as terms of its first chunk so that FTS5 finds them too.

use std::fmt::Write;

use foundation::paths::{DocPath, split_extension};
use text::{fold, name_key};

use crate::format::Metadata;

#[derive(Clone, Copy, Debug)]
pub enum Label<'a> {
    /// A file name, with or without its extension, alone or after its folder's: a thousand files may be `index.md`.
    FileName(&'a str),
    /// A title or an alias.
    Title(&'a str),
    /// A tag, or one that it is nested in.
    Tag(&'a str),
    Property(&'a str, &'a str),
    /// The last part of a link's target.
    LinkTo(&'a str),
}

impl<'a> Label<'a> {
    /// For the documents whose path ends so.
    pub fn ending(ending: &'a str) -> Self {
        Self::FileName(last_two(ending))
    }

    pub fn link_to(target: &'a str) -> Self {
        Self::LinkTo(target.rsplit('/').next().unwrap_or(target))
    }

    /// Starts with `=`, which no word does.
    pub fn term(self) -> String {
        let (kind, text) = match self {
            Self::FileName(name) => (0, fold(name)),
            Self::Title(title) => (1, name_key(title)),
            Self::Tag(tag) => (2, fold(tag.trim().trim_start_matches('#').trim_end_matches('/'))),
            Self::Property(key, value) => {
                (3, fold(&format!("{}\n{}", key.trim(), value.trim().trim_matches(['[', ']']))))
            }
            Self::LinkTo(name) => (4, name_key(name.strip_suffix(".md").unwrap_or(name))),
        };
        let mut term = String::from("=");
        let hash = xxhash_rust::xxh3::xxh3_64_with_seed(text.as_bytes(), kind);
        data_encoding::BASE64URL_NOPAD.encode_append(&hash.to_le_bytes(), &mut term);
        term
    }
}

fn last_two(path: &str) -> &str {
    path.rmatch_indices('/').nth(1).map_or(path, |(at, _)| &path[at + 1..])
}

pub(super) fn push_labels(path: &DocPath, title: &str, tags: &str, metadata: &Metadata, out: &mut String) {
    let mut labels = vec![Label::FileName(path.file_name()), Label::FileName(path.stem()), Label::Title(title)];
    let in_folder = last_two(path.as_str());
    labels.extend(
        [in_folder, split_extension(in_folder).0].into_iter().filter(|name| name.contains('/')).map(Label::FileName),
    );
    labels.extend(metadata.aliases.iter().map(|alias| Label::Title(alias)));
    for tag in tags.lines() {
        labels.extend(tag.match_indices('/').map(|(at, _)| &tag[..at]).chain([tag]).map(Label::Tag));
    }
    labels.extend(metadata.properties.iter().map(|(key, value)| Label::Property(key, value)));
    labels.extend(metadata.links.iter().map(|link| Label::link_to(&link.target)));
    for label in labels {
        let _ = write!(out, "{} ", label.term());
    }
}
