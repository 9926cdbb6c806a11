use serde_json::{Value, json};

use super::JsonText;

fn edited(text: &str, place: &[&str], value: Option<&Value>) -> String {
    let mut json = JsonText::parse(text, true).unwrap();
    json.set(place, value).unwrap();
    assert_eq!(json.get(place).unwrap().as_ref(), value);
    json.text
}

/// By another parser than the editor's.
fn meaning(text: &str) -> Value {
    let options = jsonc_parser::ParseOptions { allow_missing_commas: false, ..Default::default() };
    jsonc_parser::parse_to_serde_value(text.trim_start_matches('\u{feff}'), &options).unwrap()
}

fn is_within(short: &str, long: &str) -> bool {
    let mut rest = long.bytes();
    short.bytes().all(|byte| rest.any(|other| other == byte))
}

fn object(random: &mut fastrand::Rng, members: &[String]) -> String {
    const GAPS: [&str; 9] =
        ["", "", " ", "\n  ", "\r\n\t", "\n", " // é, \"note\" }\n", "/* {note,} */", " //note \r\n "];
    let spare = !members.is_empty() && random.bool();
    let mut gap = || GAPS[random.usize(..GAPS.len())];
    let members: Vec<_> = members.iter().map(|member| format!("{}{member}{}", gap(), gap())).collect();
    format!("{{{}{}{}}}", members.join(","), if spare { "," } else { "" }, gap())
}

#[test]
fn for_any_name_an_edit_gives_what_was_asked_and_keeps_every_other_byte() {
    let pieces = ["a", "é", "\"", "\\", "//", "/*", ",", "}", "{", "\n", " ", "😀", "\u{2028}"];
    property::for_strings(&pieces, 1500, |text| {
        let mut random = fastrand::Rng::with_seed(xxhash_rust::xxh3::xxh3_64(text.as_bytes()));
        let (name, quoted) = (format!("n{text}"), json!(text));
        let own = format!("{}: {{\"was\": 1}}", json!(name));
        let mut servers = vec![r#""x" : 1.50"#.to_owned(), format!(r#""\u0079":[{quoted},]"#), own.clone()];
        random.shuffle(&mut servers);
        servers.truncate(random.usize(..=3));
        let block = object(&mut random, &servers);
        let mut top = vec![format!("\"servers\": {block}"), format!("\"other\":{quoted}"), "\"big\": 1E3".into()];
        random.shuffle(&mut top);
        top.truncate(random.usize(..=3));
        let before = format!("{}{}\n", ["", "\u{feff}"][random.usize(..2)], object(&mut random, &top));

        let (place, value) = (["servers", name.as_str()], json!({"args": [text], "env": {text: text}}));
        let (set, removed) = (edited(&before, &place, Some(&value)), edited(&before, &place, None));
        let mut expected = meaning(&before);
        expected["servers"][&name] = value;
        assert_eq!(meaning(&set), expected, "{before}\n{set}");
        if !before.contains(&own) {
            assert!(is_within(&before, &set) && removed == before, "{before}\n{set}");
            return;
        }
        let (head, tail) = before.split_once("\"was\": 1").unwrap();
        assert!(set.starts_with(head) && set.ends_with(tail), "{before}\n{set}");
        expected["servers"].as_object_mut().unwrap().remove(&name);
        assert_eq!(meaning(&removed), expected, "{before}\n{removed}");
        let (head, tail) = before.split_once(&block).unwrap();
        assert!(removed.starts_with(head) && removed.ends_with(tail) && is_within(&removed, &before));
        assert_eq!(removed.matches("note").count(), before.replacen(&own, "", 1).matches("note").count());
    });
}

#[test]
fn for_any_file_an_edit_is_refused_or_changes_only_its_member() {
    let pieces =
        ["\"a\":{", "\"a\":1", "\"b\":{}", "\"b\":null", "\"c\":[]", "}", ",", ",", "\n", "\r\n", " ", "//\n", "/**/"];
    property::for_strings(&pieces, 20_000, |text| {
        for before in [text.to_owned(), format!("{{{text}}}"), format!("{{\"a\":{{{text}}}}}")] {
            for value in [Some(json!({"c": ["new"]})), None] {
                let Ok(mut json) = JsonText::parse(&before, true) else { break };
                let Ok(Some(mut expected)) = json.get(&[]) else { break };
                if json.set(&["a", "b"], value.as_ref()).is_err() {
                    continue;
                }
                match value {
                    Some(value) => expected["a"]["b"] = value,
                    None => drop(expected.get_mut("a").and_then(|block| block.as_object_mut()?.remove("b"))),
                }
                let saved = JsonText::parse(json.as_str(), true).unwrap();
                assert_eq!(saved.get(&[]).unwrap(), Some(expected), "{}", json.as_str());
            }
        }
    });
}

#[test]
fn a_new_member_follows_the_file_s_layout_and_leaves_no_trace_when_removed() {
    let before = "{\r\n\t\"a\": {\r\n\t\t\"b\": 1 // one\r\n\t}\r\n}";
    let after = edited(before, &["a", "c"], Some(&json!([2])));
    assert_eq!(after, "{\r\n\t\"a\": {\r\n\t\t\"b\": 1, // one\r\n\t\t\"c\": [\r\n\t\t\t2\r\n\t\t]\r\n\t}\r\n}");
    assert_eq!(edited(&after, &["a", "c"], None), before);
}

#[test]
fn odd_files_are_edited_as_javascript_reads_them() {
    assert_eq!(edited(r#"{"a":1,"b":2,"a":3}"#, &["a"], None), r#"{"b":2}"#);
    assert_eq!(edited(r#"{"h":"\ud83d","a":null}"#, &["a", "b"], Some(&json!(1))), r#"{"h":"\ud83d","a":{"b":1}}"#);
    assert_eq!(edited("// empty", &["a"], Some(&json!(1))), "// empty\n{\n  \"a\": 1\n}\n");
    assert_eq!(meaning(&edited("{// ends here\x0c\r}", &["a"], Some(&json!(1)))), json!({"a": 1}));
    assert!(JsonText::parse("{\"a\": []}", false).unwrap().set(&["a", "b"], Some(&json!(1))).is_err());
    for broken in ["{,}", "[]", "{\"a\":1 \"b\":2}", "{} {}", "{\"a\":1 /* }"] {
        assert!(JsonText::parse(broken, true).err().unwrap().to_string().contains("line 1 column"), "{broken}");
    }
}
