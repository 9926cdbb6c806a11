//! Days, weeks and months that are written out: `2026-03-12`, `20260312`, `12 mars 2026`, `Mar 1st, 2026`, `2026-W11`.

use std::ops::Range;

use jiff::ToSpan;
use jiff::civil::{Date, ISOWeekDate, Weekday};

use super::tokens::{Token, tokens};

/// In bytes: the most that a date takes before its year, and from its start.
const BEFORE_YEAR: usize = 22;
const FROM_YEAR: usize = 16;

/// After one of these, a date is a day to come, and not the one on which the text was written.
const DEADLINES: [&str; 11] =
    ["echeance", "limite", "avant", "ici", "jusqu", "partir", "deadline", "due", "before", "until", "by"];
/// What may stand between the two.
const JOINTS: [&str; 6] = ["le", "au", "du", "on", "the", "date"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grain {
    Day,
    Week,
    Month,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Written {
    pub first_day: Date,
    pub grain: Grain,
    pub place: Range<usize>,
}

impl Written {
    /// `text` is what it was found in.
    pub fn is_deadline_in(&self, text: &str) -> bool {
        let before = crate::words(&text[..self.place.start]).map(|word| crate::fold(word.text));
        let last_word = before.filter(|word| !JOINTS.contains(&word.as_str())).last();
        last_word.is_some_and(|word| DEADLINES.contains(&word.as_str()))
    }

    pub fn last_day(&self) -> Date {
        match self.grain {
            Grain::Day => self.first_day,
            Grain::Week => self.first_day.saturating_add(6.days()),
            Grain::Month => self.first_day.last_of_month(),
        }
    }
}

/// The first day, or else the first week or month, in a name or a heading. `year` is for a day that has none.
pub fn first_date(text: &str, year: Option<i16>) -> Option<Written> {
    if !text.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let tokens = tokens(text);
    let found = (0..tokens.len()).filter_map(|at| read(&tokens[at..], year));
    found.min_by_key(|written| written.grain != Grain::Day)
}

/// The day that `name` spells and nothing else, as the name of a journal's page does.
pub fn named_day(name: &str) -> Option<Date> {
    const LONGEST: usize = 30;
    let written = first_date(Some(name).filter(|name| name.len() <= LONGEST)?, None)?;
    (written.grain == Grain::Day && written.place == (0..name.len())).then_some(written.first_day)
}

pub fn year_in(text: &str) -> Option<i16> {
    tokens(text).iter().find_map(Token::year)
}

/// The days that a text spells with their year. Only the surroundings of years are read, since it runs on all that is
/// indexed.
pub fn days_in(text: &str) -> Vec<Date> {
    let mut days = Vec::new();
    for at in memchr::memmem::find_iter(text.as_bytes(), "20") {
        let (before, digits) = (&text.as_bytes()[..at], text[at..].bytes().take_while(u8::is_ascii_digit).count());
        if !matches!(digits, 4 | 8) || before.last().is_some_and(u8::is_ascii_digit) {
            continue;
        }
        let start = text.floor_char_boundary(at.saturating_sub(BEFORE_YEAR));
        let tokens = tokens(&text[start..text.ceil_char_boundary(at + FROM_YEAR)]);
        let mut found = (0..tokens.len()).filter_map(|first| read(&tokens[first..], None));
        let day = found.find(|written| written.grain == Grain::Day && written.place.contains(&(at - start)));
        days.extend(day.map(|written| written.first_day));
    }
    days.sort();
    days.dedup();
    days
}

/// The date that `tokens` start with.
pub(super) fn read(tokens: &[Token], year: Option<i16>) -> Option<Written> {
    let (first_day, grain, used) = None
        .or_else(|| in_figures(tokens).map(|(day, used)| (day, Grain::Day, used)))
        .or_else(|| with_month_name(tokens, year).map(|(day, used)| (day, Grain::Day, used)))
        .or_else(|| week(tokens).map(|day| (day, Grain::Week, 3)))
        .or_else(|| month(tokens).map(|day| (day, Grain::Month, 2)))?;
    Some(Written { first_day, grain, place: tokens[0].place.start..tokens[used - 1].place.end })
}

/// With the number of tokens that it takes, as below.
fn in_figures(tokens: &[Token]) -> Option<(Date, usize)> {
    let first = tokens.first()?;
    if first.text.len() == 8 && first.text.starts_with("20") {
        return Some((Date::strptime("%Y%m%d", &first.text).ok()?, 1));
    }
    let [_, second, third, ..] = tokens else { return None };
    if second.joint != third.joint || !matches!(second.joint, "-" | "_" | "." | "/") {
        return None;
    }
    let day = match first.year() {
        Some(year) => Date::new(year, second.small_number()?, third.small_number()?),
        None => {
            // The day comes first, unless it cannot.
            let (year, day, month) = (third.year()?, first.small_number()?, second.small_number()?);
            Date::new(year, month, day).or_else(|_| Date::new(year, day, month))
        }
    };
    Some((day.ok()?, 3))
}

fn with_month_name(tokens: &[Token], usual_year: Option<i16>) -> Option<(Date, usize)> {
    const ENDINGS: &str = "er st nd rd th of";
    let phrase = tokens.iter().enumerate().take_while(|(at, token)| *at == 0 || token.follows_closely());
    let mut parts = phrase.filter(|(at, token)| *at == 0 || !token.is(ENDINGS));
    let ((_, first), (second_at, second)) = (parts.next()?, parts.next()?);
    let (day, month) = first.small_number().zip(second.month()).or(second.small_number().zip(first.month()))?;
    let (year, last) = match parts.next().and_then(|(at, third)| Some((third.year()?, at))) {
        Some(own) => own,
        None => (usual_year?, second_at),
    };
    Some((Date::new(year, month, day).ok()?, last + 1))
}

fn week(tokens: &[Token]) -> Option<Date> {
    let [year, letter, number, ..] = tokens else { return None };
    let is_week = (letter.is("w") || (letter.is("s") && number.text.len() == 2)) && number.joint.is_empty();
    let week = ISOWeekDate::new(year.year()?, number.small_number().filter(|_| is_week)?, Weekday::Monday);
    Some(week.ok()?.date())
}

fn month(tokens: &[Token]) -> Option<Date> {
    let [first, second, rest @ ..] = tokens else { return None };
    // `2026-012` is an invoice, and `2026-03-45` no date.
    let goes_on = rest.first().is_some_and(|next| next.joint == second.joint && next.small_number().is_some());
    let is_figure = second.text.len() == 2 && matches!(second.joint, "-" | "_") && !goes_on;
    let named = second.year().zip(first.month()).filter(|_| second.follows_closely());
    let (year, month) = named.or(first.year().zip(second.small_number()).filter(|_| is_figure))?;
    Date::new(year, month, 1).ok()
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn every_spelling_of_a_day_is_read() {
        let spellings = "2026-04-07|20260407|notes_2026_04_07|2026/04/07|07/04/2026|7.4.2026|CR 7 avril 2026|April 7, 2026|\
                         Apr 7th, 2026|the 7th of April 2026|v2 (2026-04-07T09:00)|7 AVR. 2026";
        for text in spellings.split('|') {
            assert_eq!(first_date(text, None).map(|found| found.first_day), Some(date(2026, 4, 7)), "{text}");
            assert_eq!(days_in(&format!("Signé, comme prévu, le {text} à Nantes.")), [date(2026, 4, 7)], "{text}");
        }
        assert_eq!(first_date("04/13/2026", None).unwrap().first_day, date(2026, 4, 13));
        assert_eq!(first_date("Lundi 1er juin", Some(2026)).unwrap().first_day, date(2026, 6, 1));
        assert_eq!(first_date("2026-W11", None).unwrap().first_day, date(2026, 3, 9));
        assert_eq!(first_date("pricing 2026-02", None).unwrap().last_day(), date(2026, 2, 28));
    }

    #[test]
    fn numbers_that_only_look_like_dates_are_none() {
        for text in
            ["F2026-012", "2025-2026", "2026-13-45", "10.0.2026", "v1.2.3", "objectifs 2026", "12 mars", "20269999"]
        {
            assert_eq!(first_date(text, None), None, "{text}");
        }
    }
}
