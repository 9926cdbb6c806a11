//! Who wrote a document? What others wrote may be wrong or forged, and never displaces the owner's notes.

use foundation::paths::DocPath;
use serde::{Deserialize, Serialize};
use text::fold;

use super::opening::Opening;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outsider {
    Mail,
    Scan,
    Conversation,
}

impl Outsider {
    /// What a folder, or the property `type` or `source`, calls it.
    fn called(name: &str) -> Option<Self> {
        match fold(name).trim_end_matches('s') {
            "mail" | "email" | "e-mail" | "courriel" | "message" => Some(Self::Mail),
            "scan" | "scanned" => Some(Self::Scan),
            "conversation" | "transcript" => Some(Self::Conversation),
            _ => None,
        }
    }

    /// `None` for the owner's own.
    pub fn of(path: &DocPath, opening: &Opening) -> Option<Self> {
        let has_any = |keys: &[&str]| keys.iter().any(|key| opening.value(key).is_some());
        if has_any(&["from", "de", "expéditeur"]) && has_any(&["subject", "objet", "sujet", "sent", "envoyé"]) {
            return Some(Self::Mail);
        }
        let declared = ["type", "source"].into_iter().filter_map(|key| opening.value(key));
        declared.chain(path.parent().components()).find_map(Self::called)
    }
}
