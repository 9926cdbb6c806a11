//! What a check reports.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    /// It works today.
    Warning,
    Fault,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub level: Level,
    pub area: &'static str,
    pub message: String,
    /// A shell command.
    pub cure: Option<String>,
}

impl Finding {
    pub(super) fn ok(area: &'static str, message: impl Into<String>) -> Self {
        Self { level: Level::Ok, area, message: message.into(), cure: None }
    }

    pub(super) fn warning(area: &'static str, message: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { level: Level::Warning, area, message: message.into(), cure: Some(cure.into()) }
    }

    pub fn fault(area: &'static str, message: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { level: Level::Fault, ..Self::warning(area, message, cure) }
    }
}
