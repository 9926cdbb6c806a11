//! OCR in the daemon: where it runs, how often, and what it may touch.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::harness::{Daemon, Home, assert_contains, picture, said, wait_until};

/// With only what `folder` holds on its path.
fn serve_with_programs(home: &Home, folder: &Path) -> Daemon {
    let mut command = home.serving(home.command(&[]));
    command.env("PATH", folder);
    let daemon = home.start(command);
    daemon.settle();
    daemon
}

/// A folder with this script as Tesseract.
fn stand_in(home: &Home, script: &str) -> PathBuf {
    let programs = home.path().join("tools/bin");
    // Written by another process: a descriptor of ours could leak into a parallel test's fork and keep the file busy.
    let write = r#"mkdir -p "$0" && cd "$0" && printf %s "$1" >tesseract && echo '#!/bin/sh' >pdftoppm && chmod +x *"#;
    said(Command::new("sh").args(["-c", write]).arg(&programs).arg(script), true);
    programs
}

#[test]
fn a_tesseract_that_is_broken_is_blamed_and_the_scan_is_read_once_it_works() {
    let home = Home::new();
    home.write("inbox/a.png", picture(&home, "The walrus was paid for in March"));
    home.write("inbox/cut.png", &picture(&home, "narwhal")[..200]);
    let script =
        "#!/bin/sh\n[ \"$1\" = --list-langs ] && printf 'eng\\nfra\\nosd\\n' && exit\necho 'no model' >&2; exit 1\n";
    let daemon = serve_with_programs(&home, &stand_in(&home, script));
    wait_until("the failure", || daemon.status()["index"]["ocr"]["failure"].to_string().contains("no model"));
    assert_contains(&String::from_utf8(home.command(&["doctor"]).output().unwrap().stdout).unwrap(), "OCR fails");
    daemon.stop();
    let daemon = home.serve();
    wait_until("OCR to end", || daemon.settle()["index"]["ocr"]["pending"] == 0);
    assert_eq!(daemon.find("walrus"), ["inbox/a.png"]);
    assert_contains(&daemon.problem("inbox/cut.png").unwrap(), "corrupt");
}

#[test]
fn a_picture_in_a_mailbox_is_searchable_only_while_its_folder_is_named() {
    let home = Home::new();
    let picture = data_encoding::BASE64_MIME.encode(&picture(&home, "The walrus was paid for in March"));
    let part =
        "Content-Type: image/png\nContent-Disposition: attachment; filename=a.png\nContent-Transfer-Encoding: base64";
    let head = "From a@example.org Thu Mar 12 10:00:00 2026\nFrom: a@example.org\nSubject: Receipt";
    let body = format!("--b\nContent-Type: text/plain\n\nAttached.\n--b\n{part}\n\n{picture}\n--b--\n");
    home.write("mail/a.mbox", format!("{head}\nContent-Type: multipart/mixed; boundary=b\n\n{body}"));
    home.configure("[ocr]\nfolders = [\"mail\"]");
    let daemon = home.serve();
    daemon.wait_to_find("walrus", &["mail/a.mbox"]);
    daemon.stop();
    home.configure("");
    assert_eq!(home.serve().find("walrus"), [""; 0]);
}

#[test]
fn pictures_are_read_in_the_inbox_and_in_named_folders_only() {
    let home = Home::new();
    let receipt = picture(&home, "The walrus was paid for in March");
    for path in ["inbox/a.png", "scans/2026/b.png", "private/passport.png"] {
        home.write(path, &receipt);
    }
    home.write("inbox/blank.png", picture(&home, ""));
    home.configure("[ocr]\nfolders = [\"scans\"]");
    let daemon = home.serve();
    wait_until("OCR to end", || daemon.settle()["index"]["ocr"]["pending"] == 0);
    assert_eq!(daemon.find("walrus"), ["inbox/a.png", "scans/2026/b.png"]);
    let hit = daemon.search("walrus")["results"][0].take();
    assert_eq!((&hit["ocr"], &hit["source"]), (&json!(true), &json!("scan")));
    assert_eq!(daemon.problem("inbox/blank.png").unwrap(), "OCR found no text in it");
    assert_eq!(daemon.status()["index"]["skipped"], json!({".png": 1}));
    daemon.stop();

    home.configure("");
    assert_eq!(home.serve().find("walrus"), ["inbox/a.png"]);
}

#[test]
fn a_scan_is_read_once_and_without_tesseract_the_rest_works() {
    let home = Home::with(&[("note.md", "narwhal")]);
    home.write("acme/inbox/a.png", picture(&home, "The walrus was paid for in March"));
    let daemon = home.serve();
    daemon.wait_to_find("walrus", &["acme/inbox/a.png"]);
    daemon.stop();

    fs::remove_file(home.data.join("knowledge.db")).unwrap();
    fs::rename(home.corpus.join("acme/inbox/a.png"), home.corpus.join("acme/inbox/moved.png")).unwrap();
    home.write("inbox/new.png", picture(&home, "Another page"));
    let daemon = serve_with_programs(&home, Path::new("/nonexistent"));
    assert_eq!(
        (daemon.find("walrus"), daemon.find("narwhal")),
        (vec!["acme/inbox/moved.png".into()], vec!["note.md".into()])
    );
    let install = "apt install tesseract-ocr tesseract-ocr-fra poppler-utils";
    assert_contains(&daemon.problem("inbox/new.png").unwrap(), install);
    assert_contains(&home.run(&["status"]), install);
    assert_contains(&String::from_utf8(home.command(&["doctor"]).output().unwrap().stdout).unwrap(), install);

    fs::remove_dir_all(home.corpus.join("acme")).unwrap();
    home.run(&["forget", "acme"]);
    assert!(!home.data_holds("was paid for") && !home.data_holds("moved.png"));
}

/// The program stands for a Tesseract that a picture has taken over. What it prints becomes the picture's text.
#[test]
fn a_converter_is_refused_the_key_of_the_ca_other_documents_and_a_socket() {
    let home = Home::with(&[("secret.md", "narwhal")]);
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let (key, note) = (home.data.join("tls/ca.key"), home.corpus.join("secret.md"));
    let script = format!(
        "#!/bin/bash\n[ \"$1\" = --list-langs ] && printf 'eng\\nfra\\nosd\\n' && exit\n\
         try() {{ if (eval \"$2\") 2>&-; then r=opened; else r=refused; fi; printf '5\\t1\\t1\\t1\\t1\\t1\\t0\\t0\\t0\\t0\\t99\\t%s\\n' \"$1=$r\"; }}\n\
         try key 'exec 3<{}'\ntry note 'exec 3<{}'\ntry write 'exec 3>{}'\ntry socket 'exec 3<>/dev/tcp/127.0.0.1/{}'\n",
        key.display(),
        note.display(),
        home.path().join("planted").display(),
        listener.local_addr().unwrap().port()
    );
    let programs = stand_in(&home, &script);
    home.write("inbox/a.png", picture(&home, ""));
    let daemon = serve_with_programs(&home, &programs);
    wait_until("OCR to end", || daemon.settle()["index"]["ocr"]["pending"] == 0);
    assert_contains(&daemon.document("inbox/a.png"), "key=refused note=refused write=refused socket=refused");
    // Nothing but the sandbox refuses them.
    assert_eq!(said(&mut Command::new(programs.join("tesseract")), true).matches("=opened").count(), 4);
}
