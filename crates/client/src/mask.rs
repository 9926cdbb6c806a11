//! Hides secrets in what is shown. When in doubt, it hides.

use serde_json::Value;

use super::value_text::strings;

pub const MASK: &str = "****";

const SECRET_NAMES: [&str; 11] =
    ["token", "secret", "pass", "pwd", "key", "auth", "credential", "cookie", "bearer", "session", "signature"];
pub const SECRET_PREFIXES: [&str; 12] =
    ["alx_", "sk-", "sk_", "ghp_", "gho_", "github_pat_", "glpat-", "xox", "AKIA", "AIza", "eyJ", "hf_"];
/// From these lengths, a run of characters passes for a key: after a known prefix, in hexadecimal, with digits and
/// both cases, and as one word with digits.
const SHORTEST_PREFIXED: usize = 10;
const SHORTEST_HEXADECIMAL: usize = 32;
const SHORTEST_CASED: usize = 24;
const SHORTEST_WORD: usize = 16;

fn names_a_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    SECRET_NAMES.iter().any(|part| name.contains(part)) || name.split(['-', '_']).any(|word| word == "pat")
}

/// Whether the word after this one is a secret.
fn announces_a_secret(word: &str) -> bool {
    let flag = word.starts_with('-') && !word.contains('=');
    ((flag || word.ends_with([':', '='])) && names_a_secret(word))
        || ["bearer", "basic", "-p", "-u", "-k"].contains(&word.trim_matches(['"', '\'']).to_lowercase().as_str())
}

fn looks_random(run: &str) -> bool {
    let mixed = |part: &str| part.contains(|c: char| c.is_ascii_digit()) && part.contains(char::is_alphabetic);
    let cased = run.contains(char::is_uppercase) && run.contains(char::is_lowercase);
    (run.len() >= SHORTEST_PREFIXED && SECRET_PREFIXES.iter().any(|prefix| run.starts_with(prefix)))
        || (run.len() >= SHORTEST_HEXADECIMAL && run.chars().all(|c| c.is_ascii_hexdigit() || c == '-'))
        || (run.len() >= SHORTEST_CASED && cased && mixed(run))
        || run.split(['-', '_']).any(|part| part.len() >= SHORTEST_WORD && mixed(part))
}

fn random_runs(text: &str) -> String {
    let is_edge = |c: char| !c.is_ascii_alphanumeric() && !"-_+".contains(c);
    let piece = |piece: &str| {
        let run = piece.trim_end_matches(is_edge);
        if looks_random(run) { format!("{MASK}{}", &piece[run.len()..]) } else { piece.into() }
    };
    text.split_inclusive(is_edge).map(piece).collect()
}

/// What follows `://`. No URL parser: it must also work on what is not quite a URL.
fn address(rest: &str) -> String {
    let pairs = |tail: &str| {
        let pair =
            |pair: &str| pair.split_once('=').map_or(MASK.into(), |(name, _)| format!("{}={MASK}", random_runs(name)));
        tail.split('&').map(pair).collect::<Vec<_>>().join("&")
    };
    let tail_start = |text: &str| text.find(['?', '#', ';']).unwrap_or(text.len());
    // A password may hold any of the characters that end an address.
    let has_login = |(before, _): &(&str, &str)| {
        !before.contains(['/', '?']) || before.split('/').next().is_some_and(|first| first.contains(':'))
    };
    let (login, rest) = match rest.rsplit_once('@').filter(has_login) {
        Some((before, _)) if before[tail_start(before)..].contains('=') => return MASK.into(),
        Some((_, after)) => (format!("{MASK}@"), after),
        None => (String::new(), rest),
    };
    let (place, tail) = rest.split_at(tail_start(rest));
    let (host, path) = place.split_at(place.find('/').unwrap_or(place.len()));
    let tail = if tail.is_empty() { String::new() } else { format!("{}{}", &tail[..1], pairs(&tail[1..])) };
    format!("{login}{host}{}{tail}", random_runs(path))
}

fn word(word: &str) -> String {
    let (head, url) = word.split_once("://").map_or((word, None), |(head, rest)| (head, Some(rest)));
    let mut name_start = 0;
    for (at, separator) in head.match_indices(['=', ':']) {
        let name = &head[name_start..at];
        let is_variable = separator == "=" && name.contains(char::is_uppercase) && !name.contains(char::is_lowercase);
        let is_login = separator == ":" && head[at..].contains('@') && !head[at..].starts_with(":@");
        if (names_a_secret(name) || is_variable || is_login || name == "--header") && at + 1 < word.len() {
            return format!("{}{MASK}", random_runs(&word[..=at]));
        }
        name_start = at + 1;
    }
    random_runs(head) + &url.map(|rest| format!("://{}", address(rest))).unwrap_or_default()
}

/// A URL, a command line or a message. Quoting is unknown, so all that follows a named secret goes with it.
pub fn text(text: &str) -> String {
    let mut shown = String::new();
    let mut pieces = text.split_inclusive(char::is_whitespace).peekable();
    while let Some(piece) = pieces.next() {
        let plain = piece.trim_end();
        let masked = word(plain);
        shown += &masked;
        if masked.ends_with(MASK) && !plain.contains("://") {
            break;
        }
        shown += &piece[plain.len()..];
        if announces_a_secret(plain) && pieces.peek().is_some() {
            shown += MASK;
            break;
        }
    }
    shown
}

pub fn arguments(arguments: &[String]) -> Vec<String> {
    let previous = std::iter::once("").chain(arguments.iter().map(String::as_str));
    let argument = |(argument, previous): (&String, &str)| match previous {
        "-u" if !argument.contains(':') => text(argument),
        "-H" | "--header" | "--headers" | "-e" | "--env" if argument.contains([':', '=']) => {
            format!("{}{MASK}", argument.split_inclusive([':', '=']).next().map(text).unwrap_or_default())
        }
        _ if !previous.contains(char::is_whitespace) && announces_a_secret(previous) && !argument.starts_with("--") => {
            MASK.into()
        }
        _ => text(argument),
    };
    arguments.iter().zip(previous).map(argument).collect()
}

/// Has the same shape, so that it prints on the same lines.
pub fn value(value: &Value) -> Value {
    within(value, false)
}

fn within(value: &Value, secret: bool) -> Value {
    match value {
        Value::Object(fields) => {
            let hides = |name: &str| name == "env" || name.to_lowercase().contains("headers") || names_a_secret(name);
            fields.iter().map(|(name, inner)| (name.clone(), within(inner, secret || hides(name)))).collect()
        }
        Value::Array(items) if secret || items.iter().any(|item| item.is_object() || item.is_array()) => {
            items.iter().map(|item| within(item, secret || item.is_string())).collect()
        }
        Value::Array(_) => arguments(&strings(value)).into(),
        Value::String(_) | Value::Number(_) if secret => MASK.into(),
        Value::String(plain) => text(plain).into(),
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn secrets_are_hidden_wherever_people_put_them() {
        for entry in [
            json!({"env": {"ANY": "hunter2"}, "headers": {"X-Any": "hunter2"}, "oauth": {"clientSecret": "hunter2"}}),
            json!({"headersHelper": "echo hunter2", "command": "run --token hunter2"}),
            json!({"url": "https://me:hunter2@example.org/mcp?a=hunter2&hunter2#hunter2"}),
            json!({"url": "https://hunter2@example.org/s/hunter2AbCdEf0123456789/mcp"}),
            json!({"url": "https://example.org:8443/mcp?mail=a@b.org&t=hunter2"}),
            json!({"args": ["--api-key", "hunter2", "--password=a hunter2", "-e", "db=hunter2", "DSN=hunter2"]}),
            json!({"args": ["--header", "X-Any: hunter2", "Authorization: Bearer hunter2", "ghp_hunter2abc"]}),
            json!({"args": ["postgres://me:a/b#hunter2@db/x", "--db=mysql://me:hunter2@db", "me:hunter2@tcp(db)/x"]}),
            json!({"args": ["-c", "TOKEN='a hunter2' run", r#"{"a":1,"apiKey":"hunter2"}"#, r#"{"token": "hunter2"}"#]}),
            json!({"args": ["-c", "run\t--token\thunter2", "cd x\n--api-key hunter2", "Bearer\u{a0}hunter2"]}),
            json!({"args": ["Server=db;User Id=me;Password=hunter2", "jdbc:sqlserver://db;password=hunter2"]}),
        ] {
            let shown = super::value(&entry).to_string();
            assert!(!shown.contains("hunter2"), "{shown}");
        }
    }

    #[test]
    fn ordinary_commands_stay_readable() {
        let arguments = [
            "-y",
            "@modelcontextprotocol/server-filesystem@2025.1.14",
            "/home/me/keynotes",
            "--port=80",
            "-u",
            "server.py",
        ];
        let entry = json!({"command": "npx", "args": arguments, "url": "https://mini.tail1234.ts.net:3100/mcp"});
        assert_eq!(super::value(&entry), entry);
    }
}
