//! Argument types that take what an agent evidently means.

use std::borrow::Cow;

use anyhow::Result;
use foundation::paths::DocPath;
use index::documents::Filter;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// A whole number from 0, also when it comes as `"5"` or `5.0`.
#[derive(Clone, Copy, Debug)]
pub struct Count(pub usize);

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
        let whole = number.filter(|number| *number >= 0.0 && number.fract() == 0.0);
        whole
            .map(|number| Self(number as usize))
            .ok_or_else(|| D::Error::custom(format!("{value} is not a positive whole number")))
    }
}

impl JsonSchema for Count {
    fn schema_name() -> Cow<'static, str> {
        "Count".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "integer"})
    }
}

/// Agents send `""` for an optional argument that they mean to leave out.
pub fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.trim().is_empty())
}

pub fn filter(folder: &Option<String>, tag: &Option<String>) -> Result<Filter> {
    let folder = DocPath::parse(given(folder).unwrap_or_default().trim_start_matches('/'))?;
    Ok(Filter { folder, tag: given(tag).map(Into::into), ..Filter::default() })
}
