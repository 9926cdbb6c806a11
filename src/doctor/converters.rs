//! Can scans be read, and are converters confined?

use convert::{Ocr, sandbox};

use super::Finding;
use super::installation::Installation;

pub fn check(installation: &Installation) -> Vec<Finding> {
    // A service has a path of its own.
    let is_missing =
        installation.status.as_ref().map_or_else(|| Ocr::find().is_none(), |status| status.index.ocr.install.is_some());
    let failure = installation.status.as_ref().and_then(|status| status.index.ocr.failure.clone());
    let ocr = match (is_missing, failure) {
        (true, _) => Finding::warning(
            "ocr",
            "scans and photos are not read: Tesseract, its French or Poppler is missing",
            Ocr::INSTALL,
        ),
        (false, Some(cause)) => Finding::warning("ocr", format!("scans wait, since OCR fails: {cause}"), Ocr::INSTALL),
        (false, None) => Finding::ok("ocr", "Tesseract is installed, with French and English"),
    };
    let upgrade = if cfg!(target_os = "macos") { "softwareupdate --list" } else { "cat /sys/kernel/security/lsm" };
    let confinement = match sandbox::obstacle() {
        Some(obstacle) => Finding::warning("sandbox", obstacle, upgrade),
        None => Finding::ok("sandbox", "converters can open no file and no socket"),
    };
    vec![ocr, confinement]
}
