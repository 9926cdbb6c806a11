//! Where the messages of a mailbox start and end. The daemon runs this too, and it looks at nothing else.

use std::io::{self, BufRead, Read};
use std::ops::Range;

/// In bytes. A longer line is read in pieces.
const LONGEST_LINE: u64 = 64 << 10;

/// The places of the messages, found in bounded memory.
pub struct Messages<R> {
    mailbox: R,
    start: u64,
    position: u64,
    /// Whether the message at `start` has anything but blank lines so far.
    has_begun: bool,
    is_at_line_start: bool,
}

impl<R: BufRead> Messages<R> {
    pub fn new(mailbox: R) -> Self {
        Self { mailbox, start: 0, position: 0, has_begun: false, is_at_line_start: true }
    }
}

impl<R: BufRead> Iterator for Messages<R> {
    type Item = io::Result<Range<u64>>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut line = Vec::new();
        // Where the line before starts, if it looks like a separator. It is one only if a header follows.
        let mut separator = None;
        loop {
            line.clear();
            if let Err(error) = (&mut self.mailbox).take(LONGEST_LINE).read_until(b'\n', &mut line) {
                return Some(Err(error));
            }
            let line_start = self.position;
            self.position += line.len() as u64;
            if line.is_empty() {
                return std::mem::take(&mut self.has_begun).then_some(Ok(self.start..self.position));
            }
            let is_whole_line = std::mem::replace(&mut self.is_at_line_start, line.ends_with(b"\n"));
            if let Some(end) = separator.filter(|_| is_header(&line)) {
                let start = std::mem::replace(&mut self.start, end);
                return Some(Ok(start..end));
            }
            separator = (is_whole_line && self.has_begun && is_separator(&line)).then_some(line_start);
            self.has_begun = self.has_begun || !line.trim_ascii().is_empty();
        }
    }
}

/// `Name: value`, or the separator of an earlier mailbox, which some programs keep.
fn is_header(line: &[u8]) -> bool {
    let name = line.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte)).count();
    let is_named = line.first().is_some_and(u8::is_ascii_alphabetic) && line[name..].starts_with(b":");
    let is_address = line[name..].starts_with(b"://");
    (is_named && !is_address) || line.strip_prefix(b">").is_some_and(is_separator)
}

/// `From SENDER Mon Jan 5 09:00:00 2026`. Not every program escapes a sentence that starts with "From".
fn is_separator(line: &[u8]) -> bool {
    const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
    const DAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
    let Some(rest) = line.strip_prefix(b"From ") else { return false };
    let rest = String::from_utf8_lossy(rest);
    let words: Vec<&str> = rest.split_whitespace().collect();
    let has_time =
        words.iter().any(|word| word.contains(':') && word.bytes().all(|byte| byte.is_ascii_digit() || byte == b':'));
    let has_year = words.iter().any(|word| word.len() == 4 && word.parse::<u16>().is_ok());
    let has_day = words.iter().any(|word| DAYS.contains(&word.trim_end_matches(',')));
    let opens_with_month = words.get(1).is_some_and(|word| MONTHS.contains(word));
    let has_date =
        has_time && has_year && (has_day || opens_with_month) && words.iter().skip(1).any(|word| MONTHS.contains(word));
    // Thunderbird may write neither sender nor date.
    has_date || matches!(words[..], [] | ["-"]) || matches!(words[..], [sender] if sender.contains('@'))
}

/// Each message without its separator, and with the lines that were escaped for looking like one as they were.
pub fn unpack(mailbox: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let mailbox = mailbox.strip_prefix("\u{feff}".as_bytes()).unwrap_or(mailbox);
    Messages::new(mailbox).flatten().map(|place| {
        let message = mailbox[place.start as usize..place.end as usize].trim_ascii_start();
        let lines = message.split_inclusive(|byte| *byte == b'\n').skip_while(|line| is_separator(line));
        let unescaped = lines.map(|line| {
            let marks = line.iter().take_while(|byte| **byte == b'>').count();
            if marks > 0 && line[marks..].starts_with(b"From ") { &line[1..] } else { line }
        });
        unescaped.collect::<Vec<_>>().concat()
    })
}
