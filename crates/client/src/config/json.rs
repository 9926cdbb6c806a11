//! Edits JSON by splicing its text, so that every other byte stays. No tree of the whole file is ever built.
//!
//! The CST of `jsonc-parser` will not do: it refuses half a surrogate pair, which JavaScript writes when it cuts a
//! string; edits the first of two members with one name, where JavaScript reads the last; lays a one-line object out
//! anew; and takes twice the time and memory on a 20 MB file of small values.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::fault::fault_after;

const BOM: &str = "\u{feff}";
/// JSON has no other white space, though a comment may end in some.
const SPACE: [char; 4] = [' ', '\t', '\n', '\r'];
/// Stands in `plain` for a trailing comma, which tells it from a comma in a comment.
const SPARE_COMMA: &str = "\t";

pub struct JsonText {
    text: String,
    /// The same with white space for all that is not strict JSON, so that offsets agree.
    plain: String,
    /// Where the outermost object opens.
    root: usize,
}

struct Member {
    name: String,
    start: usize,
    value: Range<usize>,
}

struct RawMembers;

impl<'a> Visitor<'a> for RawMembers {
    type Value = Vec<(&'a RawValue, &'a RawValue)>;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

/// Stops at a fault, which the strict parser then reports.
fn blank_extensions(plain: &mut String) {
    let text = plain.clone();
    let mut scanner = Scanner::new(&text, &ScannerOptions::default());
    let (mut comma, mut after_value) = (None, false);
    while let Ok(Some(token)) = scanner.scan() {
        let span = scanner.token_start()..scanner.token_end();
        if matches!(token, Token::CommentLine(_) | Token::CommentBlock(_)) {
            let blanks: String =
                text[span.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
            plain.replace_range(span, &blanks);
            continue;
        }
        if let (Token::CloseBrace | Token::CloseBracket, Some(comma)) = (&token, comma.take()) {
            plain.replace_range(comma, SPARE_COMMA);
        }
        comma = (token == Token::Comma && after_value).then_some(span);
        after_value = !matches!(token, Token::Comma | Token::Colon | Token::OpenBrace | Token::OpenBracket);
    }
}

impl JsonText {
    pub fn parse(text: &str, comments: bool) -> Result<Self> {
        let mut plain = text.to_owned();
        if text.starts_with(BOM) {
            plain.replace_range(..BOM.len(), "   ");
        }
        if comments {
            blank_extensions(&mut plain);
        }
        let root = plain.len() - plain.trim_ascii_start().len();
        if root == plain.len() {
            let object = if text.is_empty() || text.ends_with('\n') { "{}\n" } else { "\n{}\n" };
            return Self::parse(&format!("{text}{object}"), comments);
        }
        serde_json::from_str::<IgnoredAny>(&plain)?;
        ensure!(plain[root..].starts_with('{'), fault_after(&plain[..root], "expected an object"));
        Ok(Self { text: text.into(), plain, root })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    fn is_object(&self, at: usize) -> bool {
        self.plain[at..].starts_with('{')
    }

    /// Of the object that opens at `object`; any other value has none.
    fn members(&self, object: usize) -> Result<Vec<Member>> {
        if !self.is_object(object) {
            return Ok(Vec::new());
        }
        let offset = |raw: &RawValue| raw.get().as_ptr().addr() - self.plain.as_ptr().addr();
        let member = |(name, value): (&RawValue, &RawValue)| Member {
            // JavaScript allows half a surrogate pair, and no name that is looked for has one.
            name: serde_json::from_str(name.get()).unwrap_or_else(|_| name.get().into()),
            start: offset(name),
            value: offset(value)..offset(value) + value.get().len(),
        };
        let raw = serde_json::Deserializer::from_str(&self.plain[object..]).deserialize_map(RawMembers)?;
        Ok(raw.into_iter().map(member).collect())
    }

    /// Of two members with one name, the last counts, as in JavaScript.
    fn find(&self, object: usize, place: &[&str]) -> Result<Option<Range<usize>>> {
        let mut found = object..self.plain.len();
        for name in place {
            let Some(member) = self.members(found.start)?.into_iter().rfind(|member| member.name == *name) else {
                return Ok(None);
            };
            found = member.value;
        }
        Ok(Some(found))
    }

    fn value(&self, object: usize, place: &[&str]) -> Result<Option<Value>> {
        Ok(self.find(object, place)?.map(|span| serde_json::from_str(&self.plain[span])).transpose()?)
    }

    pub fn get(&self, place: &[&str]) -> Result<Option<Value>> {
        self.value(self.root, place)
    }

    pub fn field_of_each(&self, block: &str, field: &str) -> Result<Vec<(String, Value)>> {
        let Some(block) = self.find(self.root, &[block])? else { return Ok(Vec::new()) };
        let field = |member: Member| Ok(self.value(member.value.start, &[field])?.map(|value| (member.name, value)));
        self.members(block.start)?.into_iter().map(field).filter_map(Result::transpose).collect()
    }

    pub fn set(&mut self, place: &[&str], value: Option<&Value>) -> Result<()> {
        self.set_in(self.root, place, value)
    }

    fn set_in(&mut self, object: usize, place: &[&str], value: Option<&Value>) -> Result<()> {
        let (name, deeper) = place.split_first().context("no key is named")?;
        let members = self.members(object)?;
        let nested = |value: &Value| deeper.iter().rfold(value.clone(), |inner, name| json!({*name: inner}));
        let Some(index) = members.iter().rposition(|member| member.name == *name) else {
            if let Some(value) = value {
                self.append(object, members.last(), name, &nested(value));
            }
            return Ok(());
        };
        let span = members[index].value.clone();
        if !deeper.is_empty() && &self.plain[span.clone()] != "null" {
            ensure!(self.is_object(span.start), fault_after(&self.text[..span.start], "expected an object"));
            return self.set_in(span.start, deeper, value);
        }
        let Some(new) = value.map(nested) else {
            if deeper.is_empty() {
                self.remove(&members, index);
                // An earlier member of the same name would count now.
                return self.set_in(object, place, None);
            }
            return Ok(());
        };
        match (serde_json::from_str(&self.plain[span.clone()])?, &new) {
            (Value::Object(old), Value::Object(new)) => {
                let names = new.keys().chain(old.keys().filter(|name| !new.contains_key(*name)));
                for name in names.filter(|name| old.get(*name) != new.get(*name)) {
                    self.set_in(span.start, &[name], new.get(name))?;
                }
            }
            _ => {
                let spread = self.text[object..span.start].contains('\n');
                let printed = if spread { self.pretty(&new, self.indent_at(span.start)) } else { new.to_string() };
                self.splice(span, &printed);
            }
        }
        Ok(())
    }

    fn splice(&mut self, span: Range<usize>, new: &str) {
        self.text.replace_range(span.clone(), new);
        self.plain.replace_range(span, new);
    }

    fn newline(&self) -> &'static str {
        if self.text.find('\n').is_some_and(|end| self.text[..end].ends_with('\r')) { "\r\n" } else { "\n" }
    }

    fn indent_at(&self, at: usize) -> &str {
        let line = self.text[..at].rsplit('\n').next().unwrap_or_default();
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    /// One level of indentation, as the file's first member has it.
    fn step(&self) -> &str {
        let first = self.plain[self.root..].find('"').map(|offset| self.indent_at(self.root + offset));
        first.filter(|indent| !indent.is_empty()).unwrap_or("  ")
    }

    fn pretty(&self, value: &Value, indent: &str) -> String {
        let (printed, step) = (format!("{value:#}"), self.step());
        let lines = printed.lines().map(|line| {
            let bare = line.trim_start_matches(' ');
            step.repeat((line.len() - bare.len()) / 2) + bare
        });
        lines.collect::<Vec<_>>().join(&format!("{}{indent}", self.newline()))
    }

    /// Where the next thing that is strict JSON begins.
    fn next_token(&self, from: usize) -> usize {
        self.plain.len() - self.plain[from..].trim_ascii_start().len()
    }

    fn spare_comma(&self, mut span: Range<usize>) -> Option<usize> {
        span.find(|at| self.text.as_bytes()[*at] == b',' && self.plain[*at..].starts_with(SPARE_COMMA))
    }

    /// The member goes after any comment that follows the last one.
    fn append(&mut self, object: usize, last: Option<&Member>, name: &str, value: &Value) {
        let after = last.map_or(object + 1, |last| last.value.end);
        let close = self.next_token(after);
        let end = self.text[..close].trim_end_matches(SPACE).len();
        let spare = self.spare_comma(after..close);
        let closes_on_own_line = self.text[end..close].contains(['\n', '\r']);
        let (name, newline) = (json!(name), self.newline());
        let member = if closes_on_own_line || (last.is_none() && self.text.contains('\n')) {
            let outer = self.indent_at(object);
            let beside = last.filter(|last| self.text[object..last.start].contains('\n'));
            let indent = beside.map_or(format!("{outer}{}", self.step()), |last| self.indent_at(last.start).into());
            let closing = if closes_on_own_line { String::new() } else { format!("{newline}{outer}") };
            format!("{newline}{indent}{name}: {}{closing}", self.pretty(value, &indent))
        } else {
            format!("{name}:{value}")
        };
        self.splice(end..end, &member);
        match spare {
            Some(comma) => self.splice(comma..comma + 1, ","),
            None if last.is_some() => self.splice(after..after, ","),
            None => {}
        }
    }

    fn remove(&mut self, members: &[Member], index: usize) {
        let Member { start, value, .. } = &members[index];
        let (next, is_last) = (self.next_token(value.end), index + 1 == members.len());
        let following = if is_last { self.spare_comma(value.end..next) } else { Some(next) };
        if let Some(comma) = following {
            self.splice(comma..comma + 1, "");
        }
        // The white space before it goes too, unless it is what ends a comment.
        let before = self.text[..*start].trim_end_matches(SPACE).len();
        let ends_comment = self.plain[..before].ends_with(' ') && !self.text[value.end..].starts_with(self.newline());
        self.splice(if ends_comment { *start } else { before }..value.end, "");
        if is_last && index > 0 {
            let comma = self.next_token(members[index - 1].value.end);
            match following {
                Some(_) => self.plain.replace_range(comma..comma + 1, SPARE_COMMA),
                None => self.splice(comma..comma + 1, ""),
            }
        }
    }
}

#[cfg(test)]
#[path = "json_tests.rs"]
mod tests;
