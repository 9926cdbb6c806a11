//! When was a document written? Its file's time does not tell, since every copy resets it.

use foundation::paths::DocPath;
use jiff::civil::Date;
use text::dates::{Grain, first_date};

use super::opening::Opening;

/// The first that is there counts.
const KEYS: [&str; 9] = ["date", "created", "créé", "creation", "création", "published", "sent", "envoyé", "updated"];

/// From its properties or a `Date:` line, its file's name, its title, or its folders. A day beats a week or a month.
pub fn date_of(path: &DocPath, title: &str, opening: &Opening) -> Option<Date> {
    let declared = KEYS.into_iter().filter_map(|key| opening.value(key));
    let in_title = first_date(title, None).filter(|written| !written.is_deadline_in(title));
    let dates = declared.chain([path.stem()]).filter_map(|place| first_date(place, None));
    let dates = dates.chain(in_title).chain(first_date(path.as_str(), None));
    let written = dates.min_by_key(|written| written.grain != Grain::Day)?;
    Some(written.first_day)
}
