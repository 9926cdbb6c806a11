use std::fs::File;
use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::time::Duration;

use alexandria_convert::{Converter, Failure, Limits, handles};

use crate::samples::{docx, epub, open_document, pdf, pptx, xlsx};
use crate::{child_program, convert, convert_under, problem};

fn sound_files() -> [(&'static str, Vec<u8>); 6] {
    [
        ("pdf", pdf(&["BT /F 10 Tf 50 800 Td (Some text) Tj ET"], "", "")),
        ("docx", docx("<w:p><w:r><w:t>Some text</w:t></w:r></w:p>", &[])),
        ("pptx", pptx(["", ""], "")),
        ("xlsx", xlsx(r#"<row r="1"><c r="A1"><v>1</v></c></row>"#)),
        ("odt", open_document("text", "", "<text:p>Some text</text:p>")),
        ("epub", epub("")),
    ]
}

/// Runs a shell script in place of the child.
fn failure_of_script(script: &str, limits: Limits) -> Failure {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("child");
    // Written by another process: a descriptor of ours could leak into a parallel test's fork and keep the file busy.
    let write = r#"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#;
    assert!(Command::new("sh").args(["-c", write]).arg(&program).arg(script).status().unwrap().success());
    Converter { program, limits }.convert("pdf", || &b"x"[..]).unwrap_err()
}

#[test]
fn notes_are_not_converted() {
    assert!(["pdf", "ods", "htm", "tsv", "xls", "doc"].into_iter().all(handles));
    assert!(!["md", "txt", "zip", ""].into_iter().any(handles));
}

#[test]
fn an_empty_file_says_so() {
    for (extension, _) in sound_files() {
        let converted = convert(extension, "");
        assert!(converted.markdown.is_empty() && converted.problem.unwrap().contains("is empty"));
    }
}

#[test]
fn a_truncated_file_is_never_taken_for_a_whole_one() {
    for (extension, bytes) in sound_files() {
        for length in [4, bytes.len() / 3, bytes.len() * 2 / 3, bytes.len() - 30] {
            let cause = convert_under(Limits::default(), extension, &bytes[..length])
                .map_or_else(|failure| failure.to_string(), |converted| converted.problem.unwrap_or_default());
            assert!(cause.contains("corrupt") || cause.contains("binary"), "{extension} cut at {length}: {cause}");
        }
    }
}

#[test]
fn a_corrupted_file_gives_text_or_is_blamed() {
    let mut random = fastrand::Rng::with_seed(1);
    for (extension, sound) in sound_files() {
        for _ in 0..15 {
            let mut bytes = sound.clone();
            (0..3).for_each(|_| bytes[random.usize(..sound.len())] = random.u8(..));
            match convert_under(Limits::default(), extension, bytes) {
                Ok(converted) => {
                    let has_text = !converted.markdown.is_empty() || !converted.scans.is_empty();
                    assert!(has_text || converted.problem.is_some(), "{extension}");
                }
                Err(failure) => assert!(!failure.is_transient(), "{extension}: {failure}"),
            }
        }
    }
}

#[test]
fn binary_data_under_a_text_name_is_refused() {
    let noise: Vec<u8> = (0..=255).cycle().take(4000).collect();
    for extension in ["csv", "html", "xlsx", "eml", "mbox", "rtf", "vtt", "ics", "canvas", "ipynb", "org", "png"] {
        assert!(matches!(convert_under(Limits::default(), extension, &noise), Err(Failure::Corrupt(_))));
    }
}

#[test]
fn an_archive_that_declares_a_thousandfold_expansion_is_not_opened() {
    let mut bytes = docx("", &[]);
    let directory = bytes.windows(4).rposition(|window| window == b"PK\x01\x02").unwrap();
    bytes[directory + 24..directory + 28].copy_from_slice(&(1u32 << 30).to_le_bytes());
    assert!(problem("docx", bytes).contains("expands to 1024 MiB"));
}

#[test]
fn a_file_over_the_size_limit_is_refused() {
    let failure = convert_under(Limits { file_bytes: 3, ..Limits::default() }, "csv", "a,b,c").unwrap_err();
    assert!(matches!(failure, Failure::TooLarge(3)));
}

#[test]
fn text_over_the_limit_is_cut_between_characters_and_reported() {
    for extension in ["csv", "html"] {
        let converted =
            convert_under(Limits { markdown_bytes: 1001, ..Limits::default() }, extension, "éé;é\n".repeat(999))
                .unwrap();
        assert!((990..=1001).contains(&converted.markdown.len()));
        assert!(converted.problem.unwrap().contains("truncated"));
    }
}

/// An input that gives what is written to the other end, and then waits.
fn open_input() -> (UnixStream, File) {
    let (ours, theirs) = UnixStream::pair().unwrap();
    (ours, OwnedFd::from(theirs).into())
}

#[test]
fn a_child_that_swells_is_stopped() {
    let limits = Limits { memory_bytes: 64 << 20, ..Limits::default() };
    let failure = convert_under(limits, "docx", docx(&"<w:p/>".repeat(3_000_000), &[])).unwrap_err();
    assert!(failure.to_string().contains("too much memory (over 64 MiB)"), "{failure}");
    assert!(!failure.is_transient());
}

#[test]
fn a_child_that_hangs_or_crashes_is_blamed_on_the_file() {
    let impatient = Limits { time: Duration::from_millis(200), ..Limits::default() };
    assert!(matches!(failure_of_script("exec /bin/sleep 600", impatient), Failure::Hung(_)));
    assert!(matches!(failure_of_script("ulimit -c 0; kill -SEGV $$", Limits::default()), Failure::Crashed(_)));
}

#[test]
fn a_child_that_cannot_start_or_is_asked_to_stop_is_retried() {
    let missing = Converter { program: "/missing/alexandria".into(), limits: Limits::default() };
    assert!(missing.convert("pdf", || &b"x"[..]).unwrap_err().is_transient());
    assert!(failure_of_script("kill -TERM $$", Limits::default()).is_transient());
}

#[test]
fn the_child_ends_with_its_parent() {
    let (mut input, stdin) = open_input();
    // The shell is the parent. It leaves once its own input closes, while the child still waits for more.
    let mut parent = Command::new("sh")
        .args(["-c", r#"exec 3<&2 2>/dev/null; "$0" extract csv <&3 & read -r line"#])
        .arg(child_program())
        .stdin(Stdio::piped())
        .stderr(stdin)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    // More than a socket holds, so the child is running when this returns.
    input.write_all(&vec![b'a'; 8 << 20]).unwrap();
    drop(parent.stdin.take());
    let reply = String::from_utf8(parent.wait_with_output().unwrap().stdout).unwrap();
    assert!(reply.contains("the parent process has ended"), "{reply}");
}
