//! Where Tesseract and Poppler are, and what they need to open.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

pub(super) const LANGUAGES: [&str; 2] = ["fra", "eng"];
/// Tesseract lists its model of orientations among its languages.
const ORIENTATION: &str = "osd";
/// launchd leaves them out of the path.
const HOMEBREW: [&str; 2] = ["/opt/homebrew/bin", "/usr/local/bin"];
/// Below each prefix that holds a program. None of them is where people keep documents.
const NEEDED_FOLDERS: [&str; 11] = [
    "bin",
    "lib",
    "lib64",
    "Cellar",
    "etc/ld.so.cache",
    "etc/fonts",
    "share/fonts",
    "share/fontconfig",
    "share/poppler",
    "share/tessdata",
    "var/cache/fontconfig",
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ocr {
    pub(super) tesseract: PathBuf,
    pub(super) pdftoppm: PathBuf,
    /// The folder of Tesseract's languages.
    models: PathBuf,
}

impl Ocr {
    pub const INSTALL: &str = if cfg!(target_os = "macos") {
        "brew install tesseract tesseract-lang poppler"
    } else {
        "sudo apt install tesseract-ocr tesseract-ocr-fra poppler-utils"
    };

    /// `None` unless both programs and both languages are installed.
    pub fn find() -> Option<Self> {
        let (tesseract, pdftoppm) = (on_path("tesseract")?, on_path("pdftoppm")?);
        let listed = Command::new(&tesseract).arg("--list-langs").env_clear().stderr(Stdio::null()).output().ok()?;
        let listed = String::from_utf8(listed.stdout).ok()?;
        let has = |language: &&str| listed.lines().any(|line| line == *language);
        // `List of available languages in "FOLDER" (3):`. Version 4 does not name the folder.
        let models = listed.split('"').nth(1).unwrap_or("/usr/share/tesseract-ocr").into();
        LANGUAGES.iter().chain([&ORIENTATION]).all(has).then_some(Self { tesseract, pdftoppm, models })
    }

    /// All that the two programs may read.
    pub(crate) fn folders(&self) -> Vec<PathBuf> {
        let programs = [&self.tesseract, &self.pdftoppm];
        let own_prefixes = programs.iter().filter_map(|program| program.parent()?.parent());
        let prefixes = own_prefixes.chain(["/", "/usr"].map(Path::new));
        let folders = prefixes.flat_map(|prefix| NEEDED_FOLDERS.map(|folder| prefix.join(folder)));
        let all = folders.chain(programs.map(PathBuf::clone)).chain([self.models.clone()]);
        all.filter_map(|folder| folder.canonicalize().ok()).collect()
    }
}

fn on_path(program: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let homebrew = HOMEBREW.into_iter().filter(|_| cfg!(target_os = "macos")).map(PathBuf::from);
    let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute()).chain(homebrew);
    folders.map(|folder| folder.join(program)).find(|file| file.is_file())
}
