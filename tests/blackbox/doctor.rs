//! Each fault is found, and its command mends it.

use std::fs;

use serde_json::Value;

use crate::harness::{BINARY, Home, assert_contains, files_below};

/// The area, message and cure of each fault.
fn faults(home: &Home, arguments: &[&str]) -> Vec<[String; 3]> {
    let mut command = home.command(&[&["doctor", "--json"], arguments].concat());
    let output = command.env("ALEXANDRIA_LISTEN", "127.0.0.1:0").output().unwrap();
    let findings: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
    assert!(findings.iter().all(|finding| (finding["level"] == "ok") == finding["cure"].is_null()));
    let faults = findings.iter().filter(|finding| finding["level"] == "fault");
    let faults: Vec<_> =
        faults.map(|fault| ["area", "message", "cure"].map(|key| fault[key].as_str().unwrap().into())).collect();
    assert_eq!(output.status.success(), faults.is_empty());
    faults
}

#[track_caller]
fn only_fault(home: &Home, arguments: &[&str]) -> [String; 3] {
    let mut faults = faults(home, arguments);
    assert_eq!(faults.len(), 1, "{faults:?}");
    faults.remove(0)
}

fn mend(home: &Home, cure: &str) {
    let script = format!("alexandria() {{ \"$0\" \"$@\"; }}; {cure}");
    assert!(home.program("sh").args(["-c", &script, BINARY]).output().unwrap().status.success(), "{cure}");
}

#[test]
fn a_sound_installation_has_no_fault_and_a_new_one_is_left_untouched() {
    let home = Home::with(&[("a.md", "word")]);
    assert!(faults(&home, &[]).is_empty() && !home.data.exists());
    let daemon = home.serve();
    let report = home.run(&["doctor"]);
    for part in
        ["healthy, with 1 documents", "state.db is sound", "knowledge.db is sound", "localhost", "service install"]
    {
        assert_contains(&report, part);
    }
    daemon.stop();
    assert!(faults(&home, &[]).is_empty());
}

#[test]
fn mistakes_in_the_config_are_faults() {
    let home = Home::new();
    home.configure("corpsu = 1");
    let [area, message, cure] = only_fault(&home, &[]);
    assert!(area == "config" && message.contains("corpsu") && cure.ends_with("config.toml"));

    home.configure("corpus = \"it's $(new)\"");
    mend(&home, &only_fault(&home, &[])[2]);
    assert!(home.path().join("it's $(new)").is_dir() && faults(&home, &[]).is_empty());

    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    assert_contains(&only_fault(&home, &["--listen", &taken.local_addr().unwrap().to_string()])[1], "in use");

    home.serve().stop();
    home.configure("[tls]\nnames = [\"notes.example.org\"]");
    assert_contains(&only_fault(&home, &[])[1], "name constraints");
    home.configure("[tls]\ntailscale = true");
    assert_contains(&only_fault(&home, &[])[1], "not installed");

    let (mut params, key) = (rcgen::CertificateParams::default(), rcgen::KeyPair::generate().unwrap());
    params.not_after = rcgen::date_time_ymd(2001, 1, 1);
    fs::write(home.path().join("own.pem"), params.self_signed(&key).unwrap().pem() + &key.serialize_pem()).unwrap();
    home.configure("[tls]\ncert = \"own.pem\"\nkey = \"own.pem\"");
    assert_contains(&only_fault(&home, &[])[1], "expired");
}

#[test]
fn damage_is_a_fault() {
    let home = Home::with(&[("a.md", "word")]);
    let daemon = home.serve();
    crate::harness::wait_until("a snapshot", || {
        files_below(&home.data).iter().any(|file| file.to_string_lossy().ends_with("daily.db"))
    });
    daemon.stop();
    for side in ["-wal", "-shm"] {
        let _ = ["state", "knowledge"].map(|name| fs::remove_file(home.data.join(format!("{name}.db{side}"))));
    }
    fs::write(home.data.join("state.db"), [7; 8192]).unwrap();
    mend(&home, &only_fault(&home, &[])[2]);
    assert!(faults(&home, &[]).is_empty());
    fs::write(home.data.join("knowledge.db"), [7; 8192]).unwrap();
    assert_contains(&only_fault(&home, &[])[1], "knowledge.db is damaged");
    fs::remove_file(home.data.join("knowledge.db")).unwrap();
    fs::remove_dir_all(&home.corpus).unwrap();
    assert_contains(&only_fault(&home, &[])[1], "mount its volume");
    fs::create_dir(&home.corpus).unwrap();
    fs::remove_file(home.data.join("tls/ca.key")).unwrap();
    assert_eq!(only_fault(&home, &[])[0], "certificate");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_and_a_closed_folder_are_faults() {
    use std::os::unix::fs::PermissionsExt;
    let home = Home::new();
    let report = |mut command: std::process::Command| {
        let output = command.args(["doctor", "--listen", "127.0.0.1:0", "--corpus", "notes"]).output().unwrap();
        assert!(!output.status.success());
        String::from_utf8(output.stdout).unwrap()
    };
    assert_contains(&report(home.confined("mkdir data && mount -t tmpfs -o size=1m none data")), "FAULT    disk");
    fs::set_permissions(&home.corpus, fs::Permissions::from_mode(0o000)).unwrap();
    assert_contains(&report(home.unprivileged()), "permission denied");
    fs::set_permissions(&home.corpus, fs::Permissions::from_mode(0o700)).unwrap();
}

#[cfg(target_os = "linux")]
#[test]
fn folders_that_are_left_out_need_no_watch() {
    let files = ["kept/a.md", "archive/2020/a.md", "@eaDir/a.md", ".git/a"].map(|path| (path, ""));
    let home = Home::with(&files);
    home.write(".alexandriaignore", "archive/\n");
    assert_contains(&home.run(&["doctor", "--corpus", "notes", "--listen", "127.0.0.1:0"]), " 2 folders to watch");
    let daemon = home.serve();
    assert_contains(&home.run(&["doctor"]), " 2 folders to watch");
    // It would tell of folders that a key cannot see.
    assert_eq!(daemon.status()["index"]["watched_folders"], Value::Null);
}
