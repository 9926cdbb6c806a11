//! Values as the columns of `state.db` hold them.

use rusqlite::ToSql;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The present, for the columns `password_changed` and `access_changed`.
pub fn change_time() -> i64 {
    foundation::clock::precisely_now().as_millisecond()
}

/// A column that holds JSON, or NULL for `None`.
pub struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
        let text =
            serde_json::to_string(&self.0).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
        Some(text).filter(|text| text != "null").to_sql(target)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str_or_null()?.unwrap_or("null")).map(Self).map_err(FromSqlError::other)
    }
}
