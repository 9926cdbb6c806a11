//! Invitations, passwords, sessions, and the protection of forms.

use serde_json::json;

use crate::harness::{Browser, Home, PASSWORD, assert_contains, between};

const EMAIL: &str = "member@example.org";

fn path_of(link: &str) -> String {
    format!("/invite/{}", link.trim().rsplit('/').next().unwrap())
}

fn is_signed_in(browser: &Browser) -> bool {
    browser.get("/board").status == 200
}

#[test]
fn an_invitation_sets_a_password_once_and_no_secret_is_stored_or_logged() {
    let home = Home::new();
    let replaced = path_of(&home.run(&["user", "invite", "Owner@Example.org", "--owner"]));
    let daemon = home.serve();
    let printed = home.run(&["user", "invite", "owner@example.org", "--owner"]);
    assert!(printed.starts_with(&format!("http://localhost:{}/invite/", daemon.port)) && printed.lines().count() == 1);
    let (link, mut browser) = (path_of(&printed), Browser::guest(&daemon));
    assert_contains(&browser.page("/login"), "user invite EMAIL --owner");
    assert_eq!(browser.get(&replaced).status, 404);
    assert_contains(&browser.page(&link), "owner@example.org");
    assert_contains(&browser.post(&link, &[("password", "short"), ("again", "short")]).body, "8 to 256");
    assert_contains(&browser.post(&link, &[("password", PASSWORD), ("again", "another one")]).body, "differ");

    let fields = [("password", "mot de passe é"), ("again", "mot de passe é")];
    let accepted = browser.post(&link, &fields);
    assert_contains(accepted.headers["set-cookie"].to_str().unwrap(), "HttpOnly; SameSite=Lax; Secure");
    browser.take_cookie(&accepted, "/settings");
    assert_contains(&browser.page("/settings"), "Owner");
    assert_eq!(browser.post(&link, &fields).status, 404);
    Browser::signed_in(&daemon, " OWNER@example.org ", "mot de passe e\u{301}");

    assert!(home.data_holds("$argon2id$"));
    for secret in ["mot de passe", &link["/invite/".len()..], browser.cookie.split_once('=').unwrap().1] {
        assert!(!home.data_holds(secret) && !daemon.log().contains(secret), "{secret}");
    }
}

#[test]
fn sessions_and_invitations_expire() {
    let home = Home::new();
    let daemon = home.serve();
    let browser = home.person(&daemon, EMAIL, &[]);
    let link = path_of(&home.run(&["user", "invite", EMAIL]));
    let state = rusqlite::Connection::open(home.data.join("state.db")).unwrap();
    let pass = |days: u32| {
        for table in ["sessions", "invitations"] {
            state.execute(&format!("UPDATE {table} SET expires = expires - ? * 86400"), [days]).unwrap();
        }
        (is_signed_in(&browser), browser.get(&link).status)
    };
    assert_eq!([pass(6), pass(1), pass(23)], [(true, 200), (true, 404), (false, 404)]);
}

#[test]
fn wrong_passwords_look_alike_and_are_throttled_until_a_new_one_is_set() {
    let home = Home::new();
    let daemon = home.serve();
    home.person(&daemon, EMAIL, &[]);
    let guest = Browser::guest(&daemon);
    let attempt = |email, password| guest.post("/login", &[("email", email), ("password", password)]);
    let unknown = attempt("nobody@example.org", "guess").body.replace("nobody@example.org", EMAIL);
    for _ in 0..5 {
        let reply = attempt(EMAIL, "guess");
        assert!(reply.status == 401 && reply.body == unknown);
    }
    let throttled = attempt(EMAIL, PASSWORD);
    assert_eq!(throttled.status, 429);
    assert_contains(&throttled.body, "Try again in");
    assert!(!home.feed(&["user", "passwd", EMAIL, "--password-stdin"], "short\n"));
    assert!(home.feed(&["user", "passwd", EMAIL, "--password-stdin"], "\u{feff}a new password \r\n"));
    assert_eq!(attempt(EMAIL, "a new password ").status, 303);
    assert!(!home.feed(&["user", "add", "other@example.org", "--password-stdin"], "short"));
    assert!(!home.run(&["user", "list"]).contains("other@"));
}

#[test]
fn signing_out_a_new_password_and_removal_end_sessions() {
    let home = Home::new();
    let daemon = home.serve();
    let first = home.person(&daemon, EMAIL, &[]);
    let [second, third] = [(); 2].map(|()| Browser::signed_in(&daemon, EMAIL, PASSWORD));
    third.post("/logout", &[]);
    assert!(!is_signed_in(&third) && is_signed_in(&second));

    let change = |current| {
        first.post(
            "/settings/password",
            &[("current", current), ("password", "brand new one"), ("again", "brand new one")],
        )
    };
    assert_contains(&change("a guess").body, "current password is wrong");
    assert!(is_signed_in(&second));
    assert_eq!(change(PASSWORD).status, 200);
    assert!(is_signed_in(&first) && !is_signed_in(&second));

    first.post("/board/todos", &[("title", "Theirs")]);
    home.run(&["user", "remove", EMAIL]);
    assert!(!is_signed_in(&first));
    assert!(!home.person(&daemon, EMAIL, &[]).page("/board").contains("Theirs"));
}

#[test]
fn a_change_needs_its_own_sessions_token_and_signing_in_leads_to_no_other_site() {
    let home = Home::new();
    let daemon = home.serve();
    let (owner, other, guest) = (home.owner(&daemon), home.person(&daemon, EMAIL, &[]), Browser::guest(&daemon));
    let credentials = [("email", EMAIL), ("password", PASSWORD)];
    for token in ["", &other.token] {
        let forged = Browser { token: token.into(), ..owner.clone() };
        assert_eq!(forged.post("/board/todos", &[("title", "Forged")]).status, 403);
        assert_eq!(forged.post("/logout", &[]).status, 403);
        assert_eq!(Browser { token: token.into(), ..guest.clone() }.post("/login", &credentials).status, 403);
    }
    assert_eq!(daemon.call("list_todos", json!({}))["total"], 0);
    assert_eq!(daemon.get("/board?q=a").headers["location"], "/login?next=%2Fboard%3Fq%3Da", "a key opens no page");
    for (next, expected) in [
        ("/board?q=a", "/board?q=a"),
        ("//example.org", "/"),
        ("/\\example.org", "/"),
        ("/\t/x", "/"),
        ("https://example.org", "/"),
    ] {
        assert_eq!(
            guest.post("/login", &[credentials[0], credentials[1], ("next", next)]).headers["location"],
            expected
        );
    }
}

#[test]
fn the_pages_work_behind_a_proxy_on_this_machine() {
    let home = Home::new();
    let daemon = home.serve();
    let (owner, guest) = (home.owner(&daemon), Browser::guest(&daemon));
    let post = |path: &str, from: &str, cookie: &str, form: String| {
        let headers = [
            ("host", "mini.tail1234.ts.net"),
            ("origin", "https://mini.tail1234.ts.net"),
            ("x-forwarded-proto", "https"),
            ("x-forwarded-for", from),
            ("content-type", "application/x-www-form-urlencoded"),
            ("cookie", cookie),
        ];
        guest.client.send("POST", &format!("http://localhost:{}{path}", daemon.port), &headers, &form)
    };
    let sign_in = |from, password| {
        post(
            "/login",
            from,
            &guest.cookie,
            format!("email=owner@example.org&password={password}&token={}", guest.token),
        )
    };
    assert_eq!([(); 6].map(|()| sign_in("100.64.0.7", "guess").status), [401, 401, 401, 401, 401, 429]);
    assert_contains(sign_in("100.64.0.8", PASSWORD).headers["set-cookie"].to_str().unwrap(), "; Secure");
    let page = post("/settings/keys", "100.64.0.8", &owner.cookie, format!("name=phone&token={}", owner.token)).body;
    assert_contains(between(&page, "id=\"command\">", "<"), "alexandria https://mini.tail1234.ts.net/mcp --header");
    assert!(!page.contains("NODE_EXTRA_CA_CERTS"));
}

#[test]
fn nobody_gets_wider_access_through_the_settings() {
    let home = Home::with(&[("acme/a.md", "alpha"), ("acme-bis/b.md", "alpha"), ("other/c.md", "alpha")]);
    let daemon = home.serve();
    let (owner, admin) = (home.owner(&daemon), home.person(&daemon, "admin@example.org", &["--admin"]));
    let member = home.person(&daemon, EMAIL, &["--folder", "acme"]);
    for wider in [("scope", "admin"), ("folders", "acme-bis"), ("folders", "acme/.."), ("folders", ".")] {
        assert_eq!(member.post("/settings/keys", &[("name", "wide"), wider]).status, 400, "{wider:?}");
    }
    let page = member.post("/settings/keys", &[("name", "mine"), ("expires", "7d")]).body;
    assert_contains(&page, "NODE_EXTRA_CA_CERTS");
    let key = between(&page, "id=\"key\">", "<");
    let client = daemon.with_key(Some(key));
    assert_eq!(client.find("alpha"), ["acme/a.md"]);
    assert!(!member.page("/settings").contains(key) && !member.page("/settings").contains("owner@"));
    assert_eq!(member.page("/settings/ca.pem"), std::fs::read_to_string(home.data.join("tls/ca.pem")).unwrap());
    for action in ["", "/access", "/invite", "/remove"] {
        assert_eq!(
            member.post(&format!("/settings/people{action}"), &[("email", EMAIL), ("admin", "true")]).status,
            403
        );
        assert!(admin.post(&format!("/settings/people{action}"), &[("email", "owner@example.org")]).status >= 400);
    }
    owner.post("/settings/people/access", &[("email", EMAIL), ("folders", "other\r\n")]);
    assert_eq!([member.get("/read/acme/a.md").status, member.get("/read/other/c.md").status], [404, 200]);
    assert_eq!(client.find("alpha"), ["other/c.md"]);
}

#[test]
fn a_made_up_header_behind_a_proxy_gives_no_fresh_attempts() {
    let home = Home::new();
    let daemon = home.serve();
    let guest = Browser::guest(&daemon);
    let attempt = |number| {
        let headers = [
            ("x-forwarded-for", "100.64.0.7"),
            ("x-real-ip", &format!("10.0.0.{number}")),
            ("content-type", "application/x-www-form-urlencoded"),
            ("cookie", &guest.cookie),
        ];
        guest.client.send("POST", "/login", &headers, &format!("email={EMAIL}&password=guess&token={}", guest.token))
    };
    assert_eq!([1, 2, 3, 4, 5, 6].map(|number| attempt(number).status), [401, 401, 401, 401, 401, 429]);
}
