//! In Logseq a tag is a link to the page of its name. Elsewhere it is only a label.

use foundation::paths::DocPath;
use text::markdown::front_matter_length;

/// Whether a note lies in a graph's folders, or is written as one of its pages: fields, then nothing but blocks.
pub fn is_page(path: &DocPath, text: &str) -> bool {
    let is_outline = |line: &str| line.is_empty() || line.starts_with(['-', '\t', ' ']) || line.contains(":: ");
    matches!(path.parent().file_name(), "pages" | "journals")
        || (front_matter_length(text) == 0 && text.lines().all(is_outline))
}
