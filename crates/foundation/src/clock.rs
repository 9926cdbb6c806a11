//! The one source of the date and time.
//!
//! In a debug build, tests move it: `ALEXANDRIA_CLOCK` names a file that holds an offset, such as `9600h`.

use std::path::PathBuf;
use std::sync::LazyLock;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

pub const OFFSET_VARIABLE: &str = "ALEXANDRIA_CLOCK";

static OFFSET_FILE: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| std::env::var_os(OFFSET_VARIABLE).filter(|_| cfg!(debug_assertions)).map(PathBuf::from));

fn offset() -> Option<SignedDuration> {
    std::fs::read_to_string(OFFSET_FILE.as_ref()?).ok()?.trim().parse().ok()
}

/// The present, with its fraction of a second.
pub fn precisely_now() -> Timestamp {
    Timestamp::now() + offset().unwrap_or_default()
}

/// The present, to the second.
pub fn now() -> Timestamp {
    at(precisely_now().as_second())
}

/// The moment that is `seconds` after 1970 began.
pub fn at(seconds: i64) -> Timestamp {
    Timestamp::from_second(seconds).unwrap_or_default()
}

/// The day on which `moment` falls, in this machine's time zone.
pub fn day_of(moment: Timestamp) -> Date {
    moment.to_zoned_datetime(TimeZone::system()).date()
}
