//! What a check says of a server.

use serde::Serialize;

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Working,
    NotStarted,
    NotConfigured,
    Unreachable,
    Untrusted,
    KeyRefused,
    SignInUnfinished,
    Unapproved,
    Disabled,
    Shadowed,
    Invalid,
    Ignored,
    Failing,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Working => "ok",
            Self::NotStarted => "not started",
            Self::NotConfigured => "not configured",
            Self::Unreachable => "unreachable",
            Self::Untrusted => "certificate not trusted",
            Self::KeyRefused => "key refused",
            Self::SignInUnfinished => "authentication unfinished",
            Self::Unapproved => "unapproved",
            Self::Disabled => "disabled",
            Self::Shadowed => "shadowed",
            Self::Invalid => "invalid",
            Self::Ignored => "ignored",
            Self::Failing => "failing",
        }
    }

    /// Shadowing is usually meant, and the entry that wins has a verdict of its own.
    pub fn is_fault(self) -> bool {
        !matches!(self, Self::Working | Self::NotStarted | Self::Shadowed)
    }
}

impl Serialize for Verdict {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.name())
    }
}
