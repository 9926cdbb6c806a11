//! Which format does an extension stand for?

#[derive(Clone, Copy, PartialEq)]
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
    RichText,
    Message,
    Mailbox,
    Picture,
    Captions,
    Calendar,
    Canvas,
    Notebook,
    Org,
    RestructuredText,
    AsciiDoc,
    /// Markdown or plain text. It needs converting only as an attachment.
    Note,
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
            "rtf" => Self::RichText,
            "eml" | "emlx" => Self::Message,
            "mbox" => Self::Mailbox,
            "png" | "jpg" | "jpeg" | "tif" | "tiff" | "webp" | "gif" | "bmp" => Self::Picture,
            "vtt" | "srt" => Self::Captions,
            "ics" => Self::Calendar,
            "canvas" => Self::Canvas,
            "ipynb" => Self::Notebook,
            "org" => Self::Org,
            "rst" => Self::RestructuredText,
            "adoc" | "asciidoc" => Self::AsciiDoc,
            "md" | "markdown" | "txt" | "text" => Self::Note,
            _ => return None,
        })
    }

    pub fn is_mail(self) -> bool {
        matches!(self, Self::Message | Self::Mailbox)
    }
}

/// Whether files with this lower-case extension go through conversion.
pub fn handles(extension: &str) -> bool {
    Format::of(extension).is_some_and(|format| format != Format::Note)
}
