//! Tells a sender's own words from the earlier messages that they quote.

use text::{fold, name_key};

use crate::block::Block;

/// How programs announce an earlier message, folded and without punctuation.
const ANNOUNCEMENTS: [&str; 8] = [
    "original message",
    "message d origine",
    "message original",
    "mail original",
    "forwarded message",
    "begin forwarded message",
    "message transfere",
    "debut du message reexpedie",
];
/// How far below its sender the headers of a copied message are looked for.
const MOST_HEADER_LINES: usize = 30;
/// In bytes.
const LONGEST_HEADER_NAME: usize = 20;

/// The sender's own blocks, and the quoted ones. A quote that is answered just below stays with its answer.
pub fn split(mut blocks: Vec<Block>) -> (Vec<Block>, Vec<Block>) {
    let copied = split_off_copy(&mut blocks);
    let is_signature =
        |block: &Block| matches!(block, Block::Paragraph(text) if text.lines().next().map(str::trim) == Some("--"));
    let signature = blocks.iter().position(is_signature).unwrap_or(blocks.len());
    let last_answer = blocks[..signature].iter().rposition(|block| !matches!(block, Block::Quote(_)));
    let (mut own, mut quoted) = (Vec::new(), Vec::new());
    for (rank, block) in blocks.into_iter().enumerate() {
        match block {
            Block::Quote(inner) if last_answer.is_some_and(|answer| rank < answer) => {
                let (older, answered): (Vec<_>, Vec<_>) =
                    inner.into_iter().partition(|block| matches!(block, Block::Quote(_)));
                quoted.extend(older);
                own.push(Block::Quote(answered));
            }
            Block::Quote(inner) => {
                quoted.extend(own.pop_if(|last| is_attribution(last)));
                quoted.extend(inner);
            }
            block => own.push(block),
        }
    }
    quoted.extend(copied);
    (own, quoted)
}

/// `On Monday, Ana wrote:`, as a paragraph of its own.
fn is_attribution(block: &Block) -> bool {
    let Block::Paragraph(text) = block else { return false };
    let words = name_key(text);
    (words.starts_with("on ") && words.ends_with(" wrote")) || (words.starts_with("le ") && words.ends_with(" a ecrit"))
}

/// Outlook, and any forward, copies the earlier message below with no marks. All from its first line on is taken out.
fn split_off_copy(blocks: &mut Vec<Block>) -> Vec<Block> {
    let Some((rank, start)) = start_of_copy(blocks) else { return Vec::new() };
    let mut copied = blocks.split_off(rank);
    if let Block::Paragraph(text) = &mut copied[0] {
        blocks.extend(Some(Block::Paragraph(text.drain(..start).collect())).filter(|own| !own.is_blank()));
    }
    copied
}

/// The rank of its paragraph, and its place there. Webmail gives each header a paragraph of its own.
fn start_of_copy(blocks: &[Block]) -> Option<(usize, usize)> {
    let (mut lines, mut places) = (Vec::new(), Vec::new());
    for (rank, block) in blocks.iter().enumerate() {
        let Block::Paragraph(text) = block else { continue };
        let mut start = 0;
        for line in text.split_inclusive('\n') {
            if !line.trim().is_empty() {
                lines.push(line);
                places.push((rank, start));
            }
            start += line.len();
        }
    }
    let opens_copy =
        |at: &usize| ANNOUNCEMENTS.contains(&name_key(lines[*at]).as_str()) || opens_headers(&lines[*at..]);
    (0..lines.len()).find(opens_copy).map(|at| places[at])
}

/// A sender, then a date and a subject. An itinerary has the first two as well.
fn opens_headers(lines: &[&str]) -> bool {
    let is_sender = |line: &str| matches!(header_name(line).as_deref(), Some("from" | "de"));
    let [first, following @ ..] = lines else { return false };
    if !is_sender(first) {
        return false;
    }
    // A long list of recipients is wrapped.
    let is_header = |line: &str| header_name(line).is_some() || line.contains(['@', ';']);
    let headers = following.iter().take(MOST_HEADER_LINES).take_while(|line| is_header(line) && !is_sender(line));
    let names: Vec<String> = headers.filter_map(|line| header_name(line)).collect();
    let has_any = |wanted: &[&str]| names.iter().any(|name| wanted.contains(&name.as_str()));
    has_any(&["sent", "envoye", "envoye le", "date"]) && has_any(&["subject", "objet", "sujet"])
}

fn header_name(line: &str) -> Option<String> {
    let (name, _) = line.split_once(':').filter(|(name, _)| name.trim().len() <= LONGEST_HEADER_NAME)?;
    Some(fold(name).trim_matches(|c: char| !c.is_alphabetic()).into())
}
