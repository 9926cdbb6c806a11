//! The time that a question names: `en mars`, `au T2 2025`, `hier`, `last week`, `avant l'été`.

use std::ops::Range;

use jiff::civil::{Date, Weekday};
use jiff::{Span, ToSpan};

use super::tokens::{Token, tokens};
use super::written;

/// Alone, `may`, `mars`, `été` or `2026` are often no time. After one of these they are.
const INTRODUCING: &str = "en de d du au a l le la cet cette ce pendant durant courant debut fin mi in on of the this last \
                           during early late mid back";
/// These also stand before an amount or a name: `un devis de 2000 €`, `l'avis de Jan`.
const VAGUE: &str = "de d du au a l le la of the this";
const SHORT_MONTHS: &str = "janv jan fevr fev feb mar avr apr jun juil jul aug sept sep oct nov dec";
const MEASURES: &str = "eur euro euros usd gbp chf k m km kg cm mm h";
/// A number so near today's year is one, even before a plural: `the 2025 rates`.
const RECENT_YEARS: i16 = 15;
const BEFORE: &str = "avant before";
const UNTIL: &str = "jusqu jusque until till";
const AFTER: &str = "apres after";
const SINCE: &str = "depuis since";
const PAST: &str = "dernier derniere derniers dernieres passe passee last past previous";
const WEEKDAYS: [&str; 7] = [
    "lundi monday",
    "mardi tuesday",
    "mercredi wednesday",
    "jeudi thursday",
    "vendredi friday",
    "samedi saturday",
    "dimanche sunday",
];
const SEASONS: [&str; 4] = ["printemps spring", "ete summer", "automne autumn fall", "hiver winter"];
const ORDINALS: [&str; 4] = ["premier first 1", "deuxieme second 2", "troisieme third 3", "quatrieme fourth 4"];
const NUMBERS: [&str; 10] = [
    "un une a one",
    "deux two",
    "trois three",
    "quatre four",
    "cinq five",
    "six",
    "sept seven",
    "huit eight",
    "neuf nine",
    "dix ten",
];

/// Both days are part of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Period {
    pub first: Date,
    pub last: Date,
}

impl Period {
    pub fn contains(&self, day: Date) -> bool {
        (self.first..=self.last).contains(&day)
    }

    fn day(day: Date) -> Self {
        Self { first: day, last: day }
    }

    fn lasting(first: Date, length: Span) -> Option<Self> {
        Some(Self { first, last: first.checked_add(length).ok()?.yesterday().ok()? })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct AskedTime {
    pub period: Period,
    /// The words that name it.
    pub place: Range<usize>,
    /// It is a month or a season alone, of which the latest was taken.
    is_yearless: bool,
}

#[derive(Clone, Copy)]
enum Unit {
    Day,
    Week,
    Months(i8),
}

impl Unit {
    fn read(token: &Token) -> Option<Self> {
        let units = [
            ("jour jours day days", Self::Day),
            ("semaine semaines week weeks", Self::Week),
            ("mois month months", Self::Months(1)),
            ("trimestre trimestres quarter quarters", Self::Months(3)),
            ("semestre semestres", Self::Months(6)),
            ("an ans annee annees year years", Self::Months(12)),
        ];
        units.into_iter().find(|(words, _)| token.is(words)).map(|(_, unit)| unit)
    }

    fn times(self, count: i8) -> Span {
        match self {
            Self::Day => count.days(),
            Self::Week => count.weeks(),
            Self::Months(months) => (i32::from(months) * i32::from(count)).months(),
        }
    }

    /// The day, week or months of the calendar that come `count` before those of `today`.
    fn ago(self, count: i8, today: Date) -> Option<Period> {
        let day = today.checked_sub(self.times(count)).ok()?;
        let first = match self {
            Self::Day => day,
            Self::Week => day.checked_sub(day.weekday().to_monday_zero_offset().days()).ok()?,
            Self::Months(months) => Date::new(day.year(), (day.month() - 1) / months * months + 1, 1).ok()?,
        };
        Period::lasting(first, self.times(1))
    }
}

/// A period, and the number of tokens that name it.
type Found = Option<(Period, usize)>;

impl AskedTime {
    /// The first time that `question` names.
    pub fn find(question: &str, today: Date) -> Option<Self> {
        let tokens = tokens(question);
        (0..tokens.len()).find_map(|at| {
            let (before, rest) = tokens.split_at(at);
            let is_lead_in =
                |token: &&Token| [INTRODUCING, BEFORE, UNTIL, AFTER, SINCE].iter().any(|words| token.is(words));
            let lead_in = &before[at - before.iter().rev().take_while(is_lead_in).count()..];
            let is_introduced = !lead_in.is_empty() && rest[0].follows_closely();
            let is_year = || is_introduced && !is_quantity(question, rest, lead_in, today);
            let (period, used) = None
                .or_else(|| written_out(rest, today))
                .or_else(|| relative(rest, today))
                .or_else(|| quarter(rest, today))
                .or_else(|| month_or_season(rest, lead_in, today))
                .or_else(|| year(rest, lead_in).filter(|_| is_year()))?;
            let start = lead_in.first().unwrap_or(&rest[0]).place.start;
            let is_yearless = used == 1 && rest[0].month().or(rest[0].rank_in(&SEASONS)).is_some();
            Some(Self { period: bounded(period, lead_in, today)?, place: start..rest[used - 1].place.end, is_yearless })
        })
    }

    /// For a question about the future, in which March is the coming one.
    pub fn upcoming(self, today: Date) -> Self {
        if !self.is_yearless || self.period.last >= today {
            return self;
        }
        let [first, last] = [self.period.first, self.period.last].map(|day| day.saturating_add(1.year()));
        Self { period: Period { first, last }, ..self }
    }
}

/// Whether the number that `tokens` start with counts something: `2000 €`, `de 2000 lignes`.
fn is_quantity(question: &str, tokens: &[Token], lead_in: &[Token], today: Date) -> bool {
    let is_plural = |word: &Token| word.text.ends_with(['s', 'x']) && !crate::is_stop_word(&word.text);
    let is_recent = tokens[0].year().is_some_and(|year| (today.year() - year).abs() < RECENT_YEARS);
    let is_vague = !is_recent && lead_in.iter().all(|word| word.is(VAGUE));
    let next = tokens.get(1).filter(|next| matches!(next.joint, "" | " "));
    question[tokens[0].place.end..].trim_start().starts_with(['€', '$', '£', '%'])
        || next.is_some_and(|next| next.is(MEASURES) || (is_vague && is_plural(next)))
}

fn bounded(period: Period, lead_in: &[Token], today: Date) -> Option<Period> {
    let says = |words: &str| lead_in.iter().any(|token| token.is(words));
    Some(if says(BEFORE) {
        Period { first: Date::MIN, last: period.first.yesterday().ok()? }
    } else if says(UNTIL) {
        Period { first: Date::MIN, ..period }
    } else if says(AFTER) {
        Period { first: period.last.tomorrow().ok()?, last: today }
    } else if says(SINCE) {
        Period { last: today, ..period }
    } else {
        period
    })
}

/// Without a year, the latest one that has begun is meant.
fn in_its_year(year: Option<&Token>, used: usize, today: Date, period: impl Fn(i16) -> Option<Period>) -> Found {
    match year.and_then(Token::year) {
        Some(year) => Some((period(year)?, used + 1)),
        None => Some((period(today.year()).filter(|own| own.first <= today).or(period(today.year() - 1))?, used)),
    }
}

fn written_out(tokens: &[Token], today: Date) -> Found {
    let this_year = written::read(tokens, Some(today.year()))?;
    let found = if this_year.first_day <= today { this_year } else { written::read(tokens, Some(today.year() - 1))? };
    let used = tokens.iter().take_while(|token| token.place.end <= found.place.end).count();
    Some((Period { first: found.first_day, last: found.last_day() }, used))
}

fn relative(tokens: &[Token], today: Date) -> Found {
    let count = |token: &Token| token.small_number().or(token.rank_in(&NUMBERS));
    let up_to_today =
        |count: i8, unit: Unit| Some(Period { first: today.checked_sub(unit.times(count)).ok()?, last: today });
    let previous = |token: &Token| match token.rank_in(&WEEKDAYS) {
        Some(number) => Some(Period::day(today.nth_weekday(-1, Weekday::from_monday_one_offset(number).ok()?).ok()?)),
        None => Unit::read(token).filter(|unit| !matches!(unit, Unit::Day))?.ago(1, today),
    };
    let (period, used) = match tokens {
        [a, b, ..] if a.is("avant") && b.is("hier") => (Unit::Day.ago(2, today), 2),
        [a, b, ..] if a.is("aujourd") && b.is("hui") => (Unit::Day.ago(0, today), 2),
        [a, ..] if a.is("today") => (Unit::Day.ago(0, today), 1),
        [a, ..] if a.is("hier yesterday") => (Unit::Day.ago(1, today), 1),
        [il, y, a, n, unit, ..] if il.is("il") && y.is("y") && a.is("a") => {
            (Unit::read(unit)?.ago(count(n)?, today), 5)
        }
        [n, unit, ago, ..] if ago.is("ago") => (Unit::read(unit)?.ago(count(n)?, today), 3),
        [past, n, unit, ..] | [n, past, unit, ..] if past.is(PAST) && count(n).is_some_and(|count| count > 1) => {
            (up_to_today(count(n)?, Unit::read(unit)?), 3)
        }
        [this, unit, ..] if this.is("ce cet cette this") => (Unit::read(unit)?.ago(0, today), 2),
        [past, unit, ..] if past.is("last past previous") => (previous(unit), 2),
        [unit, past, ..] if past.is("dernier derniere passe passee") => (previous(unit), 2),
        _ => return None,
    };
    Some((period?, used))
}

/// `T2 2025`, `Q2`, `H1`, `second quarter of 2025`, `1er semestre`.
fn quarter(tokens: &[Token], today: Date) -> Found {
    let (months, number, used) = match tokens {
        [letter, number, ..] if letter.is("t q") && number.joint.is_empty() => (3, number, 2),
        // `H1` and `S3` are also other things.
        [letter, number, year, ..] if letter.is("h s") && number.joint.is_empty() && year.year().is_some() => {
            (6, number, 2)
        }
        [number, rest @ ..] => {
            let ending = usize::from(rest.first()?.is("er e eme st nd rd th"));
            let Unit::Months(months @ (3 | 6)) = Unit::read(rest.get(ending)?)? else { return None };
            (months, number, 2 + ending)
        }
        [] => return None,
    };
    let first_month = (number.rank_in(&ORDINALS)? - 1) * months + 1;
    let used = used + usize::from(tokens.get(used).is_some_and(|token| token.is("of")));
    in_its_year(tokens.get(used), used, today, |year| {
        Period::lasting(Date::new(year, first_month, 1).ok()?, months.months())
    })
}

fn month_or_season(tokens: &[Token], lead_in: &[Token], today: Date) -> Found {
    let (name, next) = (&tokens[0], tokens.get(1));
    // `a été` is a verb.
    let is_introduced = lead_in.last().is_some_and(|word| !word.is("a on"));
    // `de sept jours`, `en sept jours`
    let is_other_word =
        name.is(SHORT_MONTHS) && (lead_in.iter().all(|word| word.is(VAGUE)) || next.and_then(Unit::read).is_some());
    if (!is_introduced || is_other_word) && next.and_then(Token::year).is_none() {
        return None;
    }
    let (first_month, months) =
        name.month().map(|month| (month, 1)).or(name.rank_in(&SEASONS).map(|season| (season * 3, 3)))?;
    let period = |year| Period::lasting(Date::new(year, first_month, 1).ok()?, months.months());
    let (found, used) = in_its_year(next, 1, today, period)?;
    let says_past_after = used == 1 && next.is_some_and(|word| word.is(PAST));
    let is_past = says_past_after || lead_in.iter().any(|word| word.is(PAST));
    let found = if is_past && found.contains(today) { period(found.first.year() - 1)? } else { found };
    Some((found, used + usize::from(says_past_after)))
}

fn year(tokens: &[Token], lead_in: &[Token]) -> Found {
    let (first_month, months) =
        match lead_in.iter().find_map(|word| word.rank_in(&["debut early", "mi mid", "fin late"])) {
            Some(third) => (third * 4 - 3, 4),
            None => (1, 12),
        };
    Some((Period::lasting(Date::new(tokens[0].year()?, first_month, 1).ok()?, months.months())?, 1))
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    /// A Wednesday.
    const TODAY: Date = date(2026, 10, 14);

    #[test]
    fn a_question_names_a_time_in_either_language() {
        let cases = "le tarif [en mars] ? 2026-03-01 2026-03-31
            le tarif [en décembre] ? 2025-12-01 2025-12-31
            la réunion [du 7 avril 2026] 2026-04-07 2026-04-07
            the call [on November 3] 2025-11-03 2025-11-03
            les ventes [au T2 2025] 2025-04-01 2025-06-30
            sales [in the second quarter of 2025] 2025-04-01 2025-06-30
            [au 1er semestre] 2026-01-01 2026-06-30
            qu'ai-je fait [hier] 2026-10-13 2026-10-13
            [avant-hier] 2026-10-12 2026-10-12
            what happened [last week] 2026-10-05 2026-10-11
            [le mois dernier] 2026-09-01 2026-09-30
            [l'an dernier] 2025-01-01 2025-12-31
            [vendredi dernier] 2026-10-09 2026-10-09
            [il y a trois jours] 2026-10-11 2026-10-11
            [2 months ago] 2026-08-01 2026-08-31
            [the last 10 days] 2026-10-04 2026-10-14
            [cette semaine] 2026-10-12 2026-10-18
            le prix [avant l'été] -009999-01-01 2026-05-31
            [last autumn] 2025-09-01 2025-11-30
            [since March 2025] 2025-03-01 2026-10-14
            le loyer [début 2025] 2025-01-01 2025-04-30
            les ventes [de 2025] dans le Nord 2025-01-01 2025-12-31
            [the 2025] rates 2025-01-01 2025-12-31
            the rent [in Feb] 2026-02-01 2026-02-28
            the rent [in 2025] 2025-01-01 2025-12-31";
        for case in cases.lines() {
            let question = case.trim().rsplitn(3, ' ').last().unwrap().replace(['[', ']'], "");
            let AskedTime { period, place, .. } = AskedTime::find(&question, TODAY).expect(case);
            let (before, own, after) = (&question[..place.start], &question[place.clone()], &question[place.end..]);
            assert_eq!(format!("{before}[{own}]{after} {} {}", period.first, period.last), case.trim());
        }
    }

    #[test]
    fn in_the_future_only_a_bare_month_moves() {
        let first_day = |question| AskedTime::find(question, TODAY).unwrap().upcoming(TODAY).period.first;
        assert_eq!(
            ["en mars", "en mars 2026", "hier"].map(first_day),
            [date(2027, 3, 1), date(2026, 3, 1), date(2026, 10, 13)]
        );
    }

    #[test]
    fn other_uses_of_the_same_words_name_no_time() {
        let questions = "il a été payé|what may I deduct|budget 2027|S3 bucket|la facture F2026-012|the last day|\
                         le devis de 2000 €|un fichier de 2000 lignes|in 2000 km|un congé de sept jours|l'avis de Jan";
        for question in questions.split('|') {
            assert_eq!(AskedTime::find(question, TODAY), None, "{question}");
        }
    }

    #[test]
    fn for_any_question_a_time_is_a_part_of_it() {
        let pieces = [
            "en ", "mars", " ", "2026", "99", "-", "/", "T", "4", "il y a ", "ans", "été", "last ", "0", "er",
            "20260312",
        ];
        property::for_strings(&pieces, 5000, |question| {
            assert!(AskedTime::find(question, TODAY).is_none_or(|time| question.get(time.place).is_some()));
            super::super::days_in(question);
        });
    }
}
