//! The words by which a text speaks of a folder.

use foundation::paths::DocPath;
use foundation::upload::is_inbox;
use index::View;
use index::format::Format;
use text::name_key;

use crate::notes::MEMORY;

pub struct Name {
    /// A text must spell each of them: `clients/acme/2026` is named by "acme" with "2026".
    parts: Vec<String>,
    /// A folder that remains is called so too.
    pub is_shared: bool,
}

impl Name {
    /// A file, or one part of a subject that stays, has no name of its own: "budget" or "invoices" would match too much.
    pub fn of(folder: &DocPath, view: &View) -> Option<Self> {
        let (parent, own) = (folder.parent(), folder.file_name());
        let is_part =
            parent.components().count() >= 2 && view.within(&parent).iter().any(|entry| entry.path.parent() == parent);
        if is_part || own.eq_ignore_ascii_case(MEMORY) || is_inbox(own) || Format::of(folder).is_some() {
            return None;
        }
        let is_in_use = |name: &str| {
            let mut folders = view.documents().into_iter().map(|entry| entry.path.parent());
            name.eq_ignore_ascii_case(MEMORY) || folders.any(|folder| folder.components().any(|other| other == name))
        };
        // A folder at the top that went with it, such as `clients`, only sorted its contents.
        let above = parent.components().skip(1).filter(|name| !is_in_use(name));
        Some(Self { parts: above.chain([own]).map(name_key).collect(), is_shared: is_in_use(own) })
    }

    pub fn any_in<'a>(names: impl IntoIterator<Item = &'a Self>, text: &str) -> bool {
        let text = format!(" {} ", name_key(text));
        names.into_iter().any(|name| name.parts.iter().all(|part| text.contains(&format!(" {part} "))))
    }
}
