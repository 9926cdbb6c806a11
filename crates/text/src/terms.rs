//! The terms that the index holds for a text: its words, their parts and their groups.

use super::groups::{Group, Groups};
use super::words::{LONGEST_WORD, push_term, words};

/// Starts a term that is only a part of a word: `^retry` in `retryPolicy`.
pub const PART: char = '^';
/// Starts a term that stands for a group of words, at the first of them: `^^vuejs` for `Vue.js`. Like a part, it is no
/// word of the text, so it starts as one does.
pub const JOINED: &str = "^^";
/// Joins terms that stand at one position.
pub const SAME_PLACE: char = '|';

/// Appends the terms of `text`, each position ended by a space. Returns the number of words.
pub fn push_terms(text: &str, out: &mut String) -> usize {
    let (mut count, mut groups) = (0, Groups::new(text));
    for word in words(text) {
        if word.plain && word.text.len() <= LONGEST_WORD {
            out.push_str(word.text);
        } else {
            push_term(word.text, out);
            for part in word.parts() {
                out.extend([SAME_PLACE, PART]);
                push_term(part, out);
            }
        }
        for term in groups.starting_at(&word).iter().flat_map(Group::new_terms) {
            out.push(SAME_PLACE);
            out.extend([JOINED, term]);
        }
        out.push(' ');
        count += 1;
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fold;

    fn terms(text: &str) -> String {
        let mut out = String::new();
        push_terms(text, &mut out);
        out
    }

    #[test]
    fn identifiers_keep_their_whole_and_their_parts() {
        assert_eq!(terms("retryPolicy HTTPServer URLs"), "retrypolicy|^retry|^policy httpserver|^http|^server urls ");
        assert_eq!(terms("C++ C# v2 3f9a0c"), "c++|^c c#|^c v2|^v|^2 3f9a0c ");
    }

    #[test]
    fn spellings_of_one_word_give_one_term() {
        assert_eq!(terms("L’E\u{301}te\u{301} ﬁnal ex\u{ad}act"), "l été final exact ");
        assert_eq!(terms("\x1b[1;31merror\x1b[0m"), "error ");
        assert_eq!(terms("東京に"), "東 京 に ");
        assert_eq!(fold("Cœur ÉTÉ"), "coeur ete");
    }
}
