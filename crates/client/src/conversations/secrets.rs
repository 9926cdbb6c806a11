//! Masks the secrets in what a person and Claude wrote, before it leaves the laptop.
//!
//! `leakguard` knows the services' own formats. The rules here go by what stands around a secret, and by how random it is.

use std::ops::Range;
use std::sync::LazyLock;

use leakguard::{Kind, Redactor};
use regex::bytes::{Regex, RegexBuilder};

use crate::mask::{MASK, SECRET_PREFIXES};

/// Addresses, telephone and account numbers are what a consultant's conversations are about, and stay.
/// `UrlCredentials` is not among these: it panics on a text that ends in `://`, and a rule below does its work.
const FORMATS: [Kind; 11] = [
    Kind::PrivateKey,
    Kind::Jwt,
    Kind::AwsAccessKey,
    Kind::GitHubToken,
    Kind::SlackToken,
    Kind::StripeKey,
    Kind::GoogleApiKey,
    Kind::OpenAiKey,
    Kind::AzureConnectionString,
    Kind::TelegramToken,
    Kind::DiscordToken,
];

/// The patterns run on bytes, which is much the quicker to set up, so these are spelt in UTF-8.
const E_ACUTE: &str = r"(?:e|\xC3[\xA9\x89])";
const APOSTROPHE: &str = r"(?:'|\xE2\x80\x99)";
/// French puts a non-breaking space before a colon.
const SPACE: &str = r"(?:[ \t]|\xC2\xA0|\xE2\x80\xAF)";
/// In straight, French or curly quotation marks.
const QUOTED: &str =
    r#"(?:"((?:\\.|[^"\\\n])+)"|'([^'\n]+)'|`([^`\n]+)`|\xC2\xAB([^\n]+?)\xC2\xBB|\xE2\x80\x9C([^\n]+?)\xE2\x80\x9D)"#;
const PASSWORD: &str = r"(?:password|passwd|passphrase|passcode|pwd|mdp|mots?[ _-]?de[ _-]?passe)";

/// What a secret is called, in French and English.
fn name() -> String {
    let short = r"(?:\b|_)(?:pass|pw|pat|pin)|(?:db|smtp|ftp|user|admin|root)(?:pass|pw)|(?-i:[a-z]Pass)|cookie";
    let key = r"(?:api|access|secret|private|auth|master|signing|encryption|license|ssh)[ -]?key|_key";
    format!(
        "(?:{PASSWORD}|{short}|{key}|jeton|token|secret|credentials?|authorization|cl{E_ACUTE}[ _](?:d{APOSTROPHE})?api)"
    )
}

/// In each, the one group that takes part is the secret.
static RULES: LazyLock<Regex> = LazyLock::new(|| {
    let value = format!(r#"(?:{QUOTED}|([^\s"'`]\S*))"#);
    // With what may follow in one identifier, as in `TOKEN_GITLAB`, and the marks that close it.
    let identifier = format!(r#"{}(?:[_-]\w+|(?-i:[A-Z][a-z]\w*))?["'`*\]]*"#, name());
    let assigned = format!(r"{SPACE}*(?:=>|[:?]?=|\??:(?: *[\w&]+ *=| *\n *value:)?)(?:\*\*)?{SPACE}*");
    compiled(&[
        // A key that was pasted without its last line.
        r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:(?:\s|\\n)+[A-Z0-9+/=]{16,})*)".into(),
        r"\b(?:bearer|basic) ([A-Z0-9._~+/-]*[0-9=][A-Z0-9._~+/=-]{7,}|[A-Z0-9._~+/=-]{20,})".into(),
        format!(r"(?:passphrase{SPACE}*:|\bcookie: *\w+=) *([^\n]+)"),
        format!(r"(?:{identifier}(?:{assigned}|\n *value: *))(?:bearer |basic |token )?{value}"),
        format!(r#"(?:{}["'], *|(?:{PASSWORD}|identified by) (?:is |est |was )?){QUOTED}"#, name()),
        // As in "Mot de passe wifi :", perhaps with the value on the next line.
        format!(r"{PASSWORD}(?: [^\s:=.,]+){{0,3}}{SPACE}*:(?:\*\*)?(?:\s|{SPACE})*(?:```\w*\s+)?{value}"),
        format!(r"--[a-z-]*{} +{value}", name()),
        r"://[^\s/:@]*:(\S*[^\s/])@".into(),
        r"(?:^|\s)(?:-u|--user) +[^\s:]+:(\S+)".into(),
        r"\b(?:mysql\w*|mariadb\w*|sshpass) (?:[^\n]*? )?(?-i:-p) ?([^\s-]\S*)".into(),
    ])
});
static NAMES: LazyLock<Regex> = LazyLock::new(|| compiled(&[format!(r"{}\b", name())]));

/// After a secret's name, so many words of the same line are looked at.
const WORDS_AFTER_A_NAME: usize = 8;
const SHORTEST_PASSWORD: usize = 6;
/// From these lengths a run may be a key: after a known prefix, and with nothing but its randomness to tell.
const SHORTEST_PREFIXED: usize = 16;
const SHORTEST_RANDOM: usize = 20;
/// Of neighbouring characters, the share that change between letter and digit, or from small to capital. It is about
/// 0.45 in a random key, and under 0.2 in a name.
const LEAST_CHANGES: f32 = 0.25;
const COMMIT_LENGTH: usize = 40;
const UUID_PARTS: [usize; 5] = [8, 4, 4, 4, 12];
/// In bytes: more than any key. So much is masked beyond a cut, since half a secret may not be recognised.
const MARGIN: usize = 8000;

fn compiled(patterns: &[String]) -> Regex {
    let built = RegexBuilder::new(&patterns.join("|")).unicode(false).case_insensitive(true).build();
    built.expect("the patterns are constants")
}

fn place_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// As in "the password of the NAS is Tr0ub4dor".
fn after_names(text: &str) -> impl Iterator<Item = &str> {
    let after = |name: regex::bytes::Match| {
        let rest = &text[name.end()..text.floor_char_boundary(name.end() + MARGIN / 20)];
        rest.lines().next().unwrap_or_default().split_whitespace().take(WORDS_AFTER_A_NAME)
    };
    let words = NAMES.find_iter(text.as_bytes()).flat_map(after);
    words.map(|word| word.trim_matches(|c| "\"'`«».,;:()[]*".contains(c))).filter(|word| {
        let is_mixed =
            word.contains(char::is_alphabetic) && word.contains(|c: char| c.is_ascii_digit() || "#$%&^".contains(c));
        is_mixed && word.len() >= SHORTEST_PASSWORD && !word.contains("://")
    })
}

fn looks_random(run: &str) -> bool {
    let has_digit = run.contains(|c: char| c.is_ascii_digit());
    if run.len() >= SHORTEST_PREFIXED && SECRET_PREFIXES.iter().any(|prefix| run.starts_with(prefix)) {
        return has_digit || run.contains(char::is_uppercase) || run.len() >= 2 * SHORTEST_PREFIXED;
    }
    let changes = |pair: &&[u8]| {
        let are_of_two_kinds = pair.iter().any(u8::is_ascii_digit) && pair.iter().any(u8::is_ascii_alphabetic);
        are_of_two_kinds || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    let share = run.as_bytes().windows(2).filter(changes).count() as f32 / run.len() as f32;
    has_digit && run.len() >= SHORTEST_RANDOM && share >= LEAST_CHANGES && !run.split('/').any(is_an_identifier)
}

/// A commit or a UUID, which is masked only after a secret's name.
fn is_an_identifier(run: &str) -> bool {
    let is_hexadecimal = run.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    is_hexadecimal && (run.len() == COMMIT_LENGTH || run.split('-').map(str::len).eq(UUID_PARTS))
}

fn random_runs(text: &str) -> impl Iterator<Item = &str> {
    // Base64 has slashes, and so has the address that a key stands in.
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_+/".contains(c));
    runs.flat_map(|run| run.split('/').chain([run])).filter(|run| looks_random(run))
}

pub fn masked(text: &str) -> String {
    let mut places: Vec<Range<usize>> =
        Redactor::only(&FORMATS).find(text).iter().map(|found| found.start..found.end).collect();
    let groups = RULES.captures_iter(text.as_bytes()).filter_map(|groups| groups.iter().skip(1).flatten().next());
    places.extend(groups.map(|group| text.floor_char_boundary(group.start())..text.ceil_char_boundary(group.end())));
    places.extend(after_names(text).chain(random_runs(text)).map(|part| place_in(text, part)));
    places.sort_by_key(|place| place.start);
    let (mut masked, mut kept_from) = (String::with_capacity(text.len()), 0);
    for place in places {
        if place.start > kept_from || masked.is_empty() {
            masked.extend([&text[kept_from.min(place.start)..place.start], MASK]);
        }
        kept_from = kept_from.max(place.end);
    }
    masked + &text[kept_from..]
}

/// Of a text that is longer than both, only its two ends of about `length` bytes.
pub fn masked_ends(text: &str, length: usize) -> String {
    let read = length + MARGIN;
    if text.len() <= 2 * read {
        return masked(text);
    }
    let (start, end) =
        (masked(&text[..text.floor_char_boundary(read)]), masked(&text[text.ceil_char_boundary(text.len() - read)..]));
    let start = &start[..start.floor_char_boundary(start.len().saturating_sub(MARGIN))];
    format!("{start}\n[…]\n{}", &end[end.ceil_char_boundary(MARGIN)..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_wherever_people_put_it() {
        for text in [
            "export DB_PASSWORD=hunter",
            "PGPASSWORD='a hunter b' psql",
            r#"{"apiKey": "hunter", "a": 1}"#,
            "  client_secret: hunter",
            "**Password:** hunter",
            "mot de passe\u{a0}: hunter",
            "mdp = « hunter »",
            "le mot de passe du NAS est hunter42.",
            "the password is `hunter`",
            "config['token'] => hunter",
            "postgres://me:a/b#hunter@db/x and redis://:hunter@cache",
            "https://example.org/a?access_token=hunter&b=1",
            "curl -u me:hunter -H 'Authorization: Bearer hunter' --api-key hunter",
            r#"const password: string = "hunter"; dbPass = "a\"hunter"; motDePasse = “my hunter”"#,
            "DB_PASSWORD_PROD=*hunter SECRET_KEY_BASE=:hunter DBPASS=hunter PASSWORD ?= hunter",
            "define('DB_PASSWORD', 'hunter'); CREATE USER a IDENTIFIED BY 'hunter' WITH PASSWORD 'hunter'",
            "Mot de passe :\nhunter\npassword:\n```\nhunter\n```\n- name: DB_PASSWORD\n  value: hunter\n  pass: hunter",
            "Mot de passe du wifi : hunter, clé d’API : hunter, CLÉ API : hunter",
            "passphrase: correct hunter battery\nCookie: id=hunter\nhttps://bob:12/hunter@host",
            r#"{ user: 'bob', pass: 'hunter' } {"pass":"hunter"} pw: hunter, code pin : hunter PAT=hunter A_COOKIE=hunter"#,
            "mysql -u root -phunter shop",
            "-----BEGIN OPENSSH PRIVATE KEY-----\nhunterAAAAAAAAAAAAAAAAAA\nhunter=\n-----END OPENSSH PRIVATE KEY-----",
            "-----BEGIN RSA PRIVATE KEY-----\nhunterAAAAAAAAAAAAAAAAAA\nAAAAAAAAAAAAAAAAAAhunter\nand so on",
            "use ghp_hunterAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA or alx_hunter0000000000000000",
        ] {
            assert!(!masked(text).contains("hunter"), "{}", masked(text));
        }
    }

    #[test]
    fn nearly_every_random_key_is_masked_with_nothing_around_it() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabets = ["0123456789abcdef", "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ+/"];
        for (alphabet, length) in alphabets.into_iter().flat_map(|alphabet| [(alphabet, 32), (alphabet, 64)]) {
            let key =
                |_| (0..length).map(|_| char::from(*random.choice(alphabet.as_bytes()).unwrap())).collect::<String>();
            let missed = (0..500).map(key).filter(|key| masked(&format!("try {key} now")) != "try **** now").count();
            assert!(missed <= 20, "{missed} of {length}");
        }
    }

    #[test]
    fn ordinary_work_stays_readable() {
        for text in [
            "Revert 9fceb02d0ae598e95dc970b74767f19372d61af8, order 3f2b8c1e-9d4a-4e7b-a1c2-5d6e7f8a9b0c",
            "IBAN FR7630006000011234567890189, SIRET 73282932000074, a@example.org, 10.0.0.7:3100",
            "The token expires hourly, so the password is stored in the vault",
            "max_tokens=1024, and the primary key is id2_of_order",
            "src/billing/getUserAccountSettingsById2.test.ts in migrations/2027-01-04-AddUsersTable",
            "https://example.org:8443/@team/page, sk-learn, ssh -p 2222, basic arithmetic",
        ] {
            assert_eq!(masked(text), text);
        }
    }

    #[test]
    fn for_any_text_masking_keeps_whole_characters_and_a_cut_splits_no_secret() {
        let pieces = ["token", ":", " ", "é", "«", "»", "\"", "\n", "://", "@", "a1B2c3D4e5", "clé api", "-u "];
        let starts = ["ghp_", "eyJ", "sk-", "xoxb-", "AKIA", "AIza", "AccountKey=", "-----BEGIN ", "123456789:", "."];
        property::for_strings(&[&pieces[..], &starts].concat(), 4000, |text| {
            assert!(masked(text).len() <= 4 * text.len())
        });
        let long = "password=hunter ".repeat(4000);
        (100..116).for_each(|length| assert!(!masked_ends(&long, length).contains("ter")));
    }
}
