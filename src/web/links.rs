//! The addresses of pages, and moments as pages show them.

use askama::filters::Safe;
use foundation::paths::DocPath;
use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

fn of_document(page: &str, path: &DocPath) -> String {
    format!("/{page}/{}", utf8_percent_encode(path.as_str(), ESCAPED))
}

pub fn reader(path: &DocPath) -> String {
    of_document("read", path)
}

pub fn history(path: &DocPath) -> String {
    of_document("history", path)
}

pub fn image(path: &DocPath) -> String {
    of_document("image", path)
}

pub fn editor(path: &DocPath) -> String {
    of_document("write", path)
}

pub fn original(path: &DocPath) -> String {
    of_document("original", path)
}

pub fn tick(path: &DocPath) -> String {
    of_document("tick", path)
}

/// In Markdown. A wikilink cannot hold every name.
pub fn embed(path: &DocPath) -> String {
    match path.file_name() {
        name if name.contains(['[', ']', '#', '|', '^']) => format!("![]({})", utf8_percent_encode(name, ESCAPED)),
        name => format!("![[{name}]]"),
    }
}

pub fn new_note(folder: &str) -> String {
    with_query("/write", &[("folder", folder)])
}

pub fn tag(tag: &str) -> String {
    with_query("/", &[("tag", tag)])
}

/// Empty values are left out.
pub fn with_query(page: &str, pairs: &[(&str, &str)]) -> String {
    let pairs = pairs.iter().filter(|(_, value)| !value.is_empty());
    let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
    if query.is_empty() { page.into() } else { format!("{page}?{query}") }
}

/// The name and the address of each folder above a document, outermost first.
pub fn trail(path: &DocPath) -> Vec<(String, String)> {
    let step = |above: &mut DocPath, name: &str| {
        *above = above.child(name);
        Some((name.to_owned(), with_query("/", &[("folder", above.as_str())])))
    };
    path.parent().components().scan(DocPath::default(), step).collect()
}

/// The page's script puts it in the reader's time zone and language.
pub fn time(moment: impl std::borrow::Borrow<Timestamp>) -> Safe<String> {
    let moment = moment.borrow();
    Safe(format!("<time datetime=\"{moment}\">{}</time>", moment.strftime("%Y-%m-%d")))
}

/// The page's script puts it in the reader's language.
pub fn day(day: impl std::borrow::Borrow<jiff::civil::Date>) -> Safe<String> {
    Safe(format!("<time datetime=\"{0}\">{0}</time>", day.borrow()))
}
