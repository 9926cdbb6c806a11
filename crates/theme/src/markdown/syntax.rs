//! What Obsidian reads in a note beyond CommonMark: callouts, block ids, highlights and single line breaks.

use pulldown_cmark::{Event, Tag, TagEnd};

use super::Dialect;
use super::pieces::{Piece, Placed};
use super::prose::escaped;

/// These are kept where they have no attribute and are closed in their own paragraph.
const HARMLESS_TAGS: [&str; 13] =
    ["b", "i", "u", "s", "em", "strong", "del", "ins", "small", "kbd", "mark", "sub", "sup"];
const LINE_BREAKS: [&str; 3] = ["<br>", "<br/>", "<br />"];

pub fn apply(pieces: Vec<Placed>, dialect: Dialect) -> Vec<Placed> {
    if dialect == Dialect::Standard {
        return with_pairs(pieces, &[]);
    }
    let signs: &[&str] = if dialect == Dialect::Logseq { &["==", "^^"] } else { &["=="] };
    let mut pieces = with_pairs(with_callouts(with_block_ids(pieces)), signs);
    for Placed { piece, .. } in &mut pieces {
        if let Piece::Structure(event @ Event::SoftBreak) = piece {
            *event = Event::HardBreak;
        }
    }
    pieces
}

fn is_break(piece: &Piece) -> bool {
    matches!(piece, Piece::Structure(Event::SoftBreak | Event::HardBreak))
}

/// The id in the ` ^id` that ends a line, and the line without it.
pub fn block_id(line: &str) -> Option<(&str, &str)> {
    let (before, id) = line.trim_end().rsplit_once('^')?;
    let is_id = !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    (is_id && (before.is_empty() || before.ends_with([' ', '\t', ']']))).then(|| (id, before.trim_end()))
}

/// An id goes to the start of its list item or paragraph. Alone in a paragraph, it is that of the block before.
fn with_block_ids(mut pieces: Vec<Placed>) -> Vec<Placed> {
    // Where each open element starts among the pieces, and where the last two at the top did.
    let (mut open, mut at_top) = (Vec::new(), [0, 0]);
    let mut ids = Vec::new();
    for number in 0..pieces.len() {
        let ends_line = match pieces.get(number + 1).map(|next| &next.piece) {
            Some(Piece::Structure(Event::Start(tag))) => {
                matches!(tag, Tag::List(_) | Tag::BlockQuote(_) | Tag::Table(_))
            }
            Some(Piece::Structure(Event::End(tag))) => {
                matches!(tag, TagEnd::Paragraph | TagEnd::Item | TagEnd::Heading(_) | TagEnd::TableCell)
            }
            Some(next) => is_break(next) || matches!(next, Piece::Block(_)),
            None => true,
        };
        match &pieces[number].piece {
            Piece::Structure(Event::Start(_)) if open.is_empty() => {
                (open, at_top) = (vec![number], [at_top[1], number])
            }
            Piece::Block(html) if open.is_empty() && !html.starts_with("</") => at_top = [at_top[1], number],
            Piece::Structure(Event::Start(_)) => open.push(number),
            Piece::Structure(Event::End(_)) => drop(open.pop()),
            Piece::Prose(text) if ends_line => {
                let Some((id, rest)) = block_id(text) else { continue };
                let (id, rest) = (id.to_owned(), rest.to_owned());
                let is_item =
                    |start: &&usize| matches!(pieces[**start].piece, Piece::Structure(Event::Start(Tag::Item)));
                let is_alone = rest.is_empty() && open == [number - 1];
                let inside = open.iter().rev().find(is_item).or(open.last()).map_or(number, |start| start + 1);
                ids.push((if is_alone { at_top[0] } else { inside }, id));
                if rest.is_empty() && is_break(&pieces[number - 1].piece) {
                    pieces[number - 1].piece = Piece::Inline(String::new());
                }
                pieces[number].piece = Piece::Prose(rest);
            }
            _ => {}
        }
    }
    ids.sort();
    let (mut ids, mut with_ids) = (ids.into_iter().peekable(), Vec::new());
    for (number, placed) in pieces.into_iter().enumerate() {
        while let Some((_, id)) = ids.next_if(|(before, _)| *before == number) {
            with_ids.push(Placed { piece: Piece::BlockId(id), place: placed.place.clone() });
        }
        with_ids.push(placed);
    }
    with_ids
}

struct Callout {
    kind: String,
    /// For one that folds, whether it starts open.
    is_open: Option<bool>,
    title: String,
}

impl Callout {
    /// From the first words of a quotation: `[!tip]- Title`.
    fn read(text: &str) -> Option<Self> {
        let (kind, rest) = text.strip_prefix("[!")?.split_once(']')?;
        let kind = kind.split('|').next()?.trim().to_lowercase();
        let is_open = rest.starts_with(['+', '-']).then(|| rest.starts_with('+'));
        let title = rest[usize::from(is_open.is_some())..].trim_start().to_owned();
        (!kind.is_empty()).then_some(Self { kind, is_open, title })
    }

    /// The HTML before its title, after its title, and at its end.
    fn frame(&self) -> [String; 3] {
        let attributes = format!("class=\"callout\" data-kind=\"{}\"", escaped(&self.kind));
        let open = if self.is_open == Some(true) { " open" } else { "" };
        match self.is_open {
            Some(_) => [format!("<details {attributes}{open}><summary>"), "</summary>".into(), "</details>".into()],
            None => [format!("<div {attributes}><p class=\"callout-title\">"), "</p>".into(), "</div>".into()],
        }
    }

    fn default_title(&self) -> String {
        let mut letters = self.kind.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
    }
}

fn with_callouts(mut pieces: Vec<Placed>) -> Vec<Placed> {
    // For each open quotation, what ends it if it is a callout.
    let mut endings = Vec::new();
    for number in 0..pieces.len() {
        match pieces[number].piece {
            Piece::Structure(Event::Start(Tag::BlockQuote(_))) => endings.push(open_callout(&mut pieces[number..])),
            Piece::Structure(Event::End(TagEnd::BlockQuote(_))) => {
                if let Some(ending) = endings.pop().flatten() {
                    pieces[number].piece = Piece::Block(ending);
                }
            }
            _ => {}
        }
    }
    pieces
}

/// Makes a title of the first line of the quotation that `pieces` start with, if that is a callout. Returns its ending.
fn open_callout(pieces: &mut [Placed]) -> Option<String> {
    let [quotation, paragraph, rest @ ..] = pieces else { return None };
    let first = rest.iter().position(|placed| !matches!(placed.piece, Piece::BlockId(_)))?;
    let (Piece::Structure(Event::Start(Tag::Paragraph)), Piece::Prose(text)) = (&paragraph.piece, &rest[first].piece)
    else {
        return None;
    };
    let callout = Callout::read(text)?;
    let mut depth = 0;
    let ends_title = |placed: &Placed| {
        match placed.piece {
            Piece::Structure(Event::Start(_)) => depth += 1,
            Piece::Structure(Event::End(_)) => depth -= 1,
            _ => {}
        }
        depth < 0 || (depth == 0 && is_break(&placed.piece))
    };
    let end = rest.iter().position(ends_title)?;
    let [opening, after_title, ending] = callout.frame();
    let has_title = !callout.title.is_empty() || end > first + 1;
    rest[first].piece = Piece::Prose(if has_title { callout.title } else { callout.default_title() });
    rest[end].piece = Piece::Block(if is_break(&rest[end].piece) { after_title + "<p>" } else { after_title });
    (quotation.piece, paragraph.piece) = (Piece::Block(opening), Piece::Block(String::new()));
    Some(ending)
}

/// Gives markup to the marks that come in pairs within one element. Any other stays text.
#[derive(Default)]
struct Pairing {
    pieces: Vec<Placed>,
    /// The marks that wait for their other half, each with its place among the pieces. `None` stands for an element.
    waiting: Vec<Option<(&'static str, usize)>>,
}

impl Pairing {
    /// How far back a mark looks for its other half.
    const REACH: usize = 16;

    /// `mark` is the piece as it stays if it has no other half.
    fn open(&mut self, name: &'static str, mark: Placed) {
        self.waiting.push(Some((name, self.pieces.len())));
        self.pieces.push(mark);
    }

    /// Whether `name` was waiting.
    fn close(&mut self, name: &str, tag: &str, place: &std::ops::Range<usize>) -> bool {
        let near = self.waiting.iter().rev().take(Self::REACH).map_while(|mark| *mark);
        let Some((back, (_, number))) = near.enumerate().find(|(_, (own, _))| *own == name) else { return false };
        self.waiting.truncate(self.waiting.len() - back - 1);
        self.pieces[number].piece = Piece::Inline(format!("<{tag}>"));
        self.pieces.push(Placed { piece: Piece::Inline(format!("</{tag}>")), place: place.clone() });
        true
    }

    fn forget_marks(&mut self) {
        while self.waiting.pop_if(|mark| mark.is_some()).is_some() {}
    }

    fn add_html(&mut self, html: &str, place: std::ops::Range<usize>) {
        let name = html.trim_start_matches(['<', '/']).trim_end_matches('>');
        let as_text = Placed { piece: Piece::Verbatim(html.into()), place: place.clone() };
        match HARMLESS_TAGS.into_iter().find(|tag| *tag == name) {
            _ if LINE_BREAKS.contains(&html) => {
                self.pieces.push(Placed { piece: Piece::Structure(Event::HardBreak), place })
            }
            Some(tag) if !html.starts_with("</") => self.open(tag, as_text),
            Some(tag) if self.close(tag, tag, &place) => {}
            _ => self.pieces.push(as_text),
        }
    }

    /// As with emphasis, a sign opens before a word and closes after one.
    fn add_prose(&mut self, text: &str, signs: &[&'static str], place: std::ops::Range<usize>) {
        let placed = |text: &str| Placed { piece: Piece::Prose(text.into()), place: place.clone() };
        let mut found: Vec<_> =
            signs.iter().flat_map(|sign| text.match_indices(sign).map(|(at, _)| (at, *sign))).collect();
        found.sort_unstable();
        let mut done = 0;
        for (at, sign) in found {
            let (before, after) = (&text[..at], &text[at + sign.len()..]);
            let is_in_a_rule = before.ends_with(&sign[..1]) || after.starts_with(&sign[..1]);
            if is_in_a_rule || is_in_address(before) {
                continue;
            }
            self.pieces.push(placed(&text[done..at]));
            done = at + sign.len();
            if !before.ends_with(char::is_whitespace) && self.close(sign, "mark", &place) {
                continue;
            }
            if after.starts_with(char::is_whitespace) {
                self.pieces.push(placed(sign))
            } else {
                self.open(sign, placed(sign))
            }
        }
        self.pieces.push(placed(&text[done..]));
    }
}

/// Whether `before` ends in the query of a web address, where base64 ends in `==`.
fn is_in_address(before: &str) -> bool {
    const LONGEST_ADDRESS: usize = 2000;
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(LONGEST_ADDRESS))..];
    near.rsplit(char::is_whitespace).next().is_some_and(|word| word.contains("://") && word.contains('?'))
}

fn with_pairs(pieces: Vec<Placed>, highlight_signs: &[&'static str]) -> Vec<Placed> {
    let mut pairing = Pairing::default();
    for Placed { piece, place } in pieces {
        match &piece {
            Piece::Prose(text) => pairing.add_prose(text, highlight_signs, place),
            Piece::Structure(Event::InlineHtml(html)) => pairing.add_html(html, place),
            other => {
                match other {
                    Piece::Structure(Event::Start(_)) => pairing.waiting.push(None),
                    Piece::Structure(Event::End(_)) => {
                        pairing.forget_marks();
                        pairing.waiting.pop();
                    }
                    Piece::Block(_) => pairing.forget_marks(),
                    _ => {}
                }
                pairing.pieces.push(Placed { piece, place });
            }
        }
    }
    pairing.pieces
}
