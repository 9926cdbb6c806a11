//! Downloads from a mirror on loopback that behaves as each test scripts it.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tempfile::TempDir;

use super::*;

const FILE: PinnedFile = PinnedFile {
    name: "model.safetensors",
    bytes: 10,
    sha256: "84d89877f0d4041efb6bf91a16f0248f2fd573e6af05c19f96bedb9f882f7882",
};
const REPOSITORY: &str = crate::EMBEDDER.repository;
const REVISION: &str = crate::EMBEDDER.revision;
const MODEL: PinnedModel = PinnedModel { files: &[FILE], ..crate::EMBEDDER };
const WHOLE: &str = "200 OK\r\nContent-Length: 10\r\n\r\n0123456789";
const CUT: &str = "200 OK\r\nContent-Length: 10\r\n\r\n0123";

/// Gives each reply to one request, then stops listening. The thread returns the requests.
fn mirror(replies: &[&str]) -> (String, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let replies: Vec<_> = replies.iter().map(|reply| reply.replacen("\r\n", "\r\nConnection: close\r\n", 1)).collect();
    let answer = move |reply| {
        let (mut stream, _) = listener.accept().unwrap();
        let head = BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let head = head.collect::<Vec<_>>().join("\n").to_lowercase();
        stream.write_all(format!("HTTP/1.1 {reply}").as_bytes()).unwrap();
        head
    };
    (url, thread::spawn(move || replies.into_iter().map(answer).collect()))
}

fn configured(home: &Path, variables: &[(&str, &str)]) -> Hub {
    let lookup = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
    Hub::new(lookup, Some(home.to_owned()), None).unwrap()
}

fn hub_at(url: &str) -> (Hub, TempDir) {
    let home = TempDir::new().unwrap();
    (configured(home.path(), &[("HF_ENDPOINT", url)]), home)
}

fn fetched(hub: &Hub) -> String {
    fs::read_to_string(hub.fetch(&MODEL, &|_, _| ()).unwrap().join(FILE.name)).unwrap()
}

fn failure(hub: &Hub) -> String {
    let error = hub.fetch(&MODEL, &|_, _| ()).unwrap_err();
    assert!(!hub.blob(&MODEL, &FILE).exists());
    format!("{error:#}")
}

#[test]
fn a_file_lands_in_the_standard_layout_and_is_then_found_without_the_network() {
    let (url, requests) = mirror(&[WHOLE]);
    let (hub, home) = hub_at(&format!("{url}/"));
    let steps = RefCell::new(Vec::new());
    let folder = hub.fetch(&MODEL, &|done, total| steps.borrow_mut().push((done, total))).unwrap();
    let repository = ".cache/huggingface/hub/models--ibm-granite--granite-embedding-97m-multilingual-r2";
    assert_eq!(folder, home.path().join(repository).join("snapshots").join(REVISION));
    assert_eq!(fs::read_link(folder.join(FILE.name)).unwrap(), Path::new("../../blobs").join(FILE.sha256));
    assert_eq!((steps.borrow().first(), steps.borrow().last()), (Some(&(0, 10)), Some(&(10, 10))));
    assert!(requests.join().unwrap()[0].starts_with(&format!("get /{REPOSITORY}/resolve/{REVISION}/{} ", FILE.name)));

    assert_eq!(fetched(&hub), "0123456789");
    fs::remove_dir_all(folder).unwrap();
    assert_eq!(fetched(&hub), "0123456789");
}

#[test]
fn a_wrong_file_is_discarded_and_the_next_attempt_starts_afresh() {
    let (url, requests) =
        mirror(&["200 OK\r\nContent-Length: 10\r\n\r\n0123456780", "200 OK\r\nContent-Length: 6\r\n\r\n<html>", WHOLE]);
    let (hub, _home) = hub_at(&url);
    assert!(failure(&hub).contains("checksum"));
    assert!(failure(&hub).contains("6 bytes instead of 10"));
    assert_eq!(fetched(&hub), "0123456789");
    assert!(!requests.join().unwrap()[2].contains("range:"));
}

#[test]
fn a_cut_download_carries_on_whether_or_not_the_mirror_knows_ranges() {
    for second in ["206 Partial Content\r\nContent-Length: 6\r\n\r\n456789", WHOLE] {
        let (url, requests) = mirror(&[CUT, second]);
        let (hub, _home) = hub_at(&url);
        assert!(failure(&hub).contains("cannot download model.safetensors"));
        assert_eq!(fetched(&hub), "0123456789");
        assert!(requests.join().unwrap()[1].contains("range: bytes=4-"));
    }
}

#[test]
fn the_same_file_under_another_revision_is_used_where_it_is() {
    let home = TempDir::new().unwrap();
    let hub = configured(home.path(), &[("HF_HUB_OFFLINE", "1")]);
    let snapshots = hub.repository(&MODEL).join("snapshots");
    for (revision, text) in [("a", "9876543210"), ("b", "0123456789")] {
        fs::create_dir_all(snapshots.join(revision)).unwrap();
        fs::write(snapshots.join(revision).join(FILE.name), text).unwrap();
    }
    assert_eq!(hub.fetch(&MODEL, &|_, _| ()).unwrap(), snapshots.join("b"));
    assert!(!snapshots.join(REVISION).exists());
}

#[test]
fn a_damaged_cache_is_mended() {
    let (hub, _home) = hub_at(&mirror(&[WHOLE, WHOLE]).0);
    fetched(&hub);
    fs::write(hub.blob(&MODEL, &FILE), "0000000000").unwrap();
    assert_eq!(fetched(&hub), "0123456789");
}

#[test]
fn redirects_are_followed_and_a_mirror_may_keep_only_the_branch() {
    let (url, requests) = mirror(&[
        "404 Not Found\r\nContent-Length: 0\r\n\r\n",
        "302 Found\r\nLocation: /store\r\nContent-Length: 0\r\n\r\n",
        WHOLE,
    ]);
    let (hub, _home) = hub_at(&url);
    assert_eq!(fetched(&hub), "0123456789");
    let requests = requests.join().unwrap();
    assert!(requests[1].contains("/resolve/main/") && requests[2].starts_with("get /store "));
}

#[test]
fn simultaneous_fetches_download_once() {
    let (hub, _home) = hub_at(&mirror(&[WHOLE]).0);
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!(fetched(&hub), "0123456789"));
        }
    });
}

#[test]
fn a_refused_connection_names_the_mirror_but_not_its_password() {
    let (url, stopped) = mirror(&[]);
    stopped.join().unwrap();
    let (hub, _home) = hub_at(&url.replace("//", "//me:hunter2@"));
    let message = failure(&hub);
    assert!(message.contains(&url) && message.contains("refused") && !message.contains("hunter2"), "{message}");
}

#[test]
fn a_silent_mirror_is_given_up() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (mut hub, _home) = hub_at(&format!("http://{}", listener.local_addr().unwrap()));
    hub.endpoint.patience = Duration::from_millis(200);
    thread::spawn(move || listener.accept().unwrap().0.read_to_end(&mut Vec::new()));
    assert!(failure(&hub).contains("timeout"));
}

#[test]
fn settings_that_prevent_a_download_are_named() {
    let (url, requests) = mirror(&[WHOLE]);
    let (hub, home) = hub_at(&url);
    let offline = configured(home.path(), &[("HF_ENDPOINT", &url), ("HF_HUB_OFFLINE", "True")]);
    assert!(failure(&offline).contains("HF_HUB_OFFLINE"));
    assert!(failure(&configured(home.path(), &[("HF_ENDPOINT", "not an address")])).contains("starts with https://"));
    fs::write(home.path().join("file"), "").unwrap();
    assert!(failure(&configured(home.path(), &[("HF_ENDPOINT", &url), ("HF_HOME", "~/file")])).contains("set HF_HOME"));
    assert_eq!(fetched(&hub), fetched(&offline));
    assert_eq!(requests.join().unwrap().len(), 1);
}

#[test]
fn the_most_specific_variable_places_the_cache() {
    let variables = [("HF_HUB_CACHE", "/a"), ("HF_HOME", "~/b"), ("XDG_CACHE_HOME", "/c"), ("HF_HOME", "")];
    let expected = ["/a", "/home/b/hub", "/c/huggingface/hub", "/home/.cache/huggingface/hub"];
    for (skipped, expected) in expected.into_iter().enumerate() {
        assert_eq!(configured(Path::new("/home"), &variables[skipped..]).cache, Path::new(expected));
    }
}
