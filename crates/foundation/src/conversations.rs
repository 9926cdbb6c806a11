//! Where are a person's conversations kept? The path says whose they are, so that holds whatever becomes of a database.
//!
//! The owner's lie in any `memory/conversations/`, and another person's in a folder there that is named by their email.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::paths::{DocPath, without_case};

pub const FOLDER: &str = "conversations";
/// A name that ends so is a note's, even if it holds an `@`.
const NOTE_ENDING: &str = ".md";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'@').remove(b'.').remove(b'-').remove(b'_').remove(b'+');

/// Whose conversations a folder holds.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keeper {
    Owner,
    /// By the name of their folder, in lower case.
    Person(String),
}

impl Keeper {
    pub fn with_email(email: &str) -> Self {
        let name = utf8_percent_encode(email, ESCAPED).to_string().to_ascii_lowercase();
        let name = name.strip_suffix(NOTE_ENDING).map(|start| format!("{start}%2emd")).unwrap_or(name);
        // A folder that starts with a dot is neither indexed nor backed up.
        Self::Person(name.strip_prefix('.').map(|rest| format!("%2e{rest}")).unwrap_or(name))
    }

    /// `None` for a path outside every folder of conversations. Case is ignored, as a Mac ignores it.
    pub fn of(path: &DocPath) -> Option<Self> {
        let (mut names, mut previous) = (path.components(), "");
        loop {
            let name = names.next()?;
            if previous.eq_ignore_ascii_case("memory") && without_case(name) == FOLDER {
                let person =
                    names.next().map(without_case).filter(|next| next.contains('@') && !next.ends_with(NOTE_ENDING));
                return Some(person.map_or(Self::Owner, Self::Person));
            }
            previous = name;
        }
    }

    pub fn folder_in(&self, memory: &DocPath) -> DocPath {
        match self {
            Self::Owner => memory.child(FOLDER),
            Self::Person(name) => memory.child(FOLDER).child(name),
        }
    }
}

pub fn is_conversation(path: &DocPath) -> bool {
    Keeper::of(path).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(text: &str) -> DocPath {
        DocPath::parse(text).unwrap()
    }

    #[test]
    fn for_any_email_its_folder_is_visible_and_names_that_person_alone() {
        property::for_strings(&["a", ".", "/", "é", "%2f", "..", "\\"], 2000, |name| {
            let keeper = Keeper::with_email(&format!("{name}@example.md"));
            let folder = keeper.folder_in(&path("clients/acme/Memory"));
            assert_eq!(Keeper::of(&folder.child("a.md")), Some(keeper));
            assert!(folder.components().count() == 5 && !folder.file_name().starts_with('.'));
        });
        assert_eq!(Keeper::of(&path("memory/conversations/call @ Acme.md")), Some(Keeper::Owner));
        assert_eq!(Keeper::of(&path("MEMORY/converſations/a.md")), Some(Keeper::Owner));
        assert_eq!(Keeper::of(&path("conversations/memory/a.md")), None);
    }
}
