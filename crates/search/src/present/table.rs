//! A table's hit: the matching rows under their head, from the whole table.

use anyhow::Result;
use foldhash::HashSet;
use index::{Entry, Highlighter, View};
use text::fold;
use text::markdown::segments::Kind;

use super::passage::{Passage, line_at};
use crate::reading::Reading;
use crate::tuning::present::MOST_TABLE_CHUNKS;

/// `None` unless the best line is a row. A short note comes whole instead.
pub fn matching_rows(
    view: &View,
    document: &Entry,
    reading: &Reading,
    highlighter: &Highlighter,
    longest: usize,
) -> Result<Option<Passage>> {
    let Some(best) = reading.best_line().filter(|line| line.segment.kind == Kind::Row) else { return Ok(None) };
    let is_short_note =
        document.chunk_count == 1 && reading.chunk.text.len() <= longest && !reading.chunk.text.starts_with('|');
    if is_short_note {
        return Ok(None);
    }
    let matched = |row: &str| highlighter.matches(row).map(|place| fold(&row[place])).collect::<HashSet<String>>();
    let (head, best_row) = (reading.table_head(reading.best), reading.text_of(best));
    let (wanted, best_line) = (matched(best_row), line_at(&reading.chunk, best.segment.place.start));

    let (mut rows, mut more_rows) = (vec![(best_line, best_row.to_owned())], 0);
    let mut length = head.len() + best_row.len();
    for id in document.chunks().take(if wanted.is_empty() { 0 } else { MOST_TABLE_CHUNKS }) {
        let chunk = view.chunk(id)?;
        let folded = fold(&chunk.text);
        if !wanted.iter().all(|word| folded.contains(word)) {
            continue;
        }
        let other = Reading::of(chunk, &[]);
        let mut own_head = other.chunk.context.table_head.as_str();
        for line in &other.lines {
            let text = other.text_of(line);
            own_head = if line.segment.kind == Kind::TableHead { text } else { own_head };
            if line.segment.kind != Kind::Row || own_head != head || !wanted.is_subset(&matched(text)) {
                continue;
            }
            let number = line_at(&other.chunk, line.segment.place.start);
            if number == best_line {
                continue;
            }
            length += text.len() + 1;
            if length <= longest {
                rows.push((number, text.to_owned()));
            } else {
                more_rows += 1;
            }
        }
    }
    rows.sort();
    let text = [head].into_iter().filter(|head| !head.is_empty()).chain(rows.iter().map(|(_, row)| row.as_str()));
    Ok(Some(Passage {
        heading: reading.chunk.context.trail_at(best.segment.place.start).clone(),
        lines: [rows[0].0, rows[rows.len() - 1].0],
        text: text.collect::<Vec<_>>().join("\n"),
        best_line,
        table_head: Some(head.to_owned()),
        more_rows,
    }))
}
