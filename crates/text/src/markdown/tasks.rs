//! Which lines are tasks? Checkboxes in lists, and Logseq's keywords, outside code fences.

use crate::lines::lines;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskState {
    Open,
    Done,
}

const OPEN_MARKS: [&str; 6] = ["[ ]", "[/]", "TODO", "DOING", "LATER", "NOW"];
const DONE_MARKS: [&str; 3] = ["[x]", "[X]", "DONE"];

#[derive(Debug)]
pub struct TaskLine<'a> {
    pub state: TaskState,
    /// How many lines, and how many bytes, come before it.
    pub line: u32,
    pub start: usize,
    /// The whole line, without its indentation.
    pub text: &'a str,
}

/// The tasks of a text that starts inside the code fence `fence`, or outside any if that is empty.
pub fn tasks_in<'a>(text: &'a str, mut fence: &'a str) -> impl Iterator<Item = TaskLine<'a>> {
    let mut end = 0;
    (0..).zip(lines(text)).filter_map(move |(number, line)| {
        let start = end;
        end += line.len();
        let (content, is_item) = content_of(line);
        fence = fence_after_line(content, fence);
        if !is_item || !fence.is_empty() {
            return None;
        }
        // A box with nothing after it is a template's.
        let is_marked = |mark: &&str| content.strip_prefix(mark).is_some_and(|rest| rest.starts_with([' ', '\t']));
        let open = OPEN_MARKS.iter().any(is_marked).then_some(TaskState::Open);
        let state = open.or_else(|| DONE_MARKS.iter().any(is_marked).then_some(TaskState::Done))?;
        Some(TaskLine { state, line: number, start, text: line.trim() })
    })
}

/// `line` with its checkbox ticked or empty. `None` if it has none.
pub fn with_box(line: &str, state: TaskState) -> Option<String> {
    let (content, is_item) = content_of(line);
    let start = line.trim_end().len() - content.len();
    let mark = match (content.get(..3).filter(|_| is_item)?, state) {
        ("[ ]" | "[x]" | "[X]", TaskState::Open) => "[ ]",
        ("[ ]" | "[x]" | "[X]", TaskState::Done) => "[x]",
        _ => return None,
    };
    Some([&line[..start], mark, &line[start + mark.len()..]].concat())
}

/// The code fence that `text` ends inside of, given the one that it starts inside of.
pub fn fence_after<'a>(text: &'a str, fence: &'a str) -> &'a str {
    lines(text).fold(fence, |fence, line| fence_after_line(content_of(line).0, fence))
}

fn fence_after_line<'a>(content: &'a str, open: &'a str) -> &'a str {
    let Some(sign) = content.chars().next().filter(|sign| matches!(sign, '`' | '~')) else { return open };
    let after = content.trim_start_matches(sign);
    let signs = &content[..content.len() - after.len()];
    match open {
        "" if signs.len() >= 3 && !after.contains(sign) => signs,
        _ if signs.starts_with(open) && after.is_empty() => "",
        _ => open,
    }
}

/// A line without its marks of quotation and of lists, and whether it is an item of a list.
fn content_of(line: &str) -> (&str, bool) {
    let (mut content, mut is_item) = (line.trim_end(), false);
    loop {
        content = content.trim_start_matches([' ', '\t', '>']);
        let after_number = content.trim_start_matches(|c: char| c.is_ascii_digit());
        let after_mark = if after_number.len() < content.len() {
            after_number.strip_prefix(['.', ')'])
        } else {
            content.strip_prefix(['-', '*', '+'])
        };
        match after_mark.filter(|rest| rest.starts_with([' ', '\t'])) {
            Some(rest) => (content, is_item) = (rest, true),
            None => return (content, is_item),
        }
    }
}
