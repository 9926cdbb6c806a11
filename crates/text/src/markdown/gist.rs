//! A chunk as the embedding model reads it.

use super::{Trail, front_matter_length, properties};

/// The title and headings that say what the chunk is about, its prose, then the values of its front matter. Heading
/// marks and property names are alike in every note, and would make all notes look alike.
pub fn gist(title: &str, heading: &Trail, text: &str) -> String {
    let (front_matter, mut prose) = text.split_at(front_matter_length(text));
    loop {
        let (line, rest) = prose.trim_start().split_once('\n').unwrap_or((prose.trim_start(), ""));
        if !line.starts_with('#') || !heading.as_str().contains(line.trim_start_matches('#').trim()) {
            break;
        }
        prose = rest;
    }
    let values = match properties::read(front_matter) {
        Ok(properties) => properties.into_iter().filter(|(key, _)| key != "title").map(|(_, value)| value).collect(),
        Err(_) => vec![front_matter.to_owned()],
    };
    let (subject, values) = (Trail::of([title, heading.as_str()]), values.join(", "));
    [subject.as_str(), prose.trim(), &values].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}
