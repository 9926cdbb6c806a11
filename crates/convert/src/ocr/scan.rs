//! A page or a picture that waits for OCR, and how its text enters the document.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::protocol::Converted;

/// Ends the heading of what OCR has read.
pub const OCR_MARK: &str = ": read by OCR";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scan {
    /// The ranks of the messages and attachments that it lies in, outermost first.
    pub(crate) within: Vec<usize>,
    /// From 1.
    pub(crate) page: usize,
    /// Rather than a page of a PDF.
    pub is_picture: bool,
    pub(crate) label: String,
    pub(crate) level: usize,
    /// What the Markdown holds of it meanwhile: a stamp, or nothing.
    pub(crate) place: Range<usize>,
}

impl Converted {
    /// Puts in place what OCR gave for each scan, in their order. `None` leaves one as it is.
    pub fn insert_scans(&mut self, readings: impl IntoIterator<Item = Option<Converted>>) {
        let (mut markdown, mut done, mut failure) = (String::new(), 0, None);
        for (scan, reading) in self.scans.iter().zip(readings) {
            let Some(reading) = reading else { continue };
            failure = failure
                .or(reading.problem.map(|cause| format!("OCR failed on {}: {cause}", scan.label.to_lowercase())));
            // The places come from a process that has read a stranger's file.
            let before = self.markdown.get(done..scan.place.start).zip(self.markdown.get(scan.place.clone()));
            // Where OCR finds no more than the page's own text, that is the more exact.
            let Some((before, _)) = before.filter(|(_, own)| reading.markdown.len() > own.len()) else { continue };
            markdown.push_str(before);
            let gap = if markdown.is_empty() { "" } else { "\n" };
            let marks = "#".repeat(scan.level.clamp(1, 6));
            markdown.extend([gap, &marks, " ", &scan.label, OCR_MARK, "\n\n", &reading.markdown]);
            if scan.place.end == 0 && !self.markdown.is_empty() {
                markdown.push('\n');
            }
            done = scan.place.end;
        }
        if !markdown.is_empty() {
            self.markdown = markdown + &self.markdown[done..];
        }
        self.problem = self.problem.take().or(failure);
    }
}
