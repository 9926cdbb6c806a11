//! Finds the section that a caller names.

use std::ops::Range;

use anyhow::{Result, bail};
use foundation::refusal;

use super::outline::trail_of;
use super::{Heading, Outline, Trail};
use crate::name_key;

const MOST_LISTED: usize = 40;

impl Outline {
    /// The one section that `name` means, with its subsections. `name` is a heading, a trail (`A > B`), or the
    /// `Slide 3` of `Slide 3: Title`; `Name (2)` picks among repeated headings.
    pub fn section(&self, name: &str) -> Result<(&Heading, Range<usize>)> {
        let mut found = self.named(name);
        // Names match without their punctuation, but `Notes (2)` is the second `Notes` sooner than `Notes 2`.
        if !found.iter().any(|(_, trail)| trail.ends_with(')'))
            && let Some((name, rank)) = name.trim_end().strip_suffix(')').and_then(|name| name.rsplit_once('('))
            && let Some(rank) = rank.parse::<usize>().ok().and_then(|rank| rank.checked_sub(1))
            && let Some(ranked) = self.named(name).into_iter().nth(rank)
        {
            found = vec![ranked];
        }
        let listed = |trails: Vec<String>| format!("{:?}", &trails[..trails.len().min(MOST_LISTED)]);
        match found[..] {
            [(number, _)] => {
                let heading = &self.headings[number];
                let next = self.headings[number + 1..].iter().find(|next| next.level <= heading.level);
                let end = next.map_or(self.length.max(heading.place.end), |next| next.place.start);
                let is_last_lane = |archive: &usize| (heading.place.end..end).contains(archive);
                Ok((heading, heading.place.start..self.archive.filter(is_last_lane).unwrap_or(end)))
            }
            [] => bail!(refusal!(
                NotFound,
                "no section is called {name:?}; the headings are {}",
                listed(self.headings.iter().map(|heading| heading.text.clone()).collect())
            )),
            _ => bail!(refusal!(
                Invalid,
                "the section {name:?} is ambiguous: it matches {}; give its trail, or its rank as in \"{name} (2)\"",
                listed(found.into_iter().map(|(_, trail)| trail).collect())
            )),
        }
    }

    fn named(&self, name: &str) -> Vec<(usize, String)> {
        let name = name.trim_start_matches(['#', ' ']);
        // It may have been copied with its markup.
        let as_read = Self::read(&format!("# {name}")).headings.pop().map(|heading| heading.text).unwrap_or_default();
        let parts: [fn(&str) -> &str; 3] = [
            |text| text,
            |text| text.split_once(':').map_or(text, |(label, _)| label),
            |text| text.split_once(':').map_or(text, |(_, title)| title),
        ];
        for key in [name_key, key_without_emoji] {
            let keys = |trail: &str| Trail::from(trail.to_owned()).headings().map(key).collect::<Vec<_>>();
            for name in [name, &as_read].into_iter().filter(|name| !name.is_empty()) {
                let wanted = keys(name);
                for part in parts {
                    let matches = |trail: &[&Heading]| {
                        trail
                            .iter()
                            .flat_map(|heading| keys(part(&heading.text)))
                            .collect::<Vec<_>>()
                            .ends_with(&wanted)
                    };
                    let trails = self.trails().enumerate().filter(|(_, trail)| matches(trail));
                    let found: Vec<_> = trails.map(|(number, trail)| (number, trail_of(&trail).to_string())).collect();
                    if !found.is_empty() {
                        return found;
                    }
                }
            }
        }
        Vec::new()
    }
}

fn key_without_emoji(heading: &str) -> String {
    let key = name_key(heading);
    let words: Vec<&str> = key.split(' ').filter(|word| word.contains(char::is_alphanumeric)).collect();
    if words.is_empty() { key } else { words.join(" ") }
}
