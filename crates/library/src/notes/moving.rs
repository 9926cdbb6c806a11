//! Moves a note, and mends the links that the move would break.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use foundation::access::Access;
use foundation::paths::DocPath;
use foundation::refusal;
use index::content_hash;
use index::documents::Documents;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use text::fold;
use text::markdown::{Link, Outline, has_valid_properties};

use super::disk::Disk;
use super::revisions::{self, MOVED_AWAY, RELINKED, Record};
use super::writers::Contribution;
use super::{Action, Changed, NewState, Notes, Warning, edit, existing, unread_version};

const ESCAPED_IN_LINKS: &AsciiSet =
    &CONTROLS.add(b' ').add(b'(').add(b')').add(b'<').add(b'>').add(b'#').add(b'%').add(b'"').add(b':');
const MOST_LISTED: usize = 100;
const NOT_UNDERSTOOD: &str = "a link is written in a way that is not understood";

/// The corpus on both sides of one move.
struct Move<'a> {
    from: &'a DocPath,
    to: &'a DocPath,
    before: Documents<'a>,
    after: Documents<'a>,
}

impl Notes {
    pub fn move_note(&self, access: &Access, from: &DocPath, to: &DocPath) -> Result<Changed> {
        let mut disk = self.disk.lock();
        let (from, current) = self.open(&mut disk, access, from)?;
        let current = existing(&from, current.as_ref())?;
        current.check_unlocked(&from)?;
        let to = self.destination(&mut disk, access, &from, to)?;
        let before = Documents::open(&self.index, access)?;
        let mut sources = linking_to(&before, &from)?;

        let bytes = &current.bytes;
        let records = [
            Record {
                path: &from,
                action: MOVED_AWAY,
                other_path: Some(&to),
                mode: Some(current.mode()),
                is_first: false,
                bytes,
                contribution: None,
            },
            Record {
                path: &to,
                action: "moved here",
                other_path: Some(&from),
                mode: None,
                is_first: true,
                bytes,
                contribution: Some(self.contribution(
                    access,
                    &[&from],
                    bytes,
                    Contribution::Handled(content_hash(bytes)),
                )?),
            },
        ];
        let recorded = revisions::record(&self.state, Some(access), records)?;
        disk.rename(&from, &to).inspect_err(|_| revisions::withdraw(&self.state, &recorded))?;
        self.activity.record(access, "moved", from.as_str(), [&from, &to]);
        let mut changed =
            Changed { path: to.clone(), version: Some(unread_version(&current.version)), ..Changed::default() };
        self.reindex(vec![from.clone(), to.clone()], &mut changed);

        let moved = Move { from: &from, to: &to, before, after: Documents::open(&self.index, access)? };
        // The new name may draw links that led to a namesake.
        sources.extend(linking_to(&moved.after, &to)?);
        for source in sources.into_iter().chain([to.clone()]) {
            match self.mend_links(&mut disk, access, &moved, &source) {
                Ok(None) => {}
                Ok(Some(mended)) if source == to => changed.version = mended.version,
                Ok(Some(_)) => changed.links_updated.push(source),
                Err(_) => changed.links_not_updated.push(source),
            }
        }
        self.reindex(changed.links_updated.iter().chain([&to]).cloned().collect(), &mut changed);
        changed.warnings.dedup();
        Ok(changed)
    }

    /// A free path, or the note's own with its name spelled in another way.
    fn destination(&self, disk: &mut Disk, access: &Access, from: &DocPath, typed: &DocPath) -> Result<DocPath> {
        match self.open(disk, access, typed)? {
            (to, None) => Ok(to),
            (to, Some(_)) if to == *from && typed.file_name() != from.file_name() => {
                let respelled = from.parent().child(typed.file_name());
                self.check_not_ignored(&respelled, typed)?;
                Ok(respelled)
            }
            (to, Some(_)) if to == *from && typed != from => {
                bail!(refusal!(Conflict, "it is there already, as {from}; only the owner can respell a folder's name"))
            }
            (to, Some(_)) => bail!(refusal!(Conflict, "{to} exists, and is never overwritten; choose another name")),
        }
    }

    /// `None` when its links still lead where they did.
    fn mend_links(&self, disk: &mut Disk, access: &Access, moved: &Move, source: &DocPath) -> Result<Option<Changed>> {
        let current = disk.read(source)?;
        let text = edit::text_of(source, &existing(source, current.as_ref())?.bytes)?;
        let mended = moved.mend(source, text)?;
        if mended == text {
            return Ok(None);
        }
        self.check_writable(access, source, source)?;
        self.commit(disk, access, source, Action::part(RELINKED), current, &NewState::text(mended)).map(Some)
    }
}

impl Changed {
    /// Leaves each list of links as many paths as fit `most_bytes`, and warns of the cut.
    pub fn cut_lists_to(&mut self, most_bytes: usize) {
        for list in [&mut self.links_updated, &mut self.links_not_updated] {
            let mut bytes = 0;
            let fits = |path: &&DocPath| {
                bytes += path.as_str().len() + r#""","#.len();
                bytes <= most_bytes
            };
            let kept = list.iter().take(MOST_LISTED).take_while(fits).count();
            if kept < list.len() {
                self.warnings.push(Warning::ListCut { total: list.len(), kept });
                list.truncate(kept);
            }
        }
    }
}

impl Move<'_> {
    fn mend(&self, source: &DocPath, text: &str) -> Result<String> {
        let old_source = if source == self.to { self.from } else { source };
        let mut edits = Vec::new();
        let outline = Outline::read(text);
        ensure!(!outline.is_cut_short, refusal!(Invalid, "it holds too many links to mend"));
        for (link, place) in outline.links {
            let target = match self.before.follow(old_source, &link)? {
                Some(entry) if entry.path == *self.from => self.to.clone(),
                Some(entry) => entry.path.clone(),
                // An image, or a note still to be written, beside the note's old place.
                None if !link.wiki && !link.target.starts_with('/') && old_source.parent() != source.parent() => {
                    let Some(place) = old_source.parent().follow(&link.target) else { continue };
                    // One that is found by its name, or from the top of the vault, still is.
                    let image = |source| self.after.follow_image(source, &link);
                    match image(old_source) {
                        Some(found) if found != place && image(source).as_ref() == Some(&found) => continue,
                        found => found.unwrap_or(place),
                    }
                }
                None => continue,
            };
            let leads_there = |link: &Link| {
                Ok::<_, anyhow::Error>(self.after.follow(source, link)?.is_some_and(|entry| entry.path == target))
            };
            // Obsidian would still find the target by its name, but other programs read a relative link as a path.
            let was_path = old_source.parent().follow(&link.target).filter(|_| !link.wiki);
            let was_path = was_path.is_some_and(|place| place == target || place == *self.from);
            let is_path = source.parent().follow(&link.target).as_ref() == Some(&target);
            // Here the old name may still be the note's title, but Obsidian does not follow titles.
            let renamed = target == *self.to && names_file(&link, self.from) && !names_file(&link, self.to);
            if is_path && !link.wiki || !was_path && !renamed && leads_there(&link)? {
                continue;
            }
            let written = if link.wiki {
                let whole = target
                    .as_str()
                    .strip_suffix(".md")
                    .filter(|_| !link.target.ends_with(".md"))
                    .unwrap_or(target.as_str());
                let short = Link { target: whole.rsplit('/').next().unwrap_or(whole).to_owned(), wiki: true };
                if !link.target.contains('/') && leads_there(&short)? { short.target } else { whole.to_owned() }
            } else {
                // Only ASCII is escaped: accents stay readable.
                let escape = |c: char| {
                    if c.is_ascii() {
                        utf8_percent_encode(&c.to_string(), ESCAPED_IN_LINKS).to_string()
                    } else {
                        c.into()
                    }
                };
                relative(&source.parent(), &target).chars().map(escape).collect()
            };
            ensure!(
                !link.wiki || !written.contains(['#', '|', '[', ']']),
                refusal!(Invalid, "a wikilink cannot hold this name")
            );
            let found = target_in(&text[place.clone()], &link).context(NOT_UNDERSTOOD)?;
            edits.push((place.start + found.start..place.start + found.end, written));
        }
        // Several links may share one definition.
        edits.sort_by_key(|(place, _)| place.start);
        edits.dedup();
        let (mut mended, mut kept_from) = (String::new(), 0);
        for (place, written) in edits {
            mended.extend([text.get(kept_from..place.start).context(NOT_UNDERSTOOD)?, &written]);
            kept_from = place.end;
        }
        mended.push_str(&text[kept_from..]);
        ensure!(
            has_valid_properties(&mended) || !has_valid_properties(text),
            refusal!(Invalid, "the name would break the front matter")
        );
        Ok(mended)
    }
}

fn linking_to(documents: &Documents, path: &DocPath) -> Result<BTreeSet<DocPath>> {
    let linked = documents.view.at(path).map(|entry| documents.links(entry)).transpose()?;
    Ok(linked.iter().flat_map(|linked| &linked.incoming).map(|entry| entry.path.clone()).collect())
}

fn names_file(link: &Link, path: &DocPath) -> bool {
    let name = fold(link.target.rsplit('/').next().unwrap_or_default());
    [path.stem(), path.file_name()].map(fold).contains(&name)
}

fn relative(folder: &DocPath, target: &DocPath) -> String {
    let shared = folder.components().zip(target.parent().components()).take_while(|(a, b)| a == b).count();
    folder.components().skip(shared).map(|_| "..").chain(target.components().skip(shared)).collect::<Vec<_>>().join("/")
}

/// Where the link's target stands in its source text.
fn target_in(source: &str, link: &Link) -> Option<Range<usize>> {
    let opening = if link.wiki { source.find("[[") } else { source.rfind("](").or(source.find("]:")) };
    // The source of an HTML attribute is its value alone.
    let opening = opening.map_or(0, |marks| marks + 2);
    let start = source.len() - source[opening..].trim_start_matches([' ', '<', '\n', '\r']).len();
    let rest = &source[start..];
    let mut ends = rest.char_indices().map(|(at, c)| at + c.len_utf8()).take(link.target.len() * 3);
    let end = ends.find(|end| {
        rest[..*end] == link.target || percent_decode_str(&rest[..*end]).decode_utf8_lossy() == link.target
    })?;
    Some(start..start + end)
}
