//! Where a todo stands in its column. Deleted todos keep their place, so that undoing puts them back in it.

use anyhow::Result;
use rusqlite::Connection;

use super::Status;

const GAP: i64 = 1 << 20;

/// A free position just after `above`, or at the top.
pub(super) fn position_after(connection: &Connection, user: i64, status: Status, above: Option<i64>) -> Result<i64> {
    let arguments = (user, status as u8, above.unwrap_or(i64::MIN));
    let mut next =
        connection.prepare_cached("SELECT min(position) FROM todos WHERE user = ? AND status = ? AND position > ?")?;
    Ok(match (above, next.query_row(arguments, |row| row.get::<_, Option<i64>>(0))?) {
        (None, below) => below.map_or(0, |below| below - GAP),
        (Some(above), None) => above + GAP,
        (Some(above), Some(below)) if below - above > 1 => above.midpoint(below),
        (Some(above), Some(_)) => {
            let shift =
                format!("UPDATE todos SET position = position + {GAP} WHERE user = ? AND status = ? AND position > ?");
            connection.execute(&shift, arguments)?;
            above + GAP / 2
        }
    })
}
