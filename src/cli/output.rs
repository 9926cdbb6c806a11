//! Writes data to stdout. Users' text never reaches the terminal as control codes.

use std::io::Write;

use anyhow::Result;
use foundation::paths::DocPath;
use jiff::Timestamp;

/// In characters. A longer cell pushes only its own row out.
const WIDEST_COLUMN: usize = 60;

pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

/// An error may quote a file's name or a server's words.
pub fn printable_error(error: anyhow::Error) -> anyhow::Error {
    let message = format!("{error:#}");
    let shown = printable(&message.replace("\r\n", "\n"));
    if shown == message { error } else { anyhow::anyhow!(shown) }
}

/// Unlike `println!`, a closed pipe is an error and not a panic.
pub fn line(text: impl AsRef<str>) -> Result<()> {
    Ok(writeln!(std::io::stdout(), "{}", printable(text.as_ref()))?)
}

/// Writes each to stderr.
pub fn messages(messages: &[String]) {
    for message in messages {
        eprintln!("{}", printable(message));
    }
}

pub fn json(value: &impl serde::Serialize) -> Result<()> {
    Ok(writeln!(std::io::stdout(), "{}", serde_json::to_string_pretty(value)?)?)
}

pub fn table<const N: usize>(titles: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> Result<()> {
    let rows = std::iter::once(titles.map(str::to_owned)).chain(rows);
    let rows: Vec<_> = rows.map(|row| row.map(|cell| cell.replace(['\n', '\t'], " "))).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(WIDEST_COLUMN)
    });
    rows.iter().try_for_each(|row| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        line(cells.join("  ").trim_end())
    })
}

pub fn time(moment: Option<Timestamp>) -> String {
    moment.map_or("never".into(), |moment| {
        moment.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
    })
}

pub fn folders(limit: &Option<Vec<DocPath>>) -> String {
    match limit.as_deref() {
        None => "all".into(),
        Some([]) => "none".into(),
        Some(folders) => paths(folders),
    }
}

pub fn paths(paths: &[DocPath]) -> String {
    paths.iter().map(DocPath::as_str).collect::<Vec<_>>().join(", ")
}
