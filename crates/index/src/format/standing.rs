//! How far a document is to be believed today.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::origin::Outsider;
use super::succession::Succession;
use super::versions::Edition;

/// Most documents have nothing but a date, so the rest costs little.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Standing {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<Date>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outsider: Option<Outsider>,
    /// The versions of one document share it.
    pub family: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edition: Option<Edition>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub succession: Option<Box<Succession>>,
    /// How many of its pages and pictures wait for OCR.
    #[serde(skip_serializing_if = "is_zero")]
    pub unread_scans: u32,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}
