//! Why the core turns a request down. Any other error is a failure of Alexandria or of its machine.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The request makes no sense as it stands, or is past a limit.
    Invalid,
    /// The same for what does not exist and for what the caller may not see.
    NotFound,
    Forbidden,
    /// It clashes with what is there now.
    Conflict,
    /// It may work later.
    Unavailable,
}

/// What the caller can do next. Each interface words it, since only it knows its tools and pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    FindDocument,
    FindNote,
    ListRevisions,
    ListTodos,
    CreateNote,
    AppendToNote,
    ChangeExistingNote,
    ReadForVersion,
    ReadForExactText,
    EditInPlace,
    ReplaceOneSection,
    ReadWholeSection,
}

#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Refusal {
    pub kind: Kind,
    pub cause: String,
    pub remedy: Option<Remedy>,
}

impl Refusal {
    pub fn with(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }
}

/// `refusal!(NotFound, "{path} does not exist")`
#[macro_export]
macro_rules! refusal {
    ($kind:ident, $($cause:tt)+) => {
        $crate::refusal::Refusal { kind: $crate::refusal::Kind::$kind, cause: format!($($cause)+), remedy: None }
    };
}
