//! Tells a real title from what a program or a template left in the field.

use super::format::handles;

/// In bytes.
const LONGEST: usize = 400;

pub fn is_chosen(title: &str) -> bool {
    const PLACEHOLDERS: &str = "untitled|untitled document|untitled presentation|untitled spreadsheet|no title|title|\
        unknown|anonymous|unspecified|null|none|document|doc|new document|word document|presentation|powerpoint presentation|slide|book|\
        workbook|sheet|page|print|scan|scanned document|default|template|normal|layout|about:blank|sans titre|\
        sans nom|document sans titre|titre|inconnu|nouveau document|présentation|présentation powerpoint|\
        diapositive|classeur|feuil|feuille|modèle|mise en page";
    let lower = title.to_lowercase();
    let stem = lower.trim_matches(|character: char| !character.is_alphabetic());
    let is_printed = ["word", "powerpoint", "excel"].iter().any(|app| stem.starts_with(&format!("microsoft {app} - ")));
    let is_file_name = stem.rsplit_once('.').is_some_and(|(_, extension)| {
        // `example.org` is a name.
        (handles(extension) && extension != "org") || ["txt", "dvi", "tex", "indd", "qxd", "ps"].contains(&extension)
    });
    let is_path = lower.contains(":\\") || lower.contains("://") || lower.starts_with('/');
    let is_placeholder = stem.is_empty() || PLACEHOLDERS.split('|').any(|placeholder| placeholder == stem);
    !(is_printed || is_file_name || is_path || is_placeholder || title.contains('\u{fffd}') || title.len() > LONGEST)
}
