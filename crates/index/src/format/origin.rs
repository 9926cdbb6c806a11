//! Who wrote a document? What others wrote may be wrong or forged, and never displaces the owner's notes.

use convert::{Converted, Format};
use foundation::paths::DocPath;
use foundation::upload::is_within_inbox;
use serde::{Deserialize, Serialize};
use text::fold;

use super::opening::Opening;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outsider {
    Mail,
    Scan,
    Conversation,
    /// A file that was received, and that the owner has not filed. A note there is one of their own quick notes.
    Inbox,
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
    pub fn of(path: &DocPath, opening: &Opening, converted: Option<&Converted>) -> Option<Self> {
        let by_format = converted.and_then(|converted| match Format::of(&super::extension_of(path))? {
            Format::Message | Format::Mailbox => Some(Self::Mail),
            Format::Captions => Some(Self::Conversation),
            _ => (!converted.scans.is_empty()).then_some(Self::Scan),
        });
        let by_place = (converted.is_some() && is_within_inbox(&path.parent())).then_some(Self::Inbox);
        by_format.or_else(|| Self::declared(path, opening)).or(by_place)
    }

    fn declared(path: &DocPath, opening: &Opening) -> Option<Self> {
        let has_any = |keys: &[&str]| keys.iter().any(|key| opening.value(key).is_some());
        if has_any(&["from", "de", "expéditeur"]) && has_any(&["subject", "objet", "sujet", "sent", "envoyé"]) {
            return Some(Self::Mail);
        }
        let declared = ["type", "source"].into_iter().filter_map(|key| opening.value(key));
        declared.chain(path.parent().components()).find_map(Self::called)
    }
}
