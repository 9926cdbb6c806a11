//! Which format does an extension stand for?

#[derive(Clone, Copy)]
pub enum Format {
    Pdf,
    Word,
    PowerPoint,
    Excel,
    OpenDocument,
    Html,
    Epub,
    Csv,
    OldWord,
    OldPowerPoint,
}

impl Format {
    /// `extension` is in lower case.
    pub fn of(extension: &str) -> Option<Self> {
        Some(match extension {
            "pdf" => Self::Pdf,
            "docx" | "docm" | "dotx" => Self::Word,
            "pptx" | "pptm" | "ppsx" | "potx" => Self::PowerPoint,
            "xlsx" | "xlsm" | "xlsb" | "xltx" | "xls" => Self::Excel,
            "odt" | "odp" | "ods" | "odg" | "ott" => Self::OpenDocument,
            "html" | "htm" | "xhtml" => Self::Html,
            "epub" => Self::Epub,
            "csv" | "tsv" => Self::Csv,
            "doc" => Self::OldWord,
            "ppt" | "pps" => Self::OldPowerPoint,
            _ => return None,
        })
    }
}

/// Whether files with this lower-case extension go through conversion.
pub fn handles(extension: &str) -> bool {
    Format::of(extension).is_some()
}
