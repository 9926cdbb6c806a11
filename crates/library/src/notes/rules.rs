//! Where a caller may write.

use anyhow::{Result, bail, ensure};
use foundation::access::{Access, Caller, Scope};
use foundation::paths::DocPath;
use foundation::refusal;
use index::format::Format;
use text::{fold, name_key};

use super::Notes;

pub const MEMORY: &str = "memory";
/// In bytes. macOS opens no path of more than 1,024, and that includes the corpus's own folder.
const LONGEST_PATH: usize = 700;
const LONGEST_NAME: usize = 255;
const MOST_FOLDERS: usize = 20;
/// Agents load these as instructions, so writing one would steer every later conversation.
const INSTRUCTIONS: [&str; 8] = [
    "claude.md",
    "claude.local.md",
    "agents.md",
    "agents.override.md",
    "agent.md",
    "gemini.md",
    "skill.md",
    "copilot-instructions.md",
];

/// In any case: on a Mac, the notes for `memory/` land in a `Memory/` that was there first.
pub fn is_in_memory(path: &DocPath) -> bool {
    path.components().any(|name| name.eq_ignore_ascii_case(MEMORY))
}

impl Notes {
    /// The first is where a new note belongs. An empty path stands for the whole corpus.
    pub fn writable_folders(&self, access: &Access) -> Vec<DocPath> {
        if access.scope < Scope::Write {
            return Vec::new();
        }
        let everything = DocPath::default();
        let own = access.own_parts_of(&everything).into_iter();
        let mut folders: Vec<_> = own.map(memory_of).collect();
        // A person undoes changes wherever they can read.
        let widened = match access.caller {
            Caller::Key(_) => &self.config.writable[..],
            Caller::Person | Caller::Operator => std::slice::from_ref(&everything),
        };
        folders.extend(widened.iter().flat_map(|folder| access.own_parts_of(folder)));
        folders
    }

    /// The `memory/` for what concerns all of a key's work.
    pub fn own_memory(&self, access: &Access) -> Result<DocPath> {
        access.require(Scope::Write)?;
        own_folder(access).map(memory_of)
    }

    pub fn describe_writable(&self, access: &Access) -> String {
        let describe = |folder: &DocPath| if folder.is_root() { "any folder".to_owned() } else { format!("{folder}/") };
        self.writable_folders(access).iter().map(describe).collect::<Vec<_>>().join(", ")
    }

    fn is_in_writable_folder(&self, access: &Access, path: &DocPath) -> bool {
        let (parent, folders) = (path.parent(), self.writable_folders(access));
        let is_in_respelled = || folders.iter().any(|folder| parent.is_within(&self.index.corpus().spelling(folder)));
        parent.is_in_any(&folders) || is_in_respelled()
    }

    /// `path` is spelled as on the disk. A refusal quotes what was `typed`, and so tells nothing of what is there.
    pub fn check_writable(&self, access: &Access, path: &DocPath, typed: &DocPath) -> Result<()> {
        access.require(Scope::Write)?;
        let cause = if !access.owns(path) && access.sees(path) {
            "its folder is shared with this key for reading only"
        } else if !access.owns(path) && access.owns(typed) {
            "the disk spells its folder in another case than the key's limit does, so the key needs making again"
        } else if !access.owns(path) {
            "it is outside the writable folders"
        } else if !self.is_in_writable_folder(access, path) {
            &how_to_open(&typed.parent())
        } else if let Some(cause) = fault_in_name(path) {
            cause
        } else if Format::of(path) != Some(Format::Markdown) {
            "only Markdown is written, so its name must end in .md"
        } else {
            return Ok(());
        };
        bail!(refusal!(
            Forbidden,
            "{:?} cannot be written: {cause}. Markdown notes may be written under {}",
            typed.as_str(),
            self.describe_writable(access)
        ))
    }
}

/// Where a caller's things go when they name no folder. Of several, some may be shared with other clients' keys, so only
/// the one that the key is named after will do.
pub fn own_folder(access: &Access) -> Result<DocPath> {
    let mut folders = access.own_parts_of(&DocPath::default());
    if folders.len() > 1 {
        folders.retain(|folder| name_key(folder.file_name()) == name_key(&access.name));
    }
    let [folder] = &folders[..] else {
        bail!(refusal!(
            Forbidden,
            "the key {:?} has no one folder of its own; pair with one --folder, and --read-folder for the shared ones",
            access.name
        ))
    };
    Ok(folder.clone())
}

fn how_to_open(folder: &DocPath) -> String {
    let (what, name) = if folder.is_root() { ("the whole corpus", ".") } else { ("this one", folder.as_str()) };
    format!(
        "it is outside the writable folders (the owner opens {what} by adding {name:?} to `writable` under `[notes]` in \
         the config, and restarting the daemon)"
    )
}

fn memory_of(folder: DocPath) -> DocPath {
    if folder.components().any(|name| name == MEMORY) { folder } else { folder.child(MEMORY) }
}

/// Why nothing is ever written under this path, in whatever folder.
pub(crate) fn fault_in_name(path: &DocPath) -> Option<&'static str> {
    // Some file systems ignore invisible characters when they compare names.
    let invisible = |c: char| {
        c.is_control()
            || matches!(c, '\\' | '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}')
    };
    if path.components().any(|name| name.starts_with('.') || name == "node_modules") {
        Some("hidden files and folders are never written")
    } else if path.as_str().contains(invisible) {
        Some("its name holds a backslash or an invisible character")
    } else {
        INSTRUCTIONS.contains(&fold(path.file_name()).as_str()).then_some("agents load this file as instructions")
    }
}

/// A note that is created past these limits could be neither indexed nor backed up.
pub(crate) fn check_length(path: &DocPath) -> Result<()> {
    ensure!(
        path.as_str().len() <= LONGEST_PATH,
        refusal!(Invalid, "the path is over {LONGEST_PATH} bytes long; choose a shorter one")
    );
    ensure!(
        path.components().all(|name| name.len() <= LONGEST_NAME),
        refusal!(Invalid, "a name in the path is over {LONGEST_NAME} bytes long; choose a shorter one")
    );
    ensure!(
        path.parent().components().count() <= MOST_FOLDERS,
        refusal!(Invalid, "the path is over {MOST_FOLDERS} folders deep; choose a shallower one")
    );
    Ok(())
}
