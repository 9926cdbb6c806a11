//! Is the creation date that a file declares its own?

use jiff::civil::{Date, date};

/// Clocks that were never set count from 1601, 1970 or 1980.
const YEARS: std::ops::Range<i16> = 1981..2100;
/// Every file that is made from one of these templates, or by one of these libraries, has its date.
const DEFAULTS: [Date; 7] = [
    // Reproducible PDFs, and Apple's epoch.
    date(2000, 1, 1),
    date(2001, 1, 1),
    // The blank files of PowerPoint and Excel.
    date(2006, 8, 16),
    date(2006, 9, 16),
    date(2015, 6, 5),
    // python-pptx and python-docx.
    date(2013, 1, 27),
    date(2013, 12, 23),
];

/// The day of `2026-03-12T09:00:00Z`, or of a PDF's `D:20260312090000`, unless it is a placeholder.
pub fn own_day(declared: &str) -> Option<Date> {
    let declared = declared.trim().trim_start_matches("D:");
    let day: Date = [10, 8].into_iter().find_map(|length| declared.get(..length)?.parse().ok())?;
    (YEARS.contains(&day.year()) && !DEFAULTS.contains(&day)).then_some(day)
}
