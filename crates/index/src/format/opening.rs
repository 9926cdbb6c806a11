//! What a document says of itself at its top, in properties or in plain lines such as `Status: superseded`.

use text::markdown::front_matter_length;
use text::markdown::properties::Properties;

const MOST_LINES: usize = 8;
/// In bytes.
const LONGEST: usize = 800;

pub struct Opening<'a> {
    properties: &'a Properties,
    /// Above its second heading, and in a Status section that follows at once.
    lines: Vec<&'a str>,
}

fn opens_section(line: &str) -> bool {
    line.starts_with("##") && !["status", "statut"].contains(&text::name_key(line).as_str())
}

impl<'a> Opening<'a> {
    pub fn new(text: &'a str, properties: &'a Properties) -> Self {
        let body = &text[front_matter_length(text)..];
        let lines = body[..body.floor_char_boundary(LONGEST)].lines().filter(|line| !line.trim().is_empty());
        let lines = lines.enumerate().take_while(|(number, line)| *number == 0 || !opens_section(line));
        Self { properties, lines: lines.take(MOST_LINES).map(|(_, line)| line).collect() }
    }

    /// Its lines, but for the items of a list.
    pub fn statements(&self) -> impl Iterator<Item = &'a str> {
        self.lines
            .iter()
            .copied()
            .filter(|line| !["- ", "* ", "+ "].iter().any(|mark| line.trim_start().starts_with(mark)))
    }

    /// `key` is in lower case.
    pub fn value(&self, key: &str) -> Option<&'a str> {
        let declared = self.properties.iter().find(|(own, _)| own == key).map(|(_, value)| value.as_str());
        declared.or_else(|| {
            let mut pairs = self
                .lines
                .iter()
                .filter_map(|line| line.trim_start_matches(|c: char| !c.is_alphanumeric()).split_once(':'));
            let (_, value) = pairs.find(|(own, _)| own.trim_end_matches([' ', '*']).to_lowercase() == key)?;
            Some(value.trim_start_matches([' ', '*', ':']).trim_end())
        })
    }
}
