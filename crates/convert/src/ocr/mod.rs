//! Reads scans through Tesseract, one page to a child process. Poppler draws the pages of a PDF for it.
//!
//! Converting a file only marks its scans. The daemon has them read later, and puts their text in place.

mod programs;
mod scan;
mod skew;
mod words;

use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use nix::sys::resource::{Resource, setrlimit};

pub use self::programs::Ocr;
pub use self::scan::{OCR_MARK, Scan};
use super::block::Block;
use super::format::Format;
use super::mail;
use super::protocol::Failure;
use super::readers::shorten;

/// Of a processor, for each of the two programs.
const TIME_PER_PAGE: Duration = Duration::from_secs(120);
#[cfg(target_os = "linux")]
const ADDRESS_SPACE_BYTES: u64 = 2 << 30;
/// The longer side of a page, in pixels: about 300 to the inch on A4, whatever size the file claims.
const PAGE_PIXELS: &str = "3400";
/// Eight grey pixels by eight.
const BLANK_PICTURE: &[u8] = b"P5 8 8 255\n~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~";

impl Ocr {
    /// A page is blamed only if the programs work on something else.
    pub(super) fn read(&self, format: Format, file: Vec<u8>, scan: &Scan) -> Result<Vec<Block>, Failure> {
        self.read_page(format, file, scan).or_else(|failure| {
            let languages = programs::LANGUAGES.join("+");
            run(&self.pdftoppm, &["-v"], Vec::new())
                .and_then(|_| run(&self.tesseract, &["stdin", "stdout", "-l", &languages], BLANK_PICTURE.into()))
                .map_err(|broken| match broken {
                    Failure::Corrupt(words) | Failure::Crashed(words) => Failure::Interrupted(words),
                    other => other,
                })?;
            Err(failure)
        })
    }

    fn read_page(&self, format: Format, file: Vec<u8>, scan: &Scan) -> Result<Vec<Block>, Failure> {
        let (format, file) =
            mail::enclosed(format, file, &scan.within).ok_or(Failure::Corrupt("it has changed".into()))?;
        let _ = setrlimit(Resource::RLIMIT_CPU, TIME_PER_PAGE.as_secs(), TIME_PER_PAGE.as_secs() + 1);
        let languages = programs::LANGUAGES.join("+");
        // Mode 1 also finds which way up the page is.
        let mut arguments = vec!["stdin", "stdout", "-l", &languages, "--psm", "1", "-c", "tessedit_create_tsv=1"];
        let (page, only_page) =
            (scan.page.to_string(), format!("tessedit_page_number={}", scan.page.saturating_sub(1)));
        let picture = if format == Format::Pdf {
            arguments.extend(["--dpi", "300"]);
            run(&self.pdftoppm, &["-f", &page, "-l", &page, "-gray", "-cropbox", "-scale-to", PAGE_PIXELS, "-"], file)?
        } else {
            arguments.extend(["-c", &only_page]);
            file
        };
        // The library opens only the first page of a TIFF.
        let is_one_picture = format == Format::Pdf || scan.page == 1;
        let picture = is_one_picture.then(|| skew::straightened(&picture)).flatten().unwrap_or(picture);
        Ok(words::paragraphs(&String::from_utf8_lossy(&run(&self.tesseract, &arguments, picture)?)))
    }
}

fn run(program: &Path, arguments: &[&str], input: Vec<u8>) -> Result<Vec<u8>, Failure> {
    let mut command = Command::new(program);
    command.args(arguments).env_clear().env("OMP_THREAD_LIMIT", "1");
    let mut helper = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Pid, Resource, Rlimit, prlimit};
        let limit = Rlimit { current: Some(ADDRESS_SPACE_BYTES), maximum: Some(ADDRESS_SPACE_BYTES) };
        let _ = prlimit(Some(Pid::from_child(&helper)), Resource::As, limit);
    }
    if let Some(mut stdin) = helper.stdin.take() {
        // A helper that stops reading says why.
        std::thread::spawn(move || stdin.write_all(&input));
    }
    let output = helper.wait_with_output()?;
    let last_words = || shorten(String::from_utf8_lossy(&output.stderr).trim().lines().next_back().unwrap_or_default());
    match (output.status.code(), output.status.signal()) {
        (Some(0), _) => Ok(output.stdout),
        // The system could not start it, or is stopping it.
        (Some(126 | 127), _) | (_, Some(libc::SIGTERM | libc::SIGINT | libc::SIGHUP)) => {
            Err(Failure::Interrupted(last_words()))
        }
        (Some(_), _) => Err(Failure::Corrupt(last_words())),
        (None, Some(libc::SIGXCPU)) => Err(Failure::Hung(TIME_PER_PAGE)),
        (None, _) => Err(Failure::Crashed(output.status.to_string())),
    }
}
