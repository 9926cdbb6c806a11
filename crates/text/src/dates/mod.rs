//! Dates as people write them, in French and English.

mod asked;
mod tokens;
mod written;

pub use asked::{AskedTime, Period};
pub use written::{Grain, Written, days_in, first_date, named_day, year_in};
