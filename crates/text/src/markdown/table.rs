//! The cells of a table's rows.

/// Trimmed, and with `\|` read as a bar.
pub fn cells(row: &str) -> Vec<String> {
    let row = row.trim();
    let inside = row.strip_prefix('|').unwrap_or(row);
    let inside = inside.strip_suffix('|').unwrap_or(inside).replace("\\|", "\0");
    inside.split('|').map(|cell| cell.trim().replace('\0', "|")).collect()
}

/// `name: value, name: value`, which a model reads better than a row far from its head.
pub fn row_in_words(head: &str, row: &str) -> String {
    let names = cells(head.lines().next().unwrap_or_default()).into_iter().chain(std::iter::repeat(String::new()));
    let pairs = names.zip(cells(row)).filter(|(_, value)| !value.is_empty());
    pairs
        .map(|(name, value)| if name.is_empty() { value } else { format!("{name}: {value}") })
        .collect::<Vec<_>>()
        .join(", ")
}

/// A table's lines as a CSV file has them.
pub fn as_delimited(table: &str, separator: char) -> String {
    let quoted = |cell: String| {
        if cell.contains([separator, '"']) { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell }
    };
    let line = |line: &str| match line.starts_with('|') {
        true => cells(line).into_iter().map(quoted).collect::<Vec<_>>().join(&separator.to_string()),
        false => line.to_owned(),
    };
    table.lines().filter(|line| !super::segments::is_table_rule(line)).map(line).collect::<Vec<_>>().join("\n")
}
