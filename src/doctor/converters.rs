//! Can scans be read, and are converters confined?

use convert::{Ocr, sandbox};

use super::Finding;
use super::installation::Installation;

pub fn check(installation: &Installation) -> Vec<Finding> {
    // A service has a path of its own.
    let is_missing =
        installation.status.as_ref().map_or_else(|| Ocr::find().is_none(), |status| status.index.ocr.install.is_some());
    let ocr = match is_missing {
        true => Finding::warning(
            "ocr",
            "scans and photos are not read: Tesseract, its French or Poppler is missing",
            Ocr::INSTALL,
        ),
        false => Finding::ok("ocr", "scans are read in French and English"),
    };
    let upgrade = if cfg!(target_os = "macos") { "softwareupdate --list" } else { "cat /sys/kernel/security/lsm" };
    let confinement = match sandbox::obstacle() {
        Some(obstacle) => Finding::warning("sandbox", obstacle, upgrade),
        None => Finding::ok("sandbox", "converters can open no file and no socket"),
    };
    vec![ocr, confinement]
}
