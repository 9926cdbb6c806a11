//! What ranking needs of each chunk, by id. Catalogs share its pages, so a commit copies only those that it changes.

use std::sync::Arc;

use foldhash::HashMap;
use jiff::ToSpan;
use jiff::civil::Date;
use text::Languages;
use text::dates::Period;

use super::Entry;

const PAGE: usize = 1024;

/// Dates are kept as days since this one, which itself stands for none.
const NO_DATE: Date = Date::constant(1970, 1, 1);

/// In chunks. From this length on, a document has room to grow where it is.
pub(super) const FEWEST_WITH_SPARE_IDS: u32 = 64;

/// Rounded up by an eighth at most. The result stays the same while a document grows into it.
pub(super) fn ids_to_reserve(chunks: u32) -> u32 {
    if chunks < FEWEST_WITH_SPARE_IDS { chunks } else { chunks.next_multiple_of((1 << chunks.ilog2()) / 8) }
}

/// A chunk's length, its date and its text's hash, as `documents.chunks` holds them.
pub(super) type ChunkRecord = [u8; 12];

/// `embedded` is all that the chunk's vectors depend on: title, headings and text.
pub(super) fn chunk_record(length: usize, date: Option<Date>, embedded: [&str; 3]) -> ChunkRecord {
    let mut record = [0; 12];
    record[..2].copy_from_slice(&u16::try_from(length).unwrap_or(u16::MAX).to_le_bytes());
    record[2..4].copy_from_slice(&date.map_or(0, day_number).to_le_bytes());
    let hash = embedded.iter().fold(0, |hash, piece| xxhash_rust::xxh3::xxh3_64_with_seed(piece.as_bytes(), hash));
    // A chunk with no words has no meaning to embed.
    let hash = if length == 0 { 0 } else { hash };
    record[4..].copy_from_slice(&hash.to_le_bytes());
    record
}

fn day_number(date: Date) -> u16 {
    (date.duration_since(NO_DATE).as_hours() / 24).clamp(0, u16::MAX.into()) as u16
}

pub(super) fn word_count(records: &[ChunkRecord]) -> u32 {
    records.iter().map(|record| u32::from(recorded_length(record))).fold(0, u32::saturating_add)
}

fn recorded_length([low, high, ..]: &ChunkRecord) -> u16 {
    u16::from_le_bytes([*low, *high])
}

/// Each fact has its own array, as ranking reads one or two of them for tens of thousands of chunks.
#[derive(Clone)]
struct Page {
    is_reserved: [bool; PAGE],
    /// 0 while no chunk has the id.
    documents: [u32; PAGE],
    lengths: [u16; PAGE],
    days: [u16; PAGE],
    languages: [Languages; PAGE],
    text_hashes: [i64; PAGE],
    reserved_count: usize,
    /// Of any chunk that has been here, so that pages with no date are passed over.
    latest_day: u16,
    /// The documents whose first chunk is here.
    entries: HashMap<u32, Arc<Entry>>,
}

impl Default for Page {
    fn default() -> Self {
        Self {
            is_reserved: [false; PAGE],
            documents: [0; PAGE],
            lengths: [0; PAGE],
            days: [0; PAGE],
            languages: [Languages::default(); PAGE],
            text_hashes: [0; PAGE],
            reserved_count: 0,
            latest_day: 0,
            entries: HashMap::default(),
        }
    }
}

#[derive(Clone, Default)]
pub struct ChunkTable {
    pages: Vec<Arc<Page>>,
}

impl ChunkTable {
    #[inline]
    fn fact<T: Copy + Default>(&self, chunk: u32, array: impl Fn(&Page) -> &[T; PAGE]) -> T {
        self.pages.get(chunk as usize / PAGE).map_or_else(T::default, |page| array(page)[chunk as usize % PAGE])
    }

    fn is_reserved(&self, id: u32) -> bool {
        self.fact(id, |page| &page.is_reserved)
    }

    /// 0 for an id that no chunk has.
    #[inline]
    pub fn document_id(&self, chunk: u32) -> u32 {
        self.fact(chunk, |page| &page.documents)
    }

    /// In words.
    #[inline]
    pub fn length(&self, chunk: u32) -> u16 {
        self.fact(chunk, |page| &page.lengths)
    }

    pub fn date(&self, chunk: u32) -> Option<Date> {
        let days = self.fact(chunk, |page| &page.days);
        NO_DATE.checked_add(i32::from(days).days()).ok().filter(|_| days > 0)
    }

    /// The chunks whose own date lies in `period`.
    pub fn dated_in(&self, period: Period) -> impl Iterator<Item = u32> {
        let days = day_number(period.first).max(1)..=day_number(period.last);
        let numbered = (0..).step_by(PAGE).zip(&self.pages).filter(|(_, page)| page.latest_day > 0);
        let all = numbered.flat_map(|(first, page)| (first..).zip(page.days.iter().zip(&page.documents)));
        all.filter(move |(_, (day, document))| days.contains(*day) && **document != 0).map(|(chunk, _)| chunk)
    }

    /// Whether the chunk's document is written in one of `languages`.
    #[inline]
    pub fn is_in(&self, chunk: u32, languages: Languages) -> bool {
        languages.is_all() || self.fact(chunk, |page| &page.languages).overlaps(languages)
    }

    /// The key of the chunk's vectors, or 0.
    pub(super) fn text_hash(&self, chunk: u32) -> i64 {
        self.fact(chunk, |page| &page.text_hashes)
    }

    pub fn document_of(&self, chunk: u32) -> Option<&Arc<Entry>> {
        let id = self.document_id(chunk);
        self.pages.get(id as usize / PAGE)?.entries.get(&id)
    }

    /// Every chunk id is below it.
    pub fn id_limit(&self) -> usize {
        self.pages.len() * PAGE
    }

    /// Each id with its text's hash, but for the pages that this table shares with `earlier`.
    pub(super) fn text_hashes_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = (u32, i64)> + 'a {
        let pages = self.pages.iter().enumerate();
        pages
            .filter(|(number, page)| !earlier.pages.get(*number).is_some_and(|old| Arc::ptr_eq(old, page)))
            .flat_map(|(number, page)| ((number * PAGE) as u32..).zip(page.text_hashes.iter().copied()))
    }

    /// Each id with its text's hash.
    pub(super) fn text_hashes(&self) -> impl Iterator<Item = (u32, i64)> {
        static EMPTY: ChunkTable = ChunkTable { pages: Vec::new() };
        self.text_hashes_since(&EMPTY)
    }

    /// The first run of `count` free ids from `from` on. Ids are reused, so that months of edits grow nothing.
    pub(super) fn free_run(&self, from: u32, count: usize) -> u32 {
        let mut start = from.max(1);
        loop {
            let number = start as usize / PAGE;
            // A run that starts in a page with fewer free ids than it needs must reach the page's end.
            let free = self.pages.get(number).map_or(PAGE, |page| PAGE - page.reserved_count);
            if free < count {
                start = start.max(((number + 1) * PAGE - free) as u32);
            }
            match (start..start + count as u32).rfind(|id| self.is_reserved(*id)) {
                Some(taken) => start = taken + 1,
                None => return start,
            }
        }
    }

    fn page_mut(&mut self, chunk: u32) -> &mut Page {
        let number = chunk as usize / PAGE;
        if number >= self.pages.len() {
            self.pages.resize_with(number + 1, Arc::default);
        }
        Arc::make_mut(&mut self.pages[number])
    }

    pub(super) fn insert(&mut self, entry: &Entry, records: &[ChunkRecord]) {
        for (chunk, record @ [_, _, day_low, day_high, hash @ ..]) in entry.chunks().zip(records) {
            let (page, at) = (self.page_mut(chunk), chunk as usize % PAGE);
            page.documents[at] = entry.id;
            page.lengths[at] = recorded_length(record);
            page.days[at] = u16::from_le_bytes([*day_low, *day_high]);
            page.latest_day = page.latest_day.max(page.days[at]);
            page.languages[at] = entry.languages;
            page.text_hashes[at] = i64::from_le_bytes(*hash);
        }
        for id in entry.reserved_ids() {
            let page = self.page_mut(id);
            page.is_reserved[id as usize % PAGE] = true;
            page.reserved_count += 1;
        }
    }

    pub(super) fn set_document(&mut self, entry: Arc<Entry>) {
        self.page_mut(entry.id).entries.insert(entry.id, entry);
    }

    pub(super) fn remove(&mut self, entry: &Entry) {
        self.page_mut(entry.id).entries.remove(&entry.id);
        for id in entry.reserved_ids() {
            let (page, at) = (self.page_mut(id), id as usize % PAGE);
            (page.is_reserved[at], page.documents[at], page.text_hashes[at]) = (false, 0, 0);
            page.reserved_count -= 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_document_takes_the_first_gap_that_fits_and_earlier_tables_stay_as_they_were() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut table, mut entries) = (ChunkTable::default(), Vec::<Entry>::new());
        for round in 0..600 {
            let (earlier, before): (_, Vec<_>) = (table.clone(), table.text_hashes().collect());
            if random.u8(..3) == 0 && !entries.is_empty() {
                table.remove(&entries.swap_remove(random.usize(..entries.len())));
            } else {
                let count = if random.u8(..50) == 0 { random.usize(1..PAGE * 2) } else { random.usize(1..20) };
                let reserved = ids_to_reserve(count as u32);
                assert_eq!(ids_to_reserve(reserved), reserved);
                let fits = |start: &u32| (*start..start + reserved).all(|id| !table.is_reserved(id));
                let id = table.free_run(1, reserved as usize);
                assert_eq!(Some(id), (1..).find(fits));
                let entry = Entry { id, chunk_count: count as u32, ..Entry::default() };
                table.insert(&entry, &vec![chunk_record(1, None, [&round.to_string(), "", ""]); count]);
                entries.push(entry);
            }
            assert!(earlier.text_hashes().eq(before));
            let changed = |(chunk, hash): &(u32, i64)| earlier.text_hash(*chunk) != *hash;
            assert!(table.text_hashes_since(&earlier).filter(changed).eq(table.text_hashes().filter(changed)));
        }
    }
}
