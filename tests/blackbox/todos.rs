//! Todos, over MCP and on the board.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::harness::{Browser, Client, Home, assert_contains, strings};

fn add(client: &Client, title: &str) -> String {
    client.call("create_todo", json!({"title": title}))["id"].as_str().unwrap().into()
}

fn titles(client: &Client, filter: Value) -> Vec<String> {
    strings(&client.call("list_todos", filter)["todos"], "title")
}

/// The data of a board's events, to the end of their stream.
fn events(browser: &Browser) -> impl Iterator<Item = String> + use<> {
    let mut stream = TcpStream::connect(("127.0.0.1", browser.client.port)).unwrap();
    stream.set_read_timeout(Some(std::time::Duration::from_secs(60))).unwrap();
    let cookie = browser.cookie.trim_start_matches("__Host-");
    write!(stream, "GET /board/events HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\ncookie: {cookie}\r\n\r\n")
        .unwrap();
    let lines = BufReader::new(stream).lines().map(Result::unwrap);
    lines.filter_map(|line| line.strip_prefix("data: ").map(Into::into)).filter(|data| data != "alive")
}

#[test]
fn a_todo_is_created_moved_updated_and_deleted() {
    let home = Home::with(&[("clients/plan.md", "# The plan\n")]);
    let daemon = home.serve();
    let todo = daemon.call("create_todo", json!({"title": "  Call\nback "}));
    assert_eq!([&todo["title"], &todo["status"], &todo["priority"]], ["Call back", "todo", "medium"]);
    let id = todo["id"].as_str().unwrap();
    assert_eq!(daemon.call("move_todo", json!({"todoId": id, "newStatus": "in_progress"}))["status"], "in_progress");

    let change = json!({"todoId": id, "priority": "high", "description": "a\r\nb", "due": "2027-03-01T23:00:00Z", "note": "[[The plan]]"});
    let todo = daemon.call("update_todo", change);
    assert_eq!([&todo["description"], &todo["due"], &todo["note"]], ["a\nb", "2027-03-01", "clients/plan.md"]);
    assert_eq!(daemon.call("list_todos", json!({"status": "in_progress", "priority": "high"}))["todos"], json!([todo]));
    assert!(
        titles(&daemon, json!({"status": "todo"})).is_empty() && titles(&daemon, json!({"priority": "low"})).is_empty()
    );

    let todo = daemon.call("update_todo", json!({"todoId": id, "due": "", "note": ""}));
    assert!(todo["due"].is_null() && todo["note"].is_null() && todo["description"] == "a\nb");
    daemon.call("delete_todo", json!({"todoId": id}));
    assert!(titles(&daemon, json!({})).is_empty());
    assert_contains(&daemon.refusal("delete_todo", json!({"todoId": id})), "not found");
    assert!(daemon.rpc("tools/list", json!({})).to_string().len() < 10_000);
}

#[test]
fn bad_input_names_its_cause_and_changes_nothing() {
    let home = Home::new();
    let daemon = home.serve();
    let id = add(&daemon, "Kept");
    for (tool, arguments, cause) in [
        ("create_todo", json!({"title": " \n"}), "title is empty"),
        ("create_todo", json!({"title": "é".repeat(501)}), "over 500"),
        ("create_todo", json!({"title": "x", "priority": "urgent"}), "`low`, `medium`, `high`"),
        ("create_todo", json!({"title": "x", "due": "03/04/2027"}), "2027-01-31"),
        ("create_todo", json!({"title": "x", "due": "2027-02-30"}), "not a date"),
        ("create_todo", json!({"title": "x", "note": "nowhere"}), "no document"),
        ("update_todo", json!({"todoId": id, "title": "x", "description": "a".repeat(4001)}), "over 4000"),
        ("update_todo", json!({"todoId": id}), "nothing to change"),
        ("move_todo", json!({"todoId": id, "newStatus": "doing"}), "`in_progress`"),
        ("list_todos", json!({"cursor": "page 2"}), "cursor"),
    ] {
        assert_contains(&daemon.refusal(tool, arguments), cause);
    }
    assert_eq!(titles(&daemon, json!({})), ["Kept"]);
}

#[test]
fn search_is_literal_and_blind_to_case_and_accents() {
    let home = Home::new();
    let daemon = home.serve();
    for title in ["Réunion à l’ÉCOLE", "100% sure", "a_b", "axb", "Cœur"] {
        add(&daemon, title);
    }
    daemon.call("create_todo", json!({"title": "Other", "description": "about the \"débit\""}));
    for (search, title) in [
        ("l'ecole", "Réunion à l’ÉCOLE"),
        ("RE\u{301}U", "Réunion à l’ÉCOLE"),
        ("%", "100% sure"),
        ("_", "a_b"),
        ("coeur", "Cœur"),
        ("\"debit", "Other"),
    ] {
        assert_eq!(titles(&daemon, json!({"search": search})), [title]);
    }
}

#[test]
fn long_lists_are_paged_without_gaps_even_while_todos_are_deleted() {
    let home = Home::new();
    let daemon = home.serve();
    for number in 0..130 {
        let description = if number < 15 { "\u{1}\"".repeat(2000) } else { String::new() };
        let status = ["todo", "in_progress", "done"][number % 3];
        daemon.call("create_todo", json!({"title": number.to_string(), "status": status, "description": description}));
    }
    let (mut seen, mut cursor) = (Vec::new(), json!(""));
    while !cursor.is_null() {
        let mut page = daemon.call("list_todos", json!({"cursor": cursor}));
        seen.extend(strings(&page["todos"], "title").iter().map(|title| title.parse::<usize>().unwrap()));
        daemon.call("delete_todo", json!({"todoId": page["todos"][0]["id"]}));
        cursor = page["next_cursor"].take();
    }
    let mut expected: Vec<usize> = (0..130).rev().collect();
    expected.sort_by_key(|number| number % 3);
    assert_eq!(seen, expected);
}

#[test]
fn another_users_todo_is_not_found_by_tool_page_or_stream() {
    let home = Home::new();
    let daemon = home.serve();
    let (owner, other) = (home.owner(&daemon), home.person(&daemon, "other@example.org", &["--admin"]));
    let others_key = daemon.with_key(Some(&home.key("other", &["--user", "other@example.org", "--scope", "admin"])));
    let (mut owner_events, mut other_events) = (events(&owner), events(&other));
    assert!(owner_events.next().is_some() && other_events.next().is_some());
    let (id, gone) = (add(&daemon, "Private matter"), add(&daemon, "Private too"));
    daemon.call("delete_todo", json!({"todoId": gone}));
    assert_eq!(owner_events.next().unwrap(), "changed");

    let unknown = others_key.refusal("delete_todo", json!({"todoId": "t0"}));
    assert_eq!(others_key.refusal("delete_todo", json!({"todoId": id})), unknown);
    assert_eq!(others_key.refusal("move_todo", json!({"todoId": id, "newStatus": "done"})), unknown);
    assert_eq!(others_key.refusal("update_todo", json!({"todoId": id, "title": "Mine"})), unknown);
    assert_eq!(others_key.call("list_todos", json!({"search": "private"})), json!({"todos": [], "total": 0}));
    for action in [id.clone(), format!("{id}/move"), format!("{id}/delete"), format!("{gone}/restore")] {
        assert_eq!(other.post(&format!("/board/todos/{action}"), &[("status", "done")]).status, 404);
    }
    for page in ["/board", "/board/columns", "/activity", "/activity?tab=deleted"] {
        assert!(owner.page(page).contains("Private") && !other.page(page).contains("Private"), "{page}");
    }
    other.post("/logout", &[]);
    assert_eq!(other_events.count(), 0, "the stream ends with its session, and said nothing meanwhile");
    assert_eq!(titles(&daemon, json!({"status": "todo"})), ["Private matter"]);
    daemon.stop();
    assert!(owner_events.all(|data| data == "changed"));
}

#[test]
fn a_read_key_only_lists_and_a_limited_key_sees_only_its_own() {
    let home = Home::with(&[("acme/a.md", "a"), ("secret/b.md", "b")]);
    let daemon = home.serve();
    let reader = daemon.with_key(Some(&home.key("reader", &["--scope", "read"])));
    let limited = daemon.with_key(Some(&home.key("limited", &["--folder", "acme"])));
    let (wide, own) = (add(&daemon, "Wide"), add(&limited, "Own"));
    assert_eq!(titles(&reader, json!({})), ["Own", "Wide"]);
    assert_eq!(
        reader.tool_names().into_iter().filter(|name| name.contains("todo")).collect::<Vec<_>>(),
        ["list_todos"]
    );
    assert_contains(&reader.refusal("delete_todo", json!({"todoId": wide})), "write scope");

    assert_eq!(titles(&limited, json!({})), ["Own"]);
    assert_contains(&limited.refusal("move_todo", json!({"todoId": wide, "newStatus": "done"})), "not found");
    assert_contains(&limited.refusal("update_todo", json!({"todoId": own, "note": "secret/b.md"})), "no document");
    daemon.call("update_todo", json!({"todoId": own, "note": "secret/b.md"}));
    assert!(limited.call("update_todo", json!({"todoId": own, "priority": "low"}))["note"].is_null());
    assert_eq!(daemon.call("list_todos", json!({}))["todos"][0]["note"], "secret/b.md");

    std::fs::remove_dir_all(home.corpus.join("secret")).unwrap();
    home.run(&["forget", "secret"]);
    assert!(!home.data_holds("secret/b.md"));
}

#[test]
fn the_order_of_any_moves_is_kept_and_survives_a_kill() {
    let home = Home::new();
    let daemon = home.serve();
    let owner = home.owner(&daemon);
    let mut columns = [Vec::new(), Vec::new(), Vec::new()];
    (0..6).for_each(|number| columns[0].insert(0, add(&daemon, &number.to_string())));
    let mut random = fastrand::Rng::with_seed(6);
    for round in 0..100 {
        // The first rounds all drop into one gap, until it is used up.
        let (from, to) = if round < 40 { (0, 0) } else { (random.usize(..3), random.usize(..3)) };
        let Some(id) = columns[from].pop() else { continue };
        let place = if round < 40 { 1 } else { random.usize(..=columns[to].len()) };
        let after = columns[to][..place].last().map_or("", String::as_str);
        let fields = [("status", ["todo", "in_progress", "done"][to]), ("after", after)];
        assert_eq!(owner.post(&format!("/board/todos/{id}/move"), &fields).status, 303);
        columns[to].insert(place, id);
        assert_eq!(strings(&daemon.call("list_todos", json!({}))["todos"], "id"), columns.concat());
    }
    let middle = &columns.concat()[3];
    owner.post(&format!("/board/todos/{middle}/delete"), &[]);
    owner.post(&format!("/board/todos/{middle}/restore"), &[]);
    drop(daemon);
    assert_eq!(strings(&home.serve().call("list_todos", json!({}))["todos"], "id"), columns.concat());
}

#[test]
fn a_todos_note_follows_a_move_however_it_is_made() {
    let home = Home::with(&[("memory/a.md", "walrus"), ("memory/twin.md", "walrus")]);
    let daemon = home.serve();
    daemon.call("create_todo", json!({"title": "read it", "note": "memory/a.md"}));
    let linked = |daemon: &Client| daemon.call("list_todos", json!({}))["todos"][0]["note"].take();
    daemon.call("move_note", json!({"path": "memory/a.md", "to": "memory/b.md"}));
    assert_eq!(linked(&daemon), "memory/b.md");

    std::fs::rename(home.corpus.join("memory"), home.corpus.join("kept")).unwrap();
    daemon.wait_to_find("walrus", &["kept/b.md", "kept/twin.md"]);
    assert_eq!(linked(&daemon), "kept/b.md");

    // As git or a sync program does it.
    std::fs::remove_file(home.corpus.join("kept/b.md")).unwrap();
    daemon.wait_to_find("walrus", &["kept/twin.md"]);
    assert_eq!(linked(&daemon), "kept/b.md");
    home.write("kept/c.md", "walrus");
    daemon.wait_to_find("walrus", &["kept/c.md", "kept/twin.md"]);
    assert_eq!(linked(&daemon), "kept/c.md");

    daemon.stop();
    std::fs::rename(home.corpus.join("kept/c.md"), home.corpus.join("d.md")).unwrap();
    home.write("d.md", "edited too");
    assert_eq!(linked(&home.serve()), "d.md");
}

#[test]
fn a_todos_note_follows_a_copy_that_keeps_its_time_but_not_another_clients_equal_text() {
    let paths = ["acme/nda.md", "acme/terms.md", "acme/plan.md"];
    let home = Home::with(&[(paths[0], "walrus"), (paths[1], "narwhal"), (paths[2], "beluga")]);
    let make_old = |path: &str| {
        std::fs::File::open(home.corpus.join(path)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    };
    paths.into_iter().for_each(make_old);
    let daemon = home.serve();
    for path in paths {
        daemon.call("create_todo", json!({"title": "read it", "note": path}));
    }
    home.write("archive/.copy", "beluga");
    make_old("archive/.copy");
    std::fs::rename(home.corpus.join("archive/.copy"), home.corpus.join("archive/plan.md")).unwrap();
    home.write("globex/own.md", "walrus");
    home.write("globex/terms.md", "narwhal");
    crate::harness::wait_until("the copies", || daemon.paths().len() == 6);
    daemon.settle();
    paths.iter().for_each(|path| std::fs::remove_file(home.corpus.join(path)).unwrap());
    crate::harness::wait_until("the removals", || daemon.paths().len() == 3);
    assert_eq!(
        strings(&daemon.call("list_todos", json!({}))["todos"], "note"),
        ["archive/plan.md", paths[1], paths[0]]
    );
}

#[test]
fn a_board_opens_without_waiting_for_a_move_to_be_recorded() {
    let home = Home::with(&[("a.md", "words")]);
    let daemon = home.serve();
    let owner = home.owner(&daemon);
    let database = rusqlite::Connection::open(home.data.join("state.db")).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    std::fs::rename(home.corpus.join("a.md"), home.corpus.join("b.md")).unwrap();
    daemon.wait_to_find("words", &["b.md"]);
    assert_eq!(events(&owner).next().unwrap(), "changed");
    // Had it waited, it would have given up on the lock first.
    assert!(!daemon.log().contains("cannot record where documents were moved"));
}

#[test]
fn a_failure_of_the_index_is_not_blamed_on_the_linked_name() {
    let home = Home::with(&[("a.md", "words")]);
    let daemon = home.serve();
    let owner = home.owner(&daemon);
    let status = || owner.post("/board/todos", &[("title", "Call"), ("note", "No such title")]).status;
    assert_eq!(status(), 400);
    let index = rusqlite::Connection::open(home.data.join("knowledge.db")).unwrap();
    index.execute_batch("PRAGMA writable_schema = ON; DELETE FROM sqlite_schema WHERE name = 'chunks_fts'; CREATE TABLE changed (schema)").unwrap();
    assert_eq!(status(), 500);
}

#[test]
fn a_change_with_a_version_is_conditional_and_one_without_says_what_it_replaced() {
    let home = Home::new();
    let daemon = home.serve();
    let read = daemon.call("create_todo", json!({"title": "Call", "description": "Call X."}));
    let change = |description, version| json!({"todoId": read["id"], "description": description, "version": version});
    let first = daemon.call("update_todo", change("Call X. Before noon.", &read["version"]));
    assert_contains(&daemon.refusal("update_todo", change("Call X. 555", &read["version"])), "Call X. Before noon.");
    assert_eq!(daemon.call("list_todos", json!({}))["todos"], json!([first]));
    let blind = daemon.call("update_todo", change("Call X. 555", &Value::Null));
    assert_eq!(blind["replaced_description"], "Call X. Before noon.");
    assert_contains(&daemon.refusal("update_todo", json!({"todoId": read["id"], "due": "0027-01-15"})), "not a date");
}
