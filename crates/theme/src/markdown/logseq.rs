//! Rewrites Logseq's syntax in Obsidian's, one line at a time.

use text::markdown::fence_after;

/// Longer than any that the code in a block is likely to hold.
const FENCE: &str = "~~~~~~~~";
const CODE_BLOCKS: [&str; 5] = ["SRC", "EXAMPLE", "QUERY", "EXPORT", "VERSE"];
/// Logseq keeps these for itself, and those that start with `logseq.`.
const HIDDEN_PROPERTIES: &str = "card-last-interval card-repeats card-ease-factor card-next-schedule card-last-reviewed \
    card-last-score query-table query-properties query-sort-by query-sort-desc background-color ls-type hl-page hl-color hl-type \
    hl-stamp template-including-parent";
/// These too, when their value is a number, `true` or `false`. Otherwise they are the writer's own.
const HIDDEN_SETTINGS: [&str; 5] = ["collapsed", "heading", "created-at", "updated-at", "last-modified-at"];
const UUID_LENGTH: usize = 36;

/// What a `#+BEGIN_NAME` or a `:LOGBOOK:` has opened.
#[derive(Clone, Copy, PartialEq)]
enum Section {
    Code,
    Quote,
    Hidden,
}

#[derive(Default)]
pub struct Outline {
    /// With the line that ends it, and the column at which it stands.
    section: Option<(Section, String, usize)>,
    fence: String,
}

/// The id in `((id))`.
pub fn block_reference(text: &str) -> Option<&str> {
    text.strip_prefix("((")?.strip_suffix("))").filter(|id| is_uuid(id))
}

fn is_uuid(id: &str) -> bool {
    id.len() == UUID_LENGTH && id.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

fn is_hidden(key: &str, value: &str) -> bool {
    let (key, is_setting) = (key.replace('_', "-"), value.parse::<u64>().is_ok() || value.parse::<bool>().is_ok());
    key.starts_with("logseq.")
        || HIDDEN_PROPERTIES.split(' ').any(|name| name == key)
        || (is_setting && HIDDEN_SETTINGS.contains(&&*key))
}

/// The key and the value of `key:: value`.
pub fn property(content: &str) -> Option<(&str, &str)> {
    let (key, value) = content.split_once("::")?;
    let is_key = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c));
    (is_key && (value.is_empty() || value.starts_with([' ', '\n']))).then(|| (key, value.trim()))
}

impl Outline {
    pub fn rewrite(&mut self, line: &str) -> String {
        let after_indent = line.trim_start_matches([' ', '\t']);
        let content = after_indent.strip_prefix("- ").unwrap_or(after_indent);
        let (indent, lead) = (&line[..line.len() - after_indent.len()], &line[..line.len() - content.len()]);
        let starts_block = lead.len() > indent.len();
        // A section that is never closed ends with its block.
        self.section.take_if(|(.., column)| starts_block && indent.len() < *column);
        // A line that is left out still starts its block.
        let nothing = || if starts_block { format!("{lead}\n") } else { String::new() };

        if let Some((section, ..)) = self.section.take_if(|(_, end, _)| content.trim_end().eq_ignore_ascii_case(end)) {
            return match section {
                Section::Code => format!("{lead}{FENCE}\n"),
                Section::Quote => "\n".into(),
                Section::Hidden => nothing(),
            };
        }
        let was_in_code = !self.fence.is_empty();
        match &self.section {
            Some((Section::Code, ..)) => return line.into(),
            Some((Section::Hidden, ..)) => return String::new(),
            Some((Section::Quote, ..)) | None => self.fence = fence_after(line, &self.fence).to_owned(),
        }
        let is_code = was_in_code || !self.fence.is_empty();
        if self.section.is_some() {
            return format!("{indent}> {}", if is_code { after_indent.into() } else { inline(after_indent) });
        }
        if is_code {
            return line.into();
        }
        if let Some((section, end, opening)) = opened_by(content.trim_end()) {
            self.section = Some((section, end, lead.len()));
            return if section == Section::Hidden { nothing() } else { format!("{lead}{opening}\n") };
        }
        match property(content) {
            Some(("id", id)) if is_uuid(id) => format!("{lead}^{id}\n"),
            Some((key, value)) if is_hidden(key, value) => nothing(),
            Some((key, value)) => format!("{lead}*{key}:* {}\n", inline(value)),
            None => format!("{lead}{}", inline(content)),
        }
    }
}

/// The section that a line opens, the line that ends it, and what opens its like in Markdown.
fn opened_by(content: &str) -> Option<(Section, String, String)> {
    if content == ":LOGBOOK:" {
        return Some((Section::Hidden, ":END:".into(), String::new()));
    }
    let name = content.strip_prefix("#+")?.split(' ').next()?.to_ascii_uppercase();
    let name = name.strip_prefix("BEGIN_")?;
    let (section, opening) = match name {
        _ if CODE_BLOCKS.contains(&name) => (Section::Code, FENCE.into()),
        "COMMENT" => (Section::Hidden, String::new()),
        "QUOTE" | "CENTER" => (Section::Quote, ">".into()),
        _ => (Section::Quote, format!("> [!{}]", name.to_ascii_lowercase())),
    };
    Some((section, format!("#+END_{name}"), opening))
}

/// Leaves code alone.
fn inline(text: &str) -> String {
    let rewritten = |(number, piece): (usize, &str)| if number % 2 == 0 { outside_code(piece) } else { piece.into() };
    text.split('`').enumerate().map(rewritten).collect::<Vec<_>>().join("`")
}

fn outside_code(mut text: &str) -> String {
    let mut rewritten = String::new();
    while let Some(start) = text.find(['{', '(']) {
        rewritten.push_str(&text[..start]);
        text = &text[start..];
        let (length, replacement) = construct(text, &rewritten).unwrap_or((1, text[..1].into()));
        rewritten.push_str(&replacement);
        text = &text[length..];
    }
    rewritten + text
}

/// The length of the macro, block reference or image size that `text` starts with, and what to put in its place.
fn construct(text: &str, before: &str) -> Option<(usize, String)> {
    const LONGEST_MACRO: usize = 500;
    let text = &text[..text.floor_char_boundary(LONGEST_MACRO)];
    // Braces that follow anything else are a formula's, as in `\frac{{a}}{b}`.
    let starts_word = before.is_empty() || before.ends_with([' ', '\t', '(', '*', ':']);
    if let Some(rest) = text.strip_prefix("{{").filter(|_| starts_word) {
        let (call, _) = rest.split_once("}}")?;
        let (name, argument) =
            call.trim().split_once(' ').map_or((call, ""), |(name, argument)| (name, argument.trim()));
        let replacement = match name {
            "embed" if argument.starts_with("[[") => format!("!{argument}"),
            "embed" if block_reference(argument).is_some() => format!("![[{argument}]]"),
            _ if argument.starts_with("http") || name == "cloze" => argument.into(),
            // Nothing is run here, so a query is shown as the code that it is.
            _ => format!("`{{{{{call}}}}}`"),
        };
        return Some((call.len() + "{{}}".len(), replacement));
    }
    if before.ends_with(')') && (text.starts_with("{:height") || text.starts_with("{:width")) {
        return Some((text.find('}')? + 1, String::new()));
    }
    let reference = text.get(..UUID_LENGTH + "(())".len()).filter(|text| block_reference(text).is_some())?;
    let is_an_address = before.ends_with("](");
    Some((reference.len(), if is_an_address { reference.into() } else { format!("[[{reference}]]") }))
}
