//! The zip archive around Office, OpenDocument and EPUB files, and the links between its parts.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::io::{Cursor, Read};

use anyhow::{Context, ensure};
use percent_encoding::percent_decode_str;
use text::decode;
use zip::ZipArchive;

use super::container;
use super::document::{Document, NoText};
use super::protocol::MIB;
use super::xml::{self, Element, Node};

/// An archive is refused when it expands both past this size and by more than this ratio.
const SUSPECT_BYTES: u64 = 128 * MIB;
const SUSPECT_RATIO: u64 = 100;

pub struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// Entries by lower-case name: Office ignores case, and some writers use backslashes.
    entries: HashMap<String, usize>,
    /// The first failure that reading went past.
    damage: RefCell<Option<anyhow::Error>>,
}

/// The parts that one Office part links to, by relationship id: their kind and path.
#[derive(Default)]
pub struct Links(BTreeMap<String, (String, String)>);

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> anyhow::Result<Self> {
        ensure!(!container::is_encrypted_office(bytes), NoText::Password);
        ensure!(!container::is_compound(bytes), "it is in the old binary Office format");
        let mut archive = ZipArchive::new(Cursor::new(bytes)).context("it is not a complete zip archive")?;
        let names = archive.file_names_raw().map(|name| decode(name).replace('\\', "/").to_lowercase());
        let entries = names.zip(0..).collect();
        let mut expanded = 0u64;
        for index in 0..archive.len() {
            // A damaged picture must not cost the text.
            let Ok(entry) = archive.by_index_raw(index) else { continue };
            ensure!(!entry.encrypted(), NoText::Password);
            expanded = expanded.saturating_add(entry.size());
        }
        ensure!(expanded <= SUSPECT_BYTES.max(bytes.len() as u64 * SUSPECT_RATIO), NoText::Swollen(expanded / MIB));
        Ok(Self { archive, entries, damage: RefCell::default() })
    }

    pub fn has(&self, path: &str) -> bool {
        self.entries.contains_key(&path.to_lowercase())
    }

    pub fn text(&self, path: &str) -> anyhow::Result<String> {
        let index = *self.entries.get(&path.to_lowercase()).with_context(|| format!("{path} is missing"))?;
        // Clones share the directory.
        let mut archive = self.archive.clone();
        let entry = archive.by_index(index).with_context(|| format!("{path} is damaged"))?;
        let declared = entry.size();
        let mut bytes = Vec::new();
        entry.take(declared + 1).read_to_end(&mut bytes).with_context(|| format!("{path} is damaged"))?;
        ensure!(bytes.len() as u64 <= declared, "{path} is larger than the archive says");
        Ok(decode(&bytes).into_owned())
    }

    /// The text of a part that a sound file may lack; empty when it does.
    pub fn optional_text(&self, path: Option<&str>) -> anyhow::Result<String> {
        path.filter(|path| self.has(path)).map_or(Ok(String::new()), |path| self.text(path))
    }

    /// Lets reading go on after a failure, which `outcome` then reports.
    pub fn tolerate<T: Default>(&self, result: anyhow::Result<T>) -> T {
        result.unwrap_or_else(|error| {
            self.damage.borrow_mut().get_or_insert(error);
            T::default()
        })
    }

    /// Reads a part whose absence or damage must not cost the others.
    pub fn read_optional<T: Default>(&self, path: Option<&str>, read: impl FnOnce(&Element) -> T) -> T {
        self.tolerate(self.optional_text(path).and_then(|source| Ok(read(&xml::parse(&source)?))))
    }

    pub fn outcome(&self) -> anyhow::Result<()> {
        self.damage.take().map_or(Ok(()), Err)
    }

    /// The links of an Office part, or with an empty path those of the package.
    pub fn links(&self, part: &str) -> anyhow::Result<Links> {
        let (folder, name) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
        let source = self.optional_text(Some(&format!("{folder}_rels/{name}.rels")))?;
        let root = xml::parse(&source)?;
        let links = root.elements().filter_map(|link| {
            let kind = link.attribute("Type")?.rsplit('/').next()?.to_owned();
            Some((link.attribute("Id")?.into_owned(), (kind, resolve(part, &link.attribute("Target")?))))
        });
        Ok(Links(links.collect()))
    }

    /// The path of an Office file's main part.
    pub fn main_part(&self) -> anyhow::Result<String> {
        Ok(self.links("")?.first("officeDocument").context("it holds no Office document")?.to_owned())
    }

    /// Offers the title and the date found in a metadata part. Damage there loses no text, so it is not reported.
    pub fn offer_metadata(&self, path: &str, document: &mut Document) {
        let Ok(source) = self.text(path) else { return };
        let Ok(root) = xml::parse(&source) else { return };
        if let Some(title) = root.find_all("title").first() {
            let lines = title.nodes.iter().map(|node| match node {
                Node::Text(text) => text.to_string(),
                Node::Element(inner) => format!(" {}", inner.text()),
            });
            document.offer_title(&lines.collect::<String>());
        }
        let date_name = match root.name() {
            // EPUB, then OpenDocument, then Office.
            "package" => "date",
            "document-meta" => "creation-date",
            _ => "created",
        };
        for date in root.find_all(date_name) {
            if date.attribute("event").is_none_or(|event| event != "modification") {
                document.offer_date(&date.text());
            }
        }
    }
}

impl Links {
    pub fn path(&self, id: &str) -> Option<&str> {
        self.0.get(id).map(|(_, path)| path.as_str())
    }

    pub fn all(&self, wanted: &'static str) -> impl Iterator<Item = &str> {
        self.0.values().filter(move |(kind, _)| kind == wanted).map(|(_, path)| path.as_str())
    }

    pub fn first(&self, kind: &'static str) -> Option<&str> {
        self.all(kind).next()
    }
}

/// The path in the archive of the address `target`, written in the part `base`.
pub fn resolve(base: &str, target: &str) -> String {
    let target = percent_decode_str(target).decode_utf8_lossy();
    let mut path: Vec<&str> = if target.starts_with('/') { Vec::new() } else { base.split('/').collect() };
    path.pop();
    for segment in target.split(['/', '\\']) {
        match segment {
            "" | "." => {}
            ".." => {
                path.pop();
            }
            name => path.push(name),
        }
    }
    path.join("/")
}
