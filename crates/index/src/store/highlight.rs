//! Shows where in a passage the query's words stand.

use std::ops::Range;

use text::groups::Groups;
use text::{PART, SAME_PLACE, words};

use super::forms::Form;

#[derive(Default)]
pub struct Highlighter {
    terms: foldhash::HashSet<String>,
    prefixes: Vec<String>,
}

/// Its terms are from everyone's vocabulary.
impl std::fmt::Debug for Highlighter {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Highlighter").finish_non_exhaustive()
    }
}

impl Highlighter {
    pub fn add(&mut self, forms: &[Form]) {
        for form in forms {
            let terms = form.terms.split([' ', SAME_PLACE]).map(|term| term.trim_start_matches(PART).to_owned());
            self.terms.extend(form.whole.iter().flatten().cloned());
            if form.prefix { self.prefixes.extend(terms) } else { self.terms.extend(terms) }
        }
    }

    /// The byte ranges of the matching words, in order.
    pub fn matches<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let wanted =
            |found: String| self.terms.contains(&found) || self.prefixes.iter().any(|prefix| found.starts_with(prefix));
        let (mut groups, mut group_end) = (Groups::new(text), 0);
        words(text)
            .filter(move |word| {
                if let Some(group) = groups.starting_at(word)
                    && group.new_terms().any(|term| self.terms.contains(term))
                {
                    group_end = group.end;
                }
                word.start < group_end
                    || wanted(word.term())
                    || word.parts().iter().any(|part| wanted(part.to_lowercase()))
            })
            .map(|word| word.start..word.end())
    }

    /// About `length` bytes of `text` where matches are densest, with an ellipsis at each cut.
    pub fn excerpt(&self, text: &str, length: usize) -> String {
        if text.len() <= length {
            return text.to_owned();
        }
        let starts: Vec<usize> = self.matches(text).map(|found| found.start).collect();
        let density =
            |number: &usize| starts[*number..].partition_point(|start| *start < starts[*number] + length * 3 / 4);
        let focus = (0..starts.len()).rev().max_by_key(density).map_or(0, |number| starts[number]);
        let mut start = text.floor_char_boundary(focus.saturating_sub(length / 5).min(text.len() - length));
        if start > 0 {
            start += text[start..focus.max(start)].find([' ', '\n']).map_or(0, |space| space + 1);
        }
        let mut end = text.floor_char_boundary(start + length);
        if end < text.len() {
            end = text[start..end]
                .rfind([' ', '\n'])
                .filter(|space| *space > length / 2)
                .map_or(end, |space| start + space);
        }
        [if start > 0 { "…" } else { "" }, &text[start..end], if end < text.len() { "…" } else { "" }].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn for_any_text_an_excerpt_is_a_short_part_of_it() {
        property::for_strings(
            &["7", " ", "\n", "word", "é", "日本語", "日本語日本語日本語", "😀"],
            3000,
            |text| {
                let highlighter = Highlighter { terms: ["7".into()].into_iter().collect(), prefixes: vec!["w".into()] };
                for length in [5, 12, 23, 280] {
                    let excerpt = highlighter.excerpt(text, length);
                    let inside = excerpt.trim_matches('…');
                    assert!(text.contains(inside) && inside.len() <= length);
                }
            },
        );
    }
}
