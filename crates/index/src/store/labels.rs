//! Exact facts about a document, indexed as terms of its first chunk so that FTS5 finds them too.

use foundation::conversations::is_conversation;
use foundation::paths::{DocPath, split_extension};
use jiff::civil::Date;
use text::dates::named_day;
use text::markdown::TaskState;
use text::{fold, name_key, words};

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
    /// A word of a folder above it, or of one of its tags.
    FiledUnder(&'a str),
    /// A word of its title, its file's name or an alias.
    NamedAfter(&'a str),
    /// A day that a chunk spells out. Unlike the others, it is indexed with that chunk.
    Spells(Date),
    /// A chunk holds such a task. It too is indexed with that chunk.
    HoldsTask(TaskState),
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
        let mut term = String::new();
        self.push_term(&mut term);
        term
    }

    fn push_term(self, out: &mut String) {
        let (kind, text) = match self {
            Self::FileName(name) => (0, fold(name)),
            Self::Title(title) => (1, name_key(title)),
            Self::Tag(tag) => (2, fold(tag.trim().trim_start_matches('#').trim_end_matches('/'))),
            // To Logseq, `done_at` and `done-at` are one key.
            Self::Property(key, value) => {
                (3, fold(&format!("{}\n{}", key.trim().replace('_', "-"), value.trim().trim_matches(['[', ']']))))
            }
            Self::LinkTo(name) => {
                let name = name.strip_suffix(".md").unwrap_or(name);
                (4, named_day(name).map_or_else(|| name_key(name), |day| day.to_string()))
            }
            Self::FiledUnder(word) => (5, fold(word)),
            Self::NamedAfter(word) => (6, fold(word)),
            Self::Spells(day) => (7, day.to_string()),
            Self::HoldsTask(TaskState::Open) => (8, "open".into()),
            Self::HoldsTask(TaskState::Done) => (8, "done".into()),
        };
        let hash = xxhash_rust::xxh3::xxh3_64_with_seed(text.as_bytes(), kind);
        out.push('=');
        data_encoding::BASE64URL_NOPAD.encode_append(&hash.to_le_bytes(), out);
    }

    pub(super) fn push_to(self, terms: &mut String) {
        self.push_term(terms);
        terms.push(' ');
    }
}

fn last_two(path: &str) -> &str {
    path.rmatch_indices('/').nth(1).map_or(path, |(at, _)| &path[at + 1..])
}

/// What else a property's value is asked for by: the day of a time, or the target of `[[Target|label]]`.
fn gist_of(value: &str) -> Option<&str> {
    let day = value.split_once(['T', ' ']).map(|(day, _)| day).filter(|day| day.parse::<Date>().is_ok());
    day.or_else(|| Some(value.strip_prefix("[[")?.split_once(['|', '#'])?.0))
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
    for (key, value) in &metadata.properties {
        labels.extend([value.as_str()].into_iter().chain(gist_of(value)).map(|value| Label::Property(key, value)));
    }
    labels.extend(metadata.links.iter().map(|link| Label::link_to(&link.target)));
    let parent = path.parent();
    labels.extend([parent.as_str(), tags].into_iter().flat_map(words).map(|word| Label::FiledUnder(word.text)));
    // A conversation's title is only its first prompt.
    if !is_conversation(path) {
        let names = [title, path.stem()].into_iter().chain(metadata.aliases.iter().map(String::as_str));
        labels.extend(names.flat_map(words).map(|word| Label::NamedAfter(word.text)));
    }
    labels.into_iter().for_each(|label| label.push_to(out));
}
