//! English or French. Both wordings stand side by side where they are used, so that neither can be missing.

use std::borrow::Borrow;

use axum::http::{HeaderMap, header};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    English,
    French,
}

impl Language {
    /// Whichever of the two the browser ranks higher.
    pub fn of(request: &HeaderMap) -> Self {
        let accepted = request.get(header::ACCEPT_LANGUAGE).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let ranked = accepted.split(',').filter_map(|item| {
            let (tag, weight) = item.split_once(';').unwrap_or((item, "q=1"));
            let weight: f32 = weight.trim().strip_prefix("q=")?.parse().ok()?;
            let primary = tag.trim().split('-').next()?;
            let language =
                [Self::English, Self::French].into_iter().find(|own| primary.eq_ignore_ascii_case(own.code()));
            language.filter(|_| weight > 0.0).map(|language| (language, weight))
        });
        ranked.rev().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(language, _)| language).unwrap_or_default()
    }

    pub fn code(self) -> &'static str {
        self.t("en", "fr")
    }

    /// Translates.
    pub fn t<'a>(self, english: &'a str, french: &'a str) -> &'a str {
        if self == Self::French { french } else { english }
    }

    /// Translates what the core says went wrong.
    pub fn cause(self, english: impl std::fmt::Display) -> String {
        let english = format!("{english:#}");
        if self == Self::French { super::causes::in_french(&english) } else { english }
    }

    /// With its thousands set apart.
    pub fn number(self, number: impl Borrow<usize>) -> String {
        let digits = number.borrow().to_string();
        let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
        groups.collect::<Vec<_>>().join(self.t(",", "\u{202f}"))
    }

    /// A number with a noun whose plural takes an `s`.
    pub fn count(self, number: impl Borrow<usize>, english: &str, french: &str) -> String {
        let number = *number.borrow();
        let plural = if self == Self::French { number > 1 } else { number != 1 };
        format!("{} {}{}", self.number(number), self.t(english, french), if plural { "s" } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use super::Language::{English, French};
    use super::*;

    #[test]
    fn the_language_that_the_browser_ranks_higher_wins() {
        for (accepted, expected) in [
            ("fr-CH,fr;q=0.9,en;q=0.8", French),
            ("de, en;q=0.5, FR;q=0.7", French),
            ("en,fr", English),
            ("fr, en", French),
            ("fr;q=0", English),
            ("de", English),
            (";;,q=", English),
        ] {
            let request = HeaderMap::from_iter([(header::ACCEPT_LANGUAGE, accepted.parse().unwrap())]);
            assert_eq!(Language::of(&request), expected, "{accepted}");
        }
    }

    #[test]
    fn numbers_and_plurals_follow_the_language() {
        assert_eq!(English.count(1_234_567, "day", "jour"), "1,234,567 days");
        assert_eq!([English.count(0, "day", "jour"), French.count(0, "day", "jour")], ["0 days", "0 jour"]);
    }
}
