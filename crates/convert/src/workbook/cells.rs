//! A cell's value, as Excel shows it. Dates are the exception: their order depends on the reader's language.

use std::collections::HashMap;

use calamine::{Data, ExcelDateTime, Style};
use ssfmt::{FormatOptions, NumberFormat};

use crate::look::{self, Look};
use crate::symbols::SymbolFont;
use crate::xml::Element;
use crate::{drawing, odf};

#[derive(Default)]
pub struct CellStyle {
    format: Option<NumberFormat>,
    look: Look,
}

impl CellStyle {
    pub fn new(code: Option<&str>, look: Look) -> Self {
        let code = code.filter(|code| !code.eq_ignore_ascii_case("general") && *code != "@");
        Self { format: code.and_then(|code| NumberFormat::parse(code).ok()), look }
    }

    pub fn of(style: &Style) -> Self {
        let look = style.font.as_ref().map(|font| Look {
            is_struck: font.strikethrough,
            font: font.name.as_deref().and_then(SymbolFont::named),
            ..Look::default()
        });
        Self::new(style.number_format.as_ref().map(|format| format.format_code.as_str()), look.unwrap_or_default())
    }

    pub fn show(&self, value: &Data, rich_texts: &RichTexts) -> String {
        let formatted = match value {
            Data::String(text) if rich_texts.0.contains_key(text) => return rich_texts.0[text].clone(),
            Data::Float(value) => self.formatted(*value),
            Data::Int(value) => self.formatted(*value as f64),
            _ => None,
        };
        self.look.written(&formatted.unwrap_or_else(|| cell_text(value)))
    }

    /// `None` too for a format that hides its value.
    fn formatted(&self, value: f64) -> Option<String> {
        let shown = self.format.as_ref()?.try_format(value, &FormatOptions::default()).ok()?;
        (!shown.trim().is_empty()).then_some(shown)
    }
}

/// The texts of which a part is struck or raised, by the plain text that the library gives of them.
#[derive(Default)]
pub struct RichTexts(HashMap<String, String>);

impl RichTexts {
    /// Whether the source of the shared strings is worth parsing a second time.
    pub fn may_be_in(source: &str) -> bool {
        source.contains("strike") || source.contains("vertAlign")
    }

    pub fn new(shared_strings: &Element) -> Self {
        let plain = |item: &Element| item.find_all("t").into_iter().map(Element::text).collect::<String>();
        let items = || shared_strings.children("si").map(|item| (plain(item), drawing::run_text(item)));
        let mut rich: HashMap<_, _> = items().filter(|(_, marked)| look::has_marks(marked)).collect();
        // Where the same words are also there unmarked, nothing tells which cell has which.
        for (plain, marked) in items() {
            if rich.get(&plain).is_some_and(|other| *other != marked) {
                rich.remove(&plain);
            }
        }
        Self(rich)
    }
}

pub fn cell_text(value: &Data) -> String {
    match value {
        Data::Float(value) => number(*value),
        Data::Bool(value) => if *value { "TRUE" } else { "FALSE" }.into(),
        Data::DateTime(moment) => date(moment),
        Data::DateTimeIso(moment) => odf::iso_date(moment),
        other => other.to_string(),
    }
}

/// Rounds to the digits that Excel shows, so that 0.1 + 0.2 reads 0.3.
fn number(value: f64) -> String {
    const DIGITS: usize = 15;
    let shortest = value.to_string();
    if shortest.len() <= DIGITS {
        return shortest;
    }
    format!("{value:.decimals$e}", decimals = DIGITS - 1).parse::<f64>().map_or(shortest, |rounded| rounded.to_string())
}

fn date(moment: &ExcelDateTime) -> String {
    const DAY: f64 = 86_400.0;
    const DAYS_UNTIL_YEAR_10000: f64 = 2_958_466.0;
    let days = moment.as_f64();
    let clock = |seconds: u64| match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (hours, minutes, 0) => format!("{hours:02}:{minutes:02}"),
        (hours, minutes, seconds) => format!("{hours:02}:{minutes:02}:{seconds:02}"),
    };
    if !(0.0..DAYS_UNTIL_YEAR_10000).contains(&days) {
        return number(days);
    }
    if moment.is_duration() || days < 1.0 {
        return clock((days * DAY).round() as u64);
    }
    let (year, month, day, hours, minutes, seconds, _) = moment.to_ymd_hms_milli();
    match u64::from(hours) * 3600 + u64::from(minutes) * 60 + u64::from(seconds) {
        0 => format!("{year:04}-{month:02}-{day:02}"),
        seconds => format!("{year:04}-{month:02}-{day:02} {}", clock(seconds)),
    }
}
